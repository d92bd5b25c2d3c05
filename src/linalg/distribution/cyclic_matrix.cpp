#include "array/storage.hpp"
#include "core/numbers.hpp"
#include "linalg/distribution/cyclic_matrix.hpp"

#include <kshard/array/reducers.hpp>
#include <kshard/comm/detail/all_reduce.hpp>
#include <kshard/core/detail/launch.hpp>
#include <kshard/linalg/detail/operands.hpp>

namespace kshard::detail {
namespace {

/// Wide enough for gemm to run at full speed, unless that would leave a rank fewer than a few blocks of columns.
Index usual_block(Index order, const Grid& grid) {
  const Index widest = unconverted_queue().tuning().gpu_kernels ? 1024 : 256;
  return std::clamp<Index>(round_up(order / (Index{4} * std::max(grid.size(0), grid.size(1))), 32), 32, widest);
}

/// A triangle as a stair of a few steps, in one plan.
Shipment triangle_from(const CyclicMatrix& target, const Patch& source, Triangle triangle) {
  constexpr Index max_steps = 16;
  const Index height = std::max<Index>(ceil_div(target.block_count(), max_steps), 1) * target.block_size();
  Shipment all = target.from(source, Span(), Span());
  for (Index row = 0; row < target.order(); row += height) {
    const Span rows{row, std::min(row + height, target.order())};
    const Span columns = triangle == Triangle::lower ? Span{0, rows.end} : Span{rows.begin, target.order()};
    all.plan.append(target.from(source, rows, columns).plan, 0);
  }
  return all;
}

Diagonal join(const Diagonal& a, const Diagonal& b) {
  const Diagonal& worse = b.first_bad < a.first_bad ? b : a;
  const Diagonal& smaller = std::pair(b.smallest, b.smallest_at) < std::pair(a.smallest, a.smallest_at) ? b : a;
  return {worse.first_bad,     worse.is_zero,    a.log_magnitude + b.log_magnitude, a.sign * b.sign,
          smaller.smallest_at, smaller.smallest, std::max(a.largest, b.largest)};
}

template <class T>
Diagonal read_block(const Strided& diagonal, Index first) {
  std::vector<T> values(static_cast<std::size_t>(diagonal.extents[0]));
  copy(unconverted_queue(), dense(values.data(), Space::host, diagonal.type, diagonal.extents), diagonal);
  Diagonal result;
  for (const T& value : values) {
    // The magnitude of a finite complex number may overflow.
    const double unit = is_finite(magnitude(widen(value))) ? 1 : 2;
    const Number part = Number(widen(value)) / unit;
    const double size = magnitude(part);
    const Index bad = size > 0 && is_finite(size) ? Diagonal::nowhere : first;
    result = join(result, {bad, size == 0, std::log(size) + std::log(unit), part / size, first, size, size});
    ++first;
  }
  return result;
}

}  // namespace

CyclicMatrix CyclicMatrix::copy_of(const char* call, const AnyArray& a, std::optional<Triangle> triangle,
                                   StorageOrder storage, const FactorOptions& options) {
  const Mesh& mesh = a.mesh();
  const Index order = a.shape()[0];
  if (options.block < 1 && options.block != automatic) fail("{}: a block cannot be {} wide", call, options.block);
  if (options.grid_rows != automatic && (options.grid_rows < 1 || mesh.size() % options.grid_rows != 0)) {
    fail("{}: grid_rows must divide the {} ranks, and {} does not", call, mesh.size(), options.grid_rows);
  }
  const Grid grid = Grid::xy(mesh.size(), options.grid_rows);
  const Index block =
      std::min(options.block == automatic ? usual_block(order, grid) : options.block, std::max<Index>(order, 1));
  const auto allocate_agreed = [&](Index bytes, Index most) {
    return allocate_everywhere(call, mesh, Space::device, bytes, most, "kshard::factor");
  };
  const auto range = [&](int axis) { return DistributedRange{{0, order}, BlockCyclic::along(grid, axis, block)}; };
  CyclicMatrix result(Patch(mesh, grid, a.element_type(), range(0), range(1), allocate_agreed, storage), block);
  deliver(triangle ? triangle_from(result, Patch(a), *triangle) : result.from(Patch(a)));
  return result;
}

bool is_factored_whole(const AnyArray& a, const FactorOptions& options) {
  // cuSOLVER counts its workspace in `int`, and for LU may ask for as much as the matrix.
  const Index order = a.shape()[0];
  return unconverted_queue().tuning().gpu_kernels && a.mesh().size() == 1 && options.block == automatic && order > 0 &&
         order <= Index{1} << 15 &&
         order * order * a.element_type().bytes <= unconverted_queue().tuning().memory_bytes / 8;
}

std::vector<int> read_ints(const Memory& memory, Index count) {
  std::vector<int> values(static_cast<std::size_t>(count));
  copy(unconverted_queue(), dense(values.data(), Space::host, element_type<int>(), {count}),
       dense(memory.data(), Space::device, element_type<int>(), {count}));
  return values;
}

bool Diagonal::are_in_range(const ElementType& type) const {
  const bool is_float = real_part(type).scalar == Scalar::f32;
  const double least = is_float ? double{std::numeric_limits<float>::min()} : std::numeric_limits<double>::min();
  return first_bad == nowhere && smallest >= least && largest <= 1 / least;
}

Diagonal read_diagonal(const CyclicMatrix& a, Index failed_at) {
  Diagonal mine{failed_at, true};
  for (Index number = 0; number < a.block_count(); ++number) {
    const Span k = a.block(number);
    if (a.rank_at(k.begin) != a.mesh().rank()) continue;
    with_number(a.type(), [&](auto zero) {
      mine = join(mine, read_block<decltype(zero)>(diagonal_within(a.cells(k, k)), k.begin));
    });
  }
  return all_reduce(a.mesh(), Reducer{Diagonal(), &join}, mine);
}

std::string to_string(const FactorOptions& options) {
  return fmt::format("block {}, grid rows {}", options.block, options.grid_rows);
}

}  // namespace kshard::detail
