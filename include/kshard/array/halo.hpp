#pragma once

#include <kshard/array/array.hpp>
#include <kshard/array/boundary.hpp>
#include <kshard/array/exchange_plan.hpp>

#include <optional>
#include <vector>

namespace kshard {

/// Which ghosts a halo exchange sets, and what lies beyond the ends of the domain. It is the same on every rank.
struct HaloOptions {
  /// How deep to fill; by default all of the ghosts. A halo may be wider than a shard or the domain.
  std::optional<Ghosts> widths;

  /// Whether to fill the ghosts that lie outside the shard on several axes.
  bool corners = true;

  /// One entry for each axis, one for all, or some that name their axes. By default an axis is periodic, unless its
  /// spec has a mesh axis that is not: then it is untouched. A ghost beyond several ends is left alone if any of them
  /// is untouched, and otherwise takes the constant of the last axis that has one.
  std::vector<AxisBoundary> boundaries;
};

/// Its members, by name.
/// @param options What to describe.
std::string to_string(const HaloOptions& options);

/// Sets each ghost to the element that it stands for. Collective.
/// @param array Throws if it has no ghosts.
/// @param options The depth, the corners and the boundaries.
void fill_halo(const AnyArray& array, const HaloOptions& options = {});

/// The same for several arrays, which share one message to each peer. Collective.
/// @param arrays Of any types and shapes, on the same processes in the same order.
/// @param options The depth, the corners and the boundaries.
void fill_halo(const std::vector<AnyArray>& arrays, const HaloOptions& options = {});

/// The exact adjoint: adds each ghost that `fill_halo` would set to the element that it stands for, and then sets it to
/// zero. Collective. The order of the adds depends on the sharding alone.
/// @param array Throws unless it has ghosts, and numbers that can be added.
/// @param options Those of the `fill_halo`.
void accumulate_halo(const AnyArray& array, const HaloOptions& options = {});

/// The same for several arrays, which share one message to each peer. Collective.
/// @param arrays Of any types and shapes, on the same processes in the same order.
/// @param options Those of the `fill_halo`.
void accumulate_halo(const std::vector<AnyArray>& arrays, const HaloOptions& options = {});

/// What the two plans of halos have in common. Each run takes as many arrays as the plan was made from.
class GhostExchangePlan : public ExchangePlan {
 public:
  using ExchangePlan::run;
  using ExchangePlan::start;

  /// Begins the exchange, and waits for no other rank. Collective. Throws if the last start has not been finished.
  /// @param array With the type, shape, sharding and ghosts that the plan was made for.
  void start(const AnyArray& array) { start_on({&array, 1}); }

  /// `start` for several arrays in braces, which allocates no list.
  /// @param arrays Like those that the plan was made from, in the same order.
  void start(std::initializer_list<AnyArray> arrays) { start_on({arrays.begin(), arrays.size()}); }

  /// `start` for several arrays.
  /// @param arrays Like those that the plan was made from, in the same order.
  void start(const std::vector<AnyArray>& arrays) { start_on({arrays.data(), arrays.size()}); }

  /// The same as `start` and `finish`, in bounded memory and by the fastest way. Collective.
  /// @param array With the type, shape, sharding and ghosts that the plan was made for.
  void run(const AnyArray& array) { run_on({&array, 1}); }

  /// `run` for several arrays in braces, which allocates no list.
  /// @param arrays Like those that the plan was made from, in the same order.
  void run(std::initializer_list<AnyArray> arrays) { run_on({arrays.begin(), arrays.size()}); }

  /// `run` for several arrays.
  /// @param arrays Like those that the plan was made from, in the same order.
  void run(const std::vector<AnyArray>& arrays) { run_on({arrays.data(), arrays.size()}); }

 protected:
  /// For the library's own use.
  /// @param state What has been planned.
  explicit GhostExchangePlan(std::unique_ptr<detail::PlanState> state);
};

/// The plan of `fill_halo`. After `start`, MPI can deliver while `inner_box` is computed.
class HaloPlan : public GhostExchangePlan {
 public:
  /// Plans for one array. Not collective.
  /// @param array A model of those that it will run on. It is not kept.
  /// @param options The depth, the corners and the boundaries.
  explicit HaloPlan(const AnyArray& array, const HaloOptions& options = {});

  /// Plans for several, which share one message to each peer. Not collective.
  /// @param arrays Models of those that it will run on. They are not kept.
  /// @param options The depth, the corners and the boundaries.
  explicit HaloPlan(const std::vector<AnyArray>& arrays, const HaloOptions& options = {});
};

/// The plan of `accumulate_halo`. Between `start` and `finish` it writes the ghosts, and the cells that other ghosts
/// stand for.
class AccumulateHaloPlan : public GhostExchangePlan {
 public:
  /// Plans for one array. Not collective.
  /// @param array A model of those that it will run on. It is not kept.
  /// @param options The depth, the corners and the boundaries.
  explicit AccumulateHaloPlan(const AnyArray& array, const HaloOptions& options = {});

  /// Plans for several, which share one message to each peer. Not collective.
  /// @param arrays Models of those that it will run on. They are not kept.
  /// @param options The depth, the corners and the boundaries.
  explicit AccumulateHaloPlan(const std::vector<AnyArray>& arrays, const HaloOptions& options = {});
};

namespace detail {

Region inner_region(const AnyArray& array, const std::optional<Ghosts>& widths);

}  // namespace detail

/// The owned cells at which a stencil reads no ghost, by global index. It may be empty. Not collective.
/// @param array What the stencil reads.
/// @param widths How far the stencil reads; by default as far as the ghosts.
template <class T, int Rank>
Box<Rank> inner_box(const Array<T, Rank>& array, const std::optional<Ghosts>& widths = {}) {
  return detail::inner_region(array.erased(), widths).template as_box<Rank>();
}

/// The owned cells outside `inner_box`, as at most `2 * Rank` disjoint boxes. Not collective.
/// @param array What the stencil reads.
/// @param widths How far the stencil reads; by default as far as the ghosts.
template <class T, int Rank>
std::vector<Box<Rank>> rim_boxes(const Array<T, Rank>& array, const std::optional<Ghosts>& widths = {}) {
  std::vector<Box<Rank>> boxes;
  for (const Region& part : detail::shell(array.erased().box(), detail::inner_region(array.erased(), widths))) {
    boxes.push_back(part.as_box<Rank>());
  }
  return boxes;
}

}  // namespace kshard
