#include "array/storage.hpp"
#include "core/fail.hpp"
#include "linalg/distribution/cyclic_matrix.hpp"

#include <kshard/array/reducers.hpp>
#include <kshard/comm/detail/all_reduce.hpp>

namespace kshard::detail {
namespace {

constexpr Index max_block = Index{1} << 30;

/// Wide enough for gemm to run at full speed, unless that would leave a rank fewer than a few blocks of columns.
Index usual_block(const Dims& shape, const Grid& grid, Index widest) {
  const Index shortest_side = std::min(shape[0] / grid.size(0), shape[1] / grid.size(1));
  return std::clamp<Index>(round_up(shortest_side / 4, 32), 32, widest);
}

/// The divisor of `ranks` that leaves the shards nearest to squares, and for a square matrix that of `Grid::xy`.
int usual_grid_rows(int ranks, const Dims& shape) {
  const double best =
      std::sqrt(ranks * static_cast<double>(shape[0]) / static_cast<double>(std::max<Index>(shape[1], 1)));
  int rows = static_cast<int>(std::clamp<double>(best, 1, ranks));
  while (ranks % rows != 0) --rows;
  return rows;
}

Diagonal join(const Diagonal& a, const Diagonal& b) {
  const Diagonal& worse = b.first_bad < a.first_bad ? b : a;
  const Diagonal& smaller = std::pair(b.smallest, b.smallest_at) < std::pair(a.smallest, a.smallest_at) ? b : a;
  return {worse.first_bad,     worse.is_zero,    a.log_magnitude + b.log_magnitude, a.sign * b.sign,
          smaller.smallest_at, smaller.smallest, std::max(a.largest, b.largest)};
}

template <class T>
Diagonal read_block(Queue& queue, const Strided& diagonal, Index first) {
  std::vector<T> values(static_cast<std::size_t>(diagonal.extents[0]));
  copy(queue, dense(values.data(), Space::host, diagonal.type, diagonal.extents), diagonal, WaitFor::count);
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

CyclicMatrix CyclicMatrix::create(const char* call, const Mesh& mesh, const ElementType& type, const Dims& shape,
                                  StorageOrder storage, const FactorOptions& options, Index widest) {
  if (options.block < 1 && options.block != automatic) fail("{}: a block cannot be {} wide", call, options.block);
  if (options.grid_rows != automatic && (options.grid_rows < 1 || mesh.size() % options.grid_rows != 0)) {
    fail("{}: grid_rows must divide the {} ranks, and {} does not", call, mesh.size(), options.grid_rows);
  }
  const Grid grid =
      Grid::xy(mesh.size(), options.grid_rows == automatic ? usual_grid_rows(mesh.size(), shape) : options.grid_rows);
  const Index usual = usual_block(shape, grid, widest == automatic ? queue_of(mesh).tuning().factor_block : widest);
  const Index block = options.block == automatic ? usual : std::min(options.block, max_block);
  const auto allocate_agreed = [&](Index bytes, Index max_bytes) {
    return allocate_everywhere(call, mesh, Space::device, bytes, max_bytes, "kshard::factor");
  };
  const auto range = [&](int axis) {
    return DistributedRange{{0, shape[axis]}, AxisDistribution::along(grid, axis, block)};
  };
  return {Patch(mesh, grid, type, range(0), range(1), allocate_agreed, storage), block};
}

CyclicMatrix CyclicMatrix::copy_of(const char* call, const AnyArray& a, std::optional<Triangle> triangle,
                                   StorageOrder storage, const FactorOptions& options, Index widest) {
  CyclicMatrix result = create(call, a.mesh(), a.element_type(), a.shape(), storage, options, widest);
  const Index order = result.order();
  const Index block = result.block_size();
  const Patch source(a);
  if (!triangle) {
    result.from(source).run();
    return result;
  }
  // A triangle goes as a stair of a few steps, in one schedule.
  constexpr Index max_steps = 16;
  const Index height = std::max<Index>(ceil_div(result.block_count(), max_steps), 1) * block;
  CommSchedule stair = result.plan_from(source, {unmoved({})}, {});
  for (Index row = 0; row < order; row += height) {
    const Span step{row, std::min(row + height, order)};
    const Span columns = triangle == Triangle::lower ? Span{0, step.end} : Span{row, order};
    stair.append(result.plan_from(source, {unmoved(step)}, columns), 0);
  }
  result.by_schedule(source, std::move(stair)).run();
  return result;
}

bool CyclicMatrix::fits_int() const {
  const Index largest_shard = down().count(rows().span, 0) * across().count(columns().span, 0);
  return std::max({rows().span.end, columns().span.end, largest_shard}) <= std::numeric_limits<int>::max();
}

bool is_factored_whole(const AnyArray& a, const FactorOptions& options) {
  const Tuning& tuning = queue_of(a).tuning();
  const Index order = a.shape()[0];
  return a.mesh().size() == 1 && options.block == automatic && order > 0 && order <= tuning.max_unblocked_order &&
         order * order * a.element_type().bytes <= tuning.memory_bytes / 8;  // LU's workspace may be as large again
}

std::vector<int> read_ints(Queue& queue, const Memory& memory, Index count) {
  std::vector<int> values(static_cast<std::size_t>(count));
  copy(queue, dense(values.data(), Space::host, element_type<int>(), {count}),
       dense(memory.data(), Space::device, element_type<int>(), {count}), WaitFor::count);
  return values;
}

bool Diagonal::are_in_range(const ElementType& type) const {
  const bool is_float = real_part(type).scalar == Scalar::f32;
  const double min_normal = is_float ? double{std::numeric_limits<float>::min()} : std::numeric_limits<double>::min();
  return first_bad == nowhere && smallest >= min_normal && largest <= 1 / min_normal;
}

Diagonal read_diagonal(const CyclicMatrix& a, Index failed_at) {
  Diagonal mine{failed_at, true};
  for (Index number = 0; number < a.block_count(); ++number) {
    const Span k = a.block(number);
    if (a.rank_at(k.begin) != a.mesh().rank()) continue;
    with_number(a.type(), [&](auto zero) {
      mine = join(mine, read_block<decltype(zero)>(a.queue(), diagonal_within(a.cells(k, k)), k.begin));
    });
  }
  return all_reduce(a.mesh(), Reducer{Diagonal(), &join}, mine);
}

}  // namespace kshard::detail
