#pragma once

// What the factorisations share. They work in float, double and both complex types, take any sharding, leave their
// arguments as they were, and are collective.

#include <kshard/core/error.hpp>
#include <kshard/linalg/detail/operands.hpp>
#include <kshard/linalg/form.hpp>

#include <memory>
#include <optional>

namespace kshard {

/// A matrix that is singular to rounding or not positive definite, with `ErrorCode::singular`; or one that is not
/// finite, with `ErrorCode::invalid_argument`. It is the same on every rank.
class PivotError : public Error {
 public:
  /// An error at one pivot.
  /// @param message What `what()` returns.
  /// @param pivot What `pivot()` returns.
  /// @param code What `code()` returns.
  PivotError(const std::string& message, Index pivot, ErrorCode code = ErrorCode::singular)
      : Error(message, code), pivot_(pivot) {}

  /// The global index, from 0, of the first pivot that fails; or of the smallest, where the condition number does.
  Index pivot() const { return pivot_; }

 private:
  Index pivot_;
};

/// Tunes the private block-cyclic layout in which a matrix is worked on. Results differ only by rounding.
struct FactorOptions {
  Index block = automatic;  ///< The side of a block.
  int grid_rows =
      automatic;  ///< A divisor of the number of ranks; by default that which leaves the shards nearest to squares.
};

/// Its members, by name.
/// @param options What to describe.
std::string to_string(const FactorOptions& options);

namespace detail {

struct Factorization;

/// A shallow handle to the factors of a square matrix.
class AnyFactor {
 public:
  static AnyFactor cholesky(const char* call, const AnyArray& a, const FactorOptions& options);
  static AnyFactor lu(const char* call, const AnyArray& a, const FactorOptions& options);
  static AnyFactor well_conditioned_lu(const char* call, const AnyArray& a, const FactorOptions& options);

  AnyArray solve(const AnyArray& b) const;
  void solve_into(const AnyArray& x, const AnyArray& b) const;
  AnyArray half_solve(const AnyArray& b, Form form) const;
  void half_solve_into(const AnyArray& x, const AnyArray& b, Form form) const;
  double estimate_condition() const;
  AnyArray inverse() const;
  AnyArray triangle(Triangle triangle, const std::optional<Sharding>& sharding) const;

  double log_determinant() const;
  Number determinant_sign() const;
  std::string text(const ElementType& type) const;
  const std::vector<Index>& permutation() const;

 private:
  explicit AnyFactor(std::shared_ptr<const Factorization> state) : state_(std::move(state)) {}

  const Factorization& state() const;

  std::shared_ptr<const Factorization> state_;
};

}  // namespace detail

/// The base of `Cholesky` and `Lu`. A shallow handle, which holds as much memory as the matrix.
template <class T>
class Factor {
 public:
  /// The `x` of `a x = b`, cut as `b` is. Throws if `b` is not finite, or `x` overflows.
  /// @param b A vector, or a matrix with a right-hand side in each column.
  template <class U, int Rank>
  Array<T, Rank> solve(const Array<U, Rank>& b) const {
    return Array<T, Rank>(factor_.solve(detail::vector_or_matrix<T>(b)));
  }

  /// `solve` into an existing array.
  /// @param x Gets the solution. It has the shape of `b` and any sharding, and may be `b`.
  /// @param b A vector, or a matrix with a right-hand side in each column.
  template <class R, int ResultRank, class U, int Rank>
  void solve_into(const Array<R, ResultRank>& x, const Array<U, Rank>& b) const {
    factor_.solve_into(detail::writable_as<T, Rank>(x), detail::vector_or_matrix<T>(b));
  }

  /// The inverse of the matrix, cut as that was. Throws if it overflows.
  Array<T, 2> inverse() const { return Array<T, 2>(factor_.inverse()); }

  /// The factor `l`, with zeros above the diagonal.
  /// @param sharding That of the result; by default that of the matrix.
  Array<T, 2> lower(const std::optional<Sharding>& sharding = {}) const {
    return Array<T, 2>(factor_.triangle(Triangle::lower, sharding));
  }

  /// The condition number of the matrix in the one-norm, as it was given and not equilibrated. The estimate is a lower
  /// bound that is seldom under a tenth of it. It takes some products and solves with a vector, and a copy of the
  /// factors.
  double estimate_condition() const { return factor_.estimate_condition(); }

  /// The logarithm of the determinant's magnitude. Not collective.
  detail::RealOf<T> log_determinant() const { return static_cast<detail::RealOf<T>>(factor_.log_determinant()); }

  /// As in "the LU factors of a float64 matrix of order 8".
  /// @param factor What to describe.
  friend std::string to_string(const Factor& factor) { return factor.factor_.text(element_type<T>()); }

 protected:
  /// For `Cholesky` and `Lu`.
  /// @param factor What they have computed.
  explicit Factor(detail::AnyFactor factor) : factor_(std::move(factor)) {}

  /// The factors without their element type.
  const detail::AnyFactor& erased() const { return factor_; }

 private:
  detail::AnyFactor factor_;
};

}  // namespace kshard
