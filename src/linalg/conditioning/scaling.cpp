#include "array/cells.hpp"
#include "comm/vector_sum.hpp"
#include "linalg/arguments.hpp"
#include "linalg/conditioning/scaling.hpp"
#include "linalg/local/elementwise.hpp"

#include <kshard/array/statistics.hpp>

namespace kshard::detail {
namespace {

/// `ldexp`, which is slow, only where the power of two is no normal double.
KOKKOS_FORCEINLINE_FUNCTION double times_two_to(double x, int exponent) {
  if (exponent < -1022 || exponent > 1023) return std::ldexp(x, exponent);
  return x * bit_cast<double>(static_cast<std::uint64_t>(exponent + 1023) << 52U);
}

KOKKOS_FORCEINLINE_FUNCTION Number times_two_to(const Number& z, int exponent) {
  return {times_two_to(z.real(), exponent), times_two_to(z.imag(), exponent)};
}

struct ScaledElement {
  template <class T>
  KOKKOS_FORCEINLINE_FUNCTION Widened<T> operator()(const T& x, double row, double column) const {
    return times_two_to(widen(x), static_cast<int>(row + column));
  }
};

/// What an element adds to the sum of its line.
struct LineTerm {
  enum class Kind { magnitude, exponent, count };

  Kind kind;

