#pragma once

#include <kshard/layout/box.hpp>
#include <kshard/layout/print.hpp>

#include <algorithm>
#include <initializer_list>
#include <string>
#include <vector>

namespace kshard {

/// A `Shape` whose rank is known only at run time.
class Dims {
 public:
  Dims() = default;

  /// As in `Dims{64, 64, 32}`.
  /// @param values One for each axis. More than `max_rank` throw.
  Dims(std::initializer_list<Index> values) {
    for (const Index value : values) push_back(value);
  }

  /// Lets a `Shape` or a `Point` stand wherever a `Dims` is asked for.
  /// @param shape The numbers to copy.
  template <int Rank>
  Dims(const Shape<Rank>& shape) : rank_(Rank) {
    std::copy_n(shape.values, Rank, values_);
  }

  /// The same number on every axis.
  /// @param rank The number of axes. More than `max_rank` throw.
  /// @param value The number.
  static Dims filled(int rank, Index value);

  /// The number of axes, which is 0 by default.
  int rank() const { return rank_; }

  /// The number of one axis, to write.
  /// @param axis From 0; it is not checked.
  Index& operator[](int axis) { return values_[axis]; }

  /// The number of one axis.
  /// @param axis From 0; it is not checked.
  Index operator[](int axis) const { return values_[axis]; }

  /// The first axis's number, for loops and algorithms.
  const Index* begin() const { return values_; }

  /// One past the last axis's number.
  const Index* end() const { return values_ + rank_; }

  /// Adds a last axis. Throws past `max_rank`.
  /// @param value Its number.
  void push_back(Index value);

  /// The product of the values. Throws if it does not fit an `Index`.
  Index size() const;

  /// The first `Rank` numbers, for a kernel. It does not check that `Rank` is the rank.
  template <int Rank>
  Shape<Rank> as_shape() const {
    Shape<Rank> shape{};
    for (int d = 0; d < Rank; ++d) shape[d] = values_[d];
    return shape;
  }

  /// Whether they have the same rank and numbers.
  /// @param a,b The two to compare.
  friend bool operator==(const Dims& a, const Dims& b) { return std::equal(a.begin(), a.end(), b.begin(), b.end()); }

  /// Whether the rank or a number differs.
  /// @param a,b The two to compare.
  friend bool operator!=(const Dims& a, const Dims& b) { return !(a == b); }

 private:
  Index values_[max_rank] = {};
  int rank_ = 0;
};

/// A `Box` whose rank is known only at run time.
struct Region {
  Dims lo;  ///< The first index inside.
  Dims hi;  ///< One past the last, on each axis.

  /// `hi - lo` on each axis, or 0 where that is negative.
  Dims shape() const;

  /// The first `Rank` axes, for a kernel. It does not check that `Rank` is the rank.
  template <int Rank>
  Box<Rank> as_box() const {
    return {lo.as_shape<Rank>(), hi.as_shape<Rank>()};
  }

  /// Whether the corners agree. Two empty regions may differ.
  /// @param a,b The two to compare.
  friend bool operator==(const Region& a, const Region& b) { return a.lo == b.lo && a.hi == b.hi; }

  /// Whether a corner differs.
  /// @param a,b The two to compare.
  friend bool operator!=(const Region& a, const Region& b) { return !(a == b); }
};

namespace detail {

/// Disjoint regions that make up what `outer` has and `inner` lacks. `inner` lies within `outer`, or is empty.
std::vector<Region> shell(Region outer, const Region& inner);

/// The strides, in elements, of a dense row-major array.
Dims row_major_strides(const Dims& shape);

}  // namespace detail

/// As in "(7, 5, 9)".
/// @param dims What to describe.
std::string to_string(const Dims& dims);

/// As in "[0:3, 2:5]".
/// @param region What to describe.
std::string to_string(const Region& region);

/// Writes as in "(7, 5, 9)".
/// @param out The stream, which is returned.
/// @param shape What to write.
template <int Rank>
std::ostream& operator<<(std::ostream& out, const Shape<Rank>& shape) {
  return out << Dims(shape);
}

/// Writes as in "[0:3, 2:5]".
/// @param out The stream, which is returned.
/// @param box What to write.
template <int Rank>
std::ostream& operator<<(std::ostream& out, const Box<Rank>& box) {
  return out << Region{box.lo, box.hi};
}

}  // namespace kshard
