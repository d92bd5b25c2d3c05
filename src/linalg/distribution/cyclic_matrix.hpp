#pragma once

#include "linalg/distribution/patch.hpp"

#include <kshard/linalg/factor.hpp>

namespace kshard::detail {

/// A matrix whose blocks are distributed cyclically over a grid of all ranks, so that each rank has work until the last
/// steps.
class CyclicMatrix : public Patch {
 public:
  /// Collective. Its elements are not initialised. An automatic block is at most `widest`, or the tuning's.
  static CyclicMatrix create(const char* call, const Mesh& mesh, const ElementType& type, const Dims& shape,
                             StorageOrder storage, const FactorOptions& options, Index widest = automatic);

  /// Collective: a copy of `a`, or of a little more than one triangle of a square one.
  static CyclicMatrix copy_of(const char* call, const AnyArray& a, std::optional<Triangle> triangle,
                              StorageOrder storage, const FactorOptions& options, Index widest = automatic);

  /// Those which distribute another matrix's rows as this one's.
  FactorOptions options() const { return {block_, grid().size(0)}; }

  Dims shape() const { return {rows().span.end, columns().span.end}; }

  /// The length of the diagonal, along which the blocks are counted.
  Index order() const { return std::min(rows().span.end, columns().span.end); }
  Index block_size() const { return block_; }
  Index block_count() const { return ceil_div(order(), block_); }

  /// The indices of a block, and none past the last.
  Span block(Index number) const {
    return {std::min(number * block_, order()), std::min((number + 1) * block_, order())};
  }

  static Span before(Span span) { return {0, span.begin}; }
  Span after(Span span) const { return {span.end, order()}; }

  /// How the rows are distributed down the grid, and the columns across it.
  const AxisDistribution& down() const { return rows().distribution; }
  const AxisDistribution& across() const { return columns().distribution; }

  /// Whether ScaLAPACK's `int` can count its extents, and the elements of each rank.
  bool fits_int() const;

  /// The rank that has a diagonal element.
  int rank_at(Index index) const { return down().owner(index) * grid().size(1) + across().owner(index); }

 private:
  CyclicMatrix(Patch patch, Index block) : Patch(std::move(patch)), block_(block) {}

  Index block_;
};

/// Whether the vendor is to factor the matrix in one call, as cuSOLVER does faster than panels would on one GPU.
bool is_factored_whole(const AnyArray& a, const FactorOptions& options);

/// Brings the first numbers of some device memory to the host.
std::vector<int> read_ints(Queue& queue, const Memory& memory, Index count);

struct Diagonal {
  static constexpr Index nowhere = std::numeric_limits<Index>::max();

  Index first_bad = nowhere;  ///< The first element that is zero or not finite.
  bool is_zero = false;       ///< Which of the two.
  double log_magnitude = 0;   ///< Of the product of the elements.
  Number sign = 1;
  Index smallest_at = nowhere;
  double smallest = HUGE_VAL;  ///< In magnitude, as is the next.
  double largest = 0;

  /// Whether each element and its reciprocal, by which libraries multiply, is a normal number.
  bool are_in_range(const ElementType& type) const;
};

/// Collective. `failed_at` is an element that this rank knows to be as bad as zero.
Diagonal read_diagonal(const CyclicMatrix& a, Index failed_at = Diagonal::nowhere);

}  // namespace kshard::detail