  template <class T>
  KOKKOS_FORCEINLINE_FUNCTION double operator()(const T& x, double row, double column) const {
    if (kind == Kind::magnitude) return magnitude(ScaledElement()(x, row, column));
    const double half = magnitude(widen(x) * 0.5);  // the whole may overflow
    if (half == 0) return 0;
    return kind == Kind::count ? 1 : std::logb(half) + row + column;
  }
};

Operand<const double*> exponents_in(const AnyArray& vector) { return operand<const double>(cells_of(vector)); }

/// Sets each cell of `target` to `f` of an element and its two exponents. The result is a double, or else an element.
template <bool IsDouble, class F>
void assign_scaled(Queue& queue, const Strided& target, const F& f, const Strided& source, const double* rows,
                   const double* columns) {
  with_number(source.type, [&](auto zero) {
    using T = decltype(zero);
    assign<std::conditional_t<IsDouble, double, T>>(queue, "kshard::scale", target, f, operand<const T>(source),
                                                    Operand<const double*>{rows, {1, 0}},
                                                    Operand<const double*>{columns, {0, 1}});
  });
}

/// With its exponents on the ranks that have the rows and columns of `a`.
Scaling beside(const AnyArray& a, const Scaling& scaling) {
  return {cut_as(sharding_along(a, 0), scaling.rows), cut_as(sharding_along(a, 1), scaling.columns)};
}

AnyArray sums_of(LineTerm::Kind kind, const AnyArray& a, int dim, const Scaling& scaling) {
  const Scaling near = beside(a, scaling);
  return line_sums(a, dim, [&](const Strided& terms, Span rows) {
    assign_scaled<true>(queue_of(a), terms, LineTerm{kind}, row_range(cells_of(a), rows),
                        exponents_in(near.rows).first + rows.begin, exponents_in(near.columns).first);
  });
}

/// Sets each element of a vector of doubles to `f` of itself and the elements of others.
template <class F, class... Vectors>
void update(const AnyArray& vector, const F& f, const Vectors&... others) {
  assign<double>(queue_of(vector), "kshard::scale", cells_of(vector), f, exponents_in(vector), exponents_in(others)...);
}

}  // namespace

/// The sums are products with a vector of ones, in bands of rows small enough to stay in cache.
AnyArray line_sums(const AnyArray& a, int dim, FunctionRef<void(const Strided&, Span)> make_terms) {
  Queue& queue = queue_of(a);
  const Dims extents = a.box().shape();
  const ElementType real = element_type<double>();
  const Index band = queue.tuning().line_sum_terms;
  const Index height = std::min(std::max<Index>(band / std::max<Index>(extents[1], 1), 1), extents[0]);
  const Scratch terms(queue, real, height, extents[1]);
  const Scratch ones(queue, real, dim == 0 ? extents[1] : height, 1);
  AnyArray result = borrow_along(a, dim, real);
  const Strided sums = as_column(cells_of(result));
  fill_with(queue, ones.cells, 1);
  clear(queue, sums);
  for (Index row = 0; row < extents[0]; row += height) {
    const Span rows{row, std::min(row + height, extents[0])};
    const Strided part = row_range(terms.cells, {0, rows.size()});
    make_terms(part, rows);
    if (dim == 0) gemm(queue, row_range(sums, rows), part, ones.cells);
    if (dim == 1) gemm(queue, sums, {part, Form::transposed}, row_range(ones.cells, {0, rows.size()}), 1, 1);
  }
  all_reduce_sum(network_of(a.mesh()), a.layout().axes(1 - dim), result.state().memory, real);
  return result;
}

AnyArray zero_exponents(const AnyArray& a, int dim) {
  return allocate("scale", element_type<double>(), {a.shape()[dim]}, sharding_along(a, dim), {}, Zeroed::everything);
}

void add_and_floor(const AnyArray& exponents, double offset) {
  const auto whole = KOKKOS_LAMBDA(double exponent) { return std::floor(exponent + offset); };
  update(exponents, whole);
}

AnyArray negated(const AnyArray& exponents) {
  AnyArray result = allocate_like("scale", exponents, exponents.element_type(), Zeroed::nothing);
  axpby(queue_of(result), cells_of(result), -1, cells_of(exponents), 0);
  return result;
}

AnyArray normalizing_exponents(const AnyArray& a, int dim, const std::optional<AnyArray>& others, int target) {
  constexpr int max_passes = 4;  // after which a line is all zeros
  // A sum that has left the range of a double tells only which way to go.
  const auto normalizing = KOKKOS_LAMBDA(double exponent, double sum) {
    if (sum == 0) return exponent + 1000;
    return exponent - (is_finite(sum) ? std::logb(sum) + 1 : 1000);
  };
  const auto is_out_of_range = KOKKOS_LAMBDA(double sum) { return sum > 0 && is_finite(sum) ? 0.0 : 1.0; };
  const AnyArray fixed = others ? *others : zero_exponents(a, 1 - dim);
  AnyArray exponents = zero_exponents(a, dim);
  const Scaling scaling = dim == 0 ? Scaling{exponents, fixed} : Scaling{fixed, exponents};
  for (int pass = 0; pass < max_passes; ++pass) {
    const AnyArray sums = sums_of(LineTerm::Kind::magnitude, a, dim, scaling);
    update(exponents, normalizing, sums);
    if (accumulate_cells<double>("scale", sums, Sum(), is_out_of_range) == 0) break;
  }
  add_and_floor(exponents, target);
  return exponents;
}

/// Centres the rows and the columns in turn. A dense matrix takes two sweeps; any outcome is a valid scaling.
AnyArray geometric_column_exponents(const AnyArray& a) {
  constexpr int max_steps = 256;
  const auto mean = KOKKOS_LAMBDA(double sum, double count) { return count > 0 ? sum / count : 0; };
  const Scaling scaling{zero_exponents(a, 0), zero_exponents(a, 1)};
  const AnyArray counts[] = {sums_of(LineTerm::Kind::count, a, 0, scaling),
                             sums_of(LineTerm::Kind::count, a, 1, scaling)};
  for (int step = 0; step < max_steps; ++step) {
    const int dim = step % 2;
    const AnyArray means = sums_of(LineTerm::Kind::exponent, a, dim, scaling);
    update(means, mean, counts[dim]);
    axpby(queue_of(a), cells_of(dim == 0 ? scaling.rows : scaling.columns), -1, cells_of(means), 1);
    if (step > 0 && spread_of(means) < 1.0 / 16) break;
  }
  add_and_floor(scaling.columns, 0.5);
  return scaling.columns;
}

void scale_into(const AnyArray& target, const AnyArray& source, const Scaling& scaling) {
  const Scaling near = beside(target, scaling);
  assign_scaled<false>(queue_of(target), cells_of(target), ScaledElement(), cells_of(source),
                       exponents_in(near.rows).first, exponents_in(near.columns).first);
}

void scale_patch(const Patch& patch, const Scaling& scaling) {
  const auto distributed_as = [&](const DistributedRange& range, const AnyArray& exponents) {
    Patch column = patch.scratch(patch.queue(), exponents.element_type(), range, {{0, 1}, AxisDistribution()});
    column.from(Patch(as_matrix(exponents))).run();
    return column;
  };
  Patch slow = distributed_as(patch.rows(), scaling.rows);
  Patch fast = distributed_as(patch.columns(), scaling.columns);
  const bool is_flipped = patch.storage_order() == StorageOrder::column_major;
  if (is_flipped) std::swap(slow, fast);
  const Strided cells = is_flipped ? flipped(patch.cells()) : patch.cells();
  assign_scaled<false>(patch.queue(), cells, ScaledElement(), cells, operand<const double>(slow.cells()).first,
                       operand<const double>(fast.cells()).first);
}

double scaled_one_norm(const AnyArray& a, const Scaling& scaling) {
  return norm(sums_of(LineTerm::Kind::magnitude, a, 1, scaling), Norm::infinity);
}

double log_determinant_of(const Scaling& scaling) {
  const double of_rows = kshard::sum(Array<double, 1>(scaling.rows));
  return std::log(2.0) * (of_rows + kshard::sum(Array<double, 1>(scaling.columns)));
}

double spread_of(const AnyArray& exponents) {
  const double largest = kshard::max(Array<double, 1>(exponents));
  return largest - kshard::min(Array<double, 1>(exponents));
}

int headroom(const ElementType& type) { return 32 - std::ilogb(epsilon_of(type)); }

int safe_exponent(const ElementType& type) {
  return with_real(type, [](auto zero) { return std::numeric_limits<decltype(zero)>::max_exponent; }) - headroom(type);
}

}  // namespace kshard::detail
