#include "show/scan.hpp"

#include <kshard/kshard.hpp>

#include <fmt/format.h>

namespace kshard::show {
namespace {

constexpr Index max_elements = Index{1} << 22;

using Complex = Kokkos::complex<double>;

struct Magnitude {
  KOKKOS_FUNCTION double operator()(const Kokkos::complex<double>& z) const { return std::hypot(z.real(), z.imag()); }
};

bool is_complex(const ElementType& type) { return type.scalar == Scalar::c64 || type.scalar == Scalar::c128; }

AnyArray load_as(const ElementType& type, const Source& source, const std::optional<Region>& box) {
  io::LoadOptions options;
  options.allow_narrowing = true;
  options.box = box;
  options.raw = source.is_raw;
  const int rank = std::max(static_cast<int>(source.info.shape.size()), 1);
  return source.file.load(source.info.name, type, rank, partitioned(source.mesh), {}, options);
}

}  // namespace

std::string only_value(const Source& source) {
  const io::DatasetInfo& info = source.info;
  if (!info.type || (info.type->scalar < Scalar::f32 && !source.is_raw))
    return to_string(source.file.load_scalar(info.name));
  Complex value;
  with_rank<Complex>(load_as(element_type<Complex>(), source, std::nullopt),
                     [&](const auto& typed) { value = *all_gather(typed).data(); });
  return is_complex(*info.type) ? fmt::format("{}{:+}i", value.real(), value.imag()) : fmt::format("{}", value.real());
}

void scan(const Source& source, const Region& box, const std::function<void(const Dims&, const double*, Index)>& f) {
  const Dims shape = box.shape();
  const int last = shape.rank() - 1;
  if (shape.size() > max_elements) {
    int axis = 0;
    while (shape[axis] == 1) ++axis;
    Region first = box;
    Region second = box;
    first.hi[axis] = second.lo[axis] = box.lo[axis] + shape[axis] / 2;
    scan(source, first, f);
    return scan(source, second, f);
  }
  const bool has_complex = is_complex(*source.info.type);
  AnyArray values = load_as(has_complex ? element_type<Complex>() : element_type<double>(), source, box);
  if (has_complex) with_rank<Complex>(values, [&](const auto& typed) { values = map(Magnitude(), typed); });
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
