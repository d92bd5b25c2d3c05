#include "array/cells.hpp"
#include "linalg/arguments.hpp"
#include "linalg/conditioning/scaling.hpp"
#include "linalg/local/elementwise.hpp"
#include "linalg/norms/norms.hpp"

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

struct IsOutOfRange {
  KOKKOS_FORCEINLINE_FUNCTION double operator()(double sum) const { return sum > 0 && is_finite(sum) ? 0 : 1; }
};

/// A sum that has left the range of a double tells only which way to go.
struct NormalizingExponent {
  KOKKOS_FORCEINLINE_FUNCTION double operator()(double exponent, double sum) const {
    if (sum == 0) return exponent + 1000;
    return exponent - (is_finite(sum) ? std::logb(sum) + 1 : 1000);
  }
};

struct MeanOfTerms {
  KOKKOS_FORCEINLINE_FUNCTION double operator()(double sum, double count) const { return count > 0 ? sum / count : 0; }
};

struct WholeExponent {
  double offset;

  KOKKOS_FORCEINLINE_FUNCTION double operator()(double exponent) const { return std::floor(exponent + offset); }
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

AnyArray zero_exponents(const AnyArray& a, int dim) {
  return allocate("scale", element_type<double>(), {a.shape()[dim]}, sharding_along(a, dim), {}, Zeroed::everything);
}

AnyArray negated(const AnyArray& exponents) {
  AnyArray result = allocate_like("scale", exponents, exponents.element_type(), Zeroed::nothing);
  axpby(queue_of(result), cells_of(result), -1, cells_of(exponents), 0);
  return result;
}

AnyArray normalizing_exponents(const AnyArray& a, int dim, const AnyArray& others, int target) {
  constexpr int max_passes = 4;  // after which a line is all zeros
  AnyArray exponents = zero_exponents(a, dim);
  const Scaling scaling = dim == 0 ? Scaling{exponents, others} : Scaling{others, exponents};
  for (int pass = 0; pass < max_passes; ++pass) {
    const AnyArray sums = sums_of(LineTerm::Kind::magnitude, a, dim, scaling);
    update(exponents, NormalizingExponent(), sums);
    if (accumulate_cells<double>("scale", sums, Sum(), IsOutOfRange()) == 0) break;
  }
  update(exponents, WholeExponent{static_cast<double>(target)});
  return exponents;
}

AnyArray normalizing_exponents(const AnyArray& a, int dim) {
  return normalizing_exponents(a, dim, zero_exponents(a, 1 - dim));
}

/// Centres the rows and the columns in turn. A dense matrix takes two sweeps; any outcome is a valid scaling.
AnyArray geometric_column_exponents(const AnyArray& a) {
  constexpr int max_steps = 256;
  const Scaling scaling{zero_exponents(a, 0), zero_exponents(a, 1)};
  const AnyArray counts[] = {sums_of(LineTerm::Kind::count, a, 0, scaling),
                             sums_of(LineTerm::Kind::count, a, 1, scaling)};
  for (int step = 0; step < max_steps; ++step) {
    const int dim = step % 2;
    const AnyArray means = sums_of(LineTerm::Kind::exponent, a, dim, scaling);
    update(means, MeanOfTerms(), counts[dim]);
    axpby(queue_of(a), cells_of(scaling.along(dim)), -1, cells_of(means), 1);
    if (step > 0 && spread_of(means) < 1.0 / 16) break;
  }
  update(scaling.columns, WholeExponent{0.5});
  return scaling.columns;
}

void scale_into(const AnyArray& target, const AnyArray& source, const Scaling& scaling) {
  const Scaling near = beside(target, scaling);
  assign_scaled<false>(queue_of(target), cells_of(target), ScaledElement(), cells_of(source),
                       exponents_in(near.rows).first, exponents_in(near.columns).first);
}

void scale_patch(const Patch& patch, const Scaling& scaling) {
  const auto distributed_as = [&](const DistributedRange& range, const AnyArray& exponents) {
    Patch column = patch.scratch(patch.queue(), exponents.element_type(), range, {{0, 1}, BlockCyclic()});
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
  const bool is_float = real_part(type).scalar == Scalar::f32;
  return (is_float ? std::numeric_limits<float>::max_exponent : std::numeric_limits<double>::max_exponent) -
         headroom(type);
}

}  // namespace kshard::detail
