#pragma once

#include <kshard/core/detail/loop.hpp>

namespace kshard::detail {

/// A class, since nvcc would resolve an alias before the pack is expanded.
template <int Axis>
struct IndexAlong {
  using Type = Index;
};

template <class F, int... D>
constexpr bool takes_indices(std::integer_sequence<int, D...> /*axes*/) {
  return std::is_invocable_v<const F&, typename IndexAlong<D>::Type...>;
}

template <class F, int... D>
std::invoke_result<const F&, typename IndexAlong<D>::Type...> result_at_indices(std::integer_sequence<int, D...> axes);

template <class Result>
constexpr bool is_result() {
  static_assert(!std::is_void_v<Result>, "kshard: the functor must return a value; for_each runs one that does not");
  return !std::is_void_v<Result>;
}

enum class Returns { anything, value };

/// Stops the compiler with one message if it is not. Callers then compile nothing more, which would bury that.
template <class F, int Rank, Returns Wanted = Returns::value>
constexpr bool is_index_functor() {
  using Axes = std::make_integer_sequence<int, Rank>;
  static_assert(takes_indices<F>(Axes()), "kshard: the functor must take one Index for each axis");
  if constexpr (takes_indices<F>(Axes()) && Wanted == Returns::value) {
    return is_result<typename decltype(result_at_indices<F>(Axes()))::type>();
  }
  return takes_indices<F>(Axes());
}

/// The loop that evaluates `f(i, j, ...)` at each index of a box.
template <int Rank, class F>
class BoxLoop {
  using Axes = std::make_integer_sequence<int, Rank>;

 public:
  using Result = std::decay_t<typename decltype(result_at_indices<F>(Axes()))::type>;
  static constexpr int axes = Rank;
  static constexpr int batch_size = batch_size_for<Result>(0);

  BoxLoop(const Box<Rank>& box, const F& f) : f_(f), first_(box.lo), size_(box.size()) {
    for (int d = 0; d < Rank; ++d) extents_[d] = Divisor(box.extent(d), size_);
  }

  Index size() const { return size_; }
  Index row_length() const { return extents_[Rank - 1].value(); }

  template <class Body>
  void row(Index flat, const Body& body) const {
    Point<Rank> start = first_;
    for (int d = Rank - 1; d > 0; --d) start[d] += extents_[d].divide(flat);
    start[0] += flat;
    body([&](Index j) { return evaluate<Rank - 1>(start, j, Axes()); });
  }

  Dims extents() const {
    Shape<Rank> shape;
    for (int d = 0; d < Rank; ++d) shape[d] = extents_[d].value();
    return shape;
  }

  void start_at(const Dims& corner) {
    for (int d = 0; d < Rank; ++d) first_[d] += corner[d];
  }

  KOKKOS_FORCEINLINE_FUNCTION Point<Rank> cursor(const LocalIndex<Rank>& index) const {
    Point<Rank> point = first_;
    for (int d = 0; d < Rank; ++d) point[d] += index[d];
    return point;
  }

  KOKKOS_FORCEINLINE_FUNCTION static void advance(Point<Rank>& point, unsigned step) { point[0] += step; }
  KOKKOS_FORCEINLINE_FUNCTION Result operator()(const Point<Rank>& point) const {
    return evaluate<0>(point, 0, Axes());
  }
  KOKKOS_FORCEINLINE_FUNCTION static bool can_batch(unsigned step) { return !has_unit_step || step == 1; }

  template <class Use, int... Cells>
  KOKKOS_FORCEINLINE_FUNCTION void batch(const Point<Rank>& start, unsigned step, const Use& use,
                                         std::integer_sequence<int, Cells...> /*cells*/) const {
    const Index distance = has_unit_step ? 1 : step;
    use(evaluate<0>(start, Cells * distance, Axes())...);
  }

 private:
  /// With three axes a plane is seldom small. A step that the compiler knows lets a stencil's cells share their loads.
  static constexpr bool has_unit_step = Rank >= 3;

  template <int Along, int... D>
  KOKKOS_FORCEINLINE_FUNCTION Result evaluate(const Point<Rank>& start, Index distance,
                                              std::integer_sequence<int, D...> /*axes*/) const {
    return f_((start[D] + (D == Along ? distance : 0))...);
  }

  F f_;
  Point<Rank> first_;
  Divisor extents_[Rank];
  Index size_;
};

}  // namespace kshard::detail
