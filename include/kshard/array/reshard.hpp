#pragma once

// Movements that keep every element. All are collective, and work between any two shardings over the same processes.
//
// No rank receives more than its new shard, and the workspace is a few messages. If source and target share memory,
// the source's shard is copied first. An `_into` function leaves the target's ghosts alone.

#include <kshard/array/movement_plan.hpp>

namespace kshard {

/// A new array with the same elements and names, cut another way. Collective.
/// @param array The source, which stays as it is.
/// @param sharding That of the result, on any mesh over the same processes.
/// @param ghosts Those of the result; by default none. They start at zero.
template <class T, int Rank>
detail::NewArray<T, Rank> reshard(const Array<T, Rank>& array, const Sharding& sharding, const Ghosts& ghosts = {}) {
  return detail::NewArray<T, Rank>(detail::move_to_new(detail::resharding(array.erased()), sharding, ghosts));
}

/// Copies each element to the same index of an array that exists. Collective.
/// @param target With the shape of the result, on any sharding over the same processes. Its ghosts are left alone.
/// @param source It may share memory with the target.
template <class T, class U, int Rank, int SourceRank>
void reshard_into(const Array<T, Rank>& target, const Array<U, SourceRank>& source) {
  detail::move_into(detail::writable(target),
                    detail::resharding(detail::readable_as<T>(detail::of_rank<Rank>(source))));
}

/// What `reshard` would ask of this rank, besides the new shard. Not collective.
/// @param array The source, which stays as it is.
/// @param sharding That of the result, on any mesh over the same processes.
/// @param ghosts Those of the result.
template <class T, int Rank>
Cost reshard_cost(const Array<T, Rank>& array, const Sharding& sharding, const Ghosts& ghosts = {}) {
  return detail::reshard_cost(array.erased(), sharding, ghosts);
}

/// NumPy's transpose, as a new array without ghosts: its axis `d` is `axes[d]`. Each axis stays cut as it was, so
/// nothing is sent. Collective.
/// @param array The source, which stays as it is.
/// @param axes Each axis of the source once, by number or name. Without any, they are reversed.
template <class T, int Rank>
detail::NewArray<T, Rank> transpose(const Array<T, Rank>& array, const std::vector<Axis>& axes = {}) {
  return detail::NewArray<T, Rank>(detail::move_to_new(detail::transposing(array.erased(), axes)));
}

/// Transposes and reshards in one movement. Collective.
/// @param array The source, which stays as it is.
/// @param axes Each axis of the source once, by number or name. Without any, they are reversed.
/// @param sharding That of the result, on any mesh over the same processes.
template <class T, int Rank>
detail::NewArray<T, Rank> transpose(const Array<T, Rank>& array, const std::vector<Axis>& axes,
                                    const Sharding& sharding) {
  return detail::NewArray<T, Rank>(detail::move_to_new(detail::transposing(array.erased(), axes), sharding));
}

/// `transpose` into an array that exists. Collective.
/// @param target With the shape of the result, on any sharding over the same processes. Its ghosts are left alone.
/// @param source It may share memory with the target.
/// @param axes Each axis of the source once, by number or name. Without any, they are reversed.
template <class T, class U, int Rank, int SourceRank>
void transpose_into(const Array<T, Rank>& target, const Array<U, SourceRank>& source,
                    const std::vector<Axis>& axes = {}) {
  detail::move_into(detail::writable(target),
                    detail::transposing(detail::readable_as<T>(detail::of_rank<Rank>(source)), axes));
}

/// NumPy's roll: element `i` along the axis goes to `i + shift`, wrapping around. The result is cut as the source is,
/// and has no ghosts. Collective.
/// @param array The source, which stays as it is.
/// @param shift Of any sign and size.
/// @param axis By number or name.
template <class T, int Rank>
detail::NewArray<T, Rank> roll(const Array<T, Rank>& array, Index shift, const Axis& axis) {
  return detail::NewArray<T, Rank>(detail::move_to_new(detail::rolling(array.erased(), shift, axis)));
}

/// Rolls along every axis at once. Collective.
/// @param array The source, which stays as it is.
/// @param shifts One for each axis, of any sign and size.
template <class T, int Rank>
detail::NewArray<T, Rank> roll(const Array<T, Rank>& array, const Point<Rank>& shifts) {
  return detail::NewArray<T, Rank>(detail::move_to_new(detail::rolling(array.erased(), shifts)));
}

/// `roll` into an array that exists. Collective.
/// @param target With the shape of the result, on any sharding over the same processes. Its ghosts are left alone.
/// @param source It may share memory with the target.
/// @param shift Of any sign and size.
/// @param axis By number or name.
template <class T, class U, int Rank, int SourceRank>
void roll_into(const Array<T, Rank>& target, const Array<U, SourceRank>& source, Index shift, const Axis& axis) {
  detail::move_into(detail::writable(target),
                    detail::rolling(detail::readable_as<T>(detail::of_rank<Rank>(source)), shift, axis));
}

/// `roll` along every axis at once, into an array that exists. Collective.
/// @param target With the shape of the result, on any sharding over the same processes. Its ghosts are left alone.
/// @param source It may share memory with the target.
/// @param shifts One for each axis, of any sign and size.
template <class T, class U, int Rank, int SourceRank>
void roll_into(const Array<T, Rank>& target, const Array<U, SourceRank>& source, const Point<Rank>& shifts) {
  detail::move_into(detail::writable(target),
                    detail::rolling(detail::readable_as<T>(detail::of_rank<Rank>(source)), shifts));
}

/// The plan of `reshard_into`.
class ReshardPlan : public MovementPlan {
 public:
  /// Throws if the shapes or the processes differ. Not collective.
  /// @param target,source Models of the arrays that it will run on. They are not kept.
  template <class T, class U, int Rank, int SourceRank>
  ReshardPlan(const Array<T, Rank>& target, const Array<U, SourceRank>& source)
      : MovementPlan(detail::writable(target),
                     detail::resharding(detail::readable_as<T>(detail::of_rank<Rank>(source)))) {}
};

/// The plan of `transpose_into`.
class TransposePlan : public MovementPlan {
 public:
  /// Throws unless the target has the transposed shape. Not collective.
  /// @param target,source Models of the arrays that it will run on. They are not kept.
  /// @param axes Each axis of the source once, by number or name. Without any, they are reversed.
  template <class T, class U, int Rank, int SourceRank>
  TransposePlan(const Array<T, Rank>& target, const Array<U, SourceRank>& source, const std::vector<Axis>& axes = {})
      : MovementPlan(detail::writable(target),
                     detail::transposing(detail::readable_as<T>(detail::of_rank<Rank>(source)), axes)) {}
};

/// The plan of `roll_into`.
class RollPlan : public MovementPlan {
 public:
  /// Along one axis. Not collective.
  /// @param target,source Models of the arrays that it will run on. They are not kept.
  /// @param shift Of any sign and size.
  /// @param axis By number or name.
  template <class T, class U, int Rank, int SourceRank>
  RollPlan(const Array<T, Rank>& target, const Array<U, SourceRank>& source, Index shift, const Axis& axis)
      : MovementPlan(detail::writable(target),
                     detail::rolling(detail::readable_as<T>(detail::of_rank<Rank>(source)), shift, axis)) {}

  /// Along every axis at once. Not collective.
  /// @param target,source Models of the arrays that it will run on. They are not kept.
  /// @param shifts One for each axis, of any sign and size.
  template <class T, class U, int Rank, int SourceRank>
  RollPlan(const Array<T, Rank>& target, const Array<U, SourceRank>& source, const Point<Rank>& shifts)
      : MovementPlan(detail::writable(target),
                     detail::rolling(detail::readable_as<T>(detail::of_rank<Rank>(source)), shifts)) {}
};

}  // namespace kshard
