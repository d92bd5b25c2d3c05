#pragma once

// Steps on whole matrices, from which the algorithms above the factorisations are written. All are collective. Their
// results have no ghosts, and their operands no names.

#include "comm/axis_ranks.hpp"
#include "linalg/arguments.hpp"

namespace kshard::detail {

inline AnyArray unnamed(const AnyArray& a) { return a.with_names(AxisNames(static_cast<std::size_t>(a.rank()))); }

/// For a matrix of another shape, by the same mesh axes.
Sharding cut_like(const AnyArray& model, const Dims& shape);

AnyArray new_matrix(const char* call, const ElementType& type, const Dims& shape, const Sharding& sharding,
                    Zeroed zeroed = Zeroed::nothing);
AnyArray copy_of(const char* call, const AnyArray& a, const std::optional<Sharding>& sharding = {});

/// By default, each axis stays cut as it was.
AnyArray adjoint_of(const char* call, const AnyArray& a, const std::optional<Sharding>& sharding = {});

AnyArray product_of(const char* call, const AnyArray& a, Form form_a, const AnyArray& b, Form form_b,
                    const Sharding& sharding);

/// Only the lower triangle of `a` counts, and the real part of its diagonal.
AnyArray hermitian_from_lower(const char* call, const AnyArray& a);

/// In place. Returns the Frobenius norm of what it has taken away.
double keep_hermitian_part(const char* call, const AnyArray& a);

/// Multiplies each row (0) or column (1) by its own factor.
void scale_lines(const AnyArray& a, int dim, const std::vector<Number>& factors);

/// The factors of magnitude 1 that make these numbers real and not negative.
std::vector<Number> inverse_phases(std::vector<Number> numbers);

/// Sets an array to numbers from 1 to 2 that depend on the global index alone. A vector is known only up to its sign or
/// phase, and is given the one that makes its sum with these weights positive.
void draw_weights(const AnyArray& weights);

/// The factors that do so for the rows (0) or the columns (1) of a matrix.
std::vector<Number> standard_phases(const AnyArray& vectors, int dim);

double largest_magnitude(const AnyArray& a);

/// A matrix as `array` times 2^`exponent`.
struct ScaledMatrix {
  AnyArray array;
  int exponent;
};

/// A finite matrix itself, or a scaled copy if squares of its elements might leave the range.
ScaledMatrix within_safe_range(const char* call, const AnyArray& a);

void scale_by_power_of_two(const AnyArray& a, int exponent);

/// All elements of a vector, on the host of every rank.
std::vector<Number> numbers_of(const AnyArray& vector);

/// A replicated vector of `values` times 2^`exponent`, in the real type of `model`. Throws if one overflows.
AnyArray real_vector(const char* call, const AnyArray& model, const std::vector<double>& values, int exponent);

/// Workspace that rank 0 has all of.
AnyArray borrow_on_root(const Mesh& mesh, const ElementType& type, const Dims& shape);

/// Gives every rank the elements that rank 0 has in this memory, in log2(ranks) steps.
void share_from_root(const Mesh& mesh, const Memory& memory, const ElementType& type);

/// From an array of `borrow_on_root`.
void move_from_root(const AnyArray& target, const AnyArray& on_root);

/// Throws on every rank unless `has_converged` on all.
void expect_converged(const char* call, const Mesh& mesh, bool has_converged, const char* method);

}  // namespace kshard::detail
