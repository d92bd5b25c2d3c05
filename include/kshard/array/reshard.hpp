#pragma once

// Movements that keep every element. All are collective, and work between any two shardings over the same processes.
//
// No rank receives more than its new shard, and the workspace is a few messages. If source and target share memory,
// the source's shard is copied first. An `_into` function leaves the target's ghosts alone.

#include <kshard/array/movement_plan.hpp>

namespace kshard {

/// A new array with the same elements, cut another way.
template <class T, int Rank>
detail::NewArray<T, Rank> reshard(const Array<T, Rank>& array, const Sharding& sharding, const Ghosts& ghosts = {}) {
  return detail::NewArray<T, Rank>(detail::move_to_new(detail::resharding(array.erased()), sharding, ghosts));
}

template <class T, class U, int Rank, int SourceRank>
void reshard_into(const Array<T, Rank>& target, const Array<U, SourceRank>& source) {
  detail::move_into(detail::writable(target),
                    detail::resharding(detail::readable_as<T>(detail::of_rank<Rank>(source))));
}

/// What `reshard` would ask of this rank, besides the new shard. Not collective.
template <class T, int Rank>
Cost reshard_cost(const Array<T, Rank>& array, const Sharding& sharding, const Ghosts& ghosts = {}) {
  return detail::reshard_cost(array.erased(), sharding, ghosts);
}

/// NumPy's transpose: axis `d` of the result is `axes[d]`, and by default the axes are reversed. Each axis stays cut as
/// it was, so nothing is sent.
template <class T, int Rank>
detail::NewArray<T, Rank> transpose(const Array<T, Rank>& array, const std::vector<Axis>& axes = {}) {
  return detail::NewArray<T, Rank>(detail::move_to_new(detail::transposing(array.erased(), axes)));
}

/// Transposes and reshards in one movement.
template <class T, int Rank>
detail::NewArray<T, Rank> transpose(const Array<T, Rank>& array, const std::vector<Axis>& axes,
                                    const Sharding& sharding) {
  return detail::NewArray<T, Rank>(detail::move_to_new(detail::transposing(array.erased(), axes), sharding));
}

template <class T, class U, int Rank, int SourceRank>
void transpose_into(const Array<T, Rank>& target, const Array<U, SourceRank>& source,
                    const std::vector<Axis>& axes = {}) {
  detail::move_into(detail::writable(target),
                    detail::transposing(detail::readable_as<T>(detail::of_rank<Rank>(source)), axes));
}

/// NumPy's roll: element `i` along the axis goes to `i + shift`, wrapping around.
template <class T, int Rank>
detail::NewArray<T, Rank> roll(const Array<T, Rank>& array, Index shift, const Axis& axis) {
  return detail::NewArray<T, Rank>(detail::move_to_new(detail::rolling(array.erased(), shift, axis)));
}

/// Rolls along every axis at once.
template <class T, int Rank>
detail::NewArray<T, Rank> roll(const Array<T, Rank>& array, const Point<Rank>& shifts) {
  return detail::NewArray<T, Rank>(detail::move_to_new(detail::rolling(array.erased(), shifts)));
}

template <class T, class U, int Rank, int SourceRank>
void roll_into(const Array<T, Rank>& target, const Array<U, SourceRank>& source, Index shift, const Axis& axis) {
  detail::move_into(detail::writable(target),
                    detail::rolling(detail::readable_as<T>(detail::of_rank<Rank>(source)), shift, axis));
}

template <class T, class U, int Rank, int SourceRank>
void roll_into(const Array<T, Rank>& target, const Array<U, SourceRank>& source, const Point<Rank>& shifts) {
  detail::move_into(detail::writable(target),
                    detail::rolling(detail::readable_as<T>(detail::of_rank<Rank>(source)), shifts));
}

/// Each plan is made from the arguments of the `_into` function of its name.
class ReshardPlan : public MovementPlan {
 public:
  template <class T, class U, int Rank, int SourceRank>
  ReshardPlan(const Array<T, Rank>& target, const Array<U, SourceRank>& source)
      : MovementPlan(detail::writable(target),
                     detail::resharding(detail::readable_as<T>(detail::of_rank<Rank>(source)))) {}
};

class TransposePlan : public MovementPlan {
 public:
  template <class T, class U, int Rank, int SourceRank>
  TransposePlan(const Array<T, Rank>& target, const Array<U, SourceRank>& source, const std::vector<Axis>& axes = {})
      : MovementPlan(detail::writable(target),
                     detail::transposing(detail::readable_as<T>(detail::of_rank<Rank>(source)), axes)) {}
};

class RollPlan : public MovementPlan {
 public:
  template <class T, class U, int Rank, int SourceRank>
  RollPlan(const Array<T, Rank>& target, const Array<U, SourceRank>& source, Index shift, const Axis& axis)
      : MovementPlan(detail::writable(target),
                     detail::rolling(detail::readable_as<T>(detail::of_rank<Rank>(source)), shift, axis)) {}

  template <class T, class U, int Rank, int SourceRank>
  RollPlan(const Array<T, Rank>& target, const Array<U, SourceRank>& source, const Point<Rank>& shifts)
      : MovementPlan(detail::writable(target),
                     detail::rolling(detail::readable_as<T>(detail::of_rank<Rank>(source)), shifts)) {}
};

}  // namespace kshard
