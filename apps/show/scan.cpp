#include "show/scan.hpp"

#include <kshard/kshard.hpp>

namespace kshard::show {
namespace {

constexpr Index most_elements = Index{1} << 22;

struct Magnitude {
  KOKKOS_FUNCTION double operator()(const Kokkos::complex<double>& z) const { return std::hypot(z.real(), z.imag()); }
};

}  // namespace

void scan(const io::File& file, const Mesh& mesh, const io::DatasetInfo& info, const Region& box,
          const std::function<void(const Dims&, const double*, Index)>& f) {
  const Dims shape = box.shape();
  const int last = shape.rank() - 1;
  if (shape.size() > most_elements) {
    int axis = 0;
    while (shape[axis] == 1) ++axis;
    Region first = box;
    Region second = box;
    first.hi[axis] = second.lo[axis] = box.lo[axis] + shape[axis] / 2;
    scan(file, mesh, info, first, f);
    return scan(file, mesh, info, second, f);
  }
  io::LoadOptions options;
  options.allow_narrowing = true;
  options.box = box;
  const auto load_as = [&](const ElementType& type) {
    return file.load(info.name, type, shape.rank(), partitioned(mesh), {}, options);
  };
  AnyArray values;
  if (info.type->scalar == Scalar::c64 || info.type->scalar == Scalar::c128) {
    using Complex = Kokkos::complex<double>;
    with_rank<Complex>(load_as(element_type<Complex>()), [&](const auto& typed) { values = map(Magnitude(), typed); });
  } else {
    values = load_as(element_type<double>());
  }
  with_rank<double>(values, [&](const auto& typed) {
    const auto whole = gather(typed);
    for (Index start = 0; start < static_cast<Index>(whole.size()); start += shape[last]) {
      Dims index = unravel_index(start, typed.shape());
      for (int d = 0; d <= last; ++d) index[d] += box.lo[d];
      f(index, whole.data() + start, shape[last]);
    }
  });
}

}  // namespace kshard::show
