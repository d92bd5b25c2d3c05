#pragma once

#include <kshard/array/detail/movement.hpp>
#include <kshard/array/exchange_plan.hpp>

namespace kshard {

/// What the plans from one array into another have in common.
class MovementPlan : public ExchangePlan {
 public:
  using ExchangePlan::run;
  using ExchangePlan::start;

  /// Begins the movement, and waits for no other rank. Collective. Throws if the last start has not been finished.
  /// @param target Like the one that the plan was made from. Its ghosts are left alone.
  /// @param source Likewise. It must not change before the movement is finished.
  template <class T, int Rank, class U, int SourceRank>
  void start(const Array<T, Rank>& target, const Array<U, SourceRank>& source) {
    const AnyArray arrays[] = {detail::writable(target), detail::readable_as<T>(source)};
    start_on({arrays, 2});
  }

  /// The same as `start` and `finish`. Collective.
  /// @param target Like the one that the plan was made from. Its ghosts are left alone.
  /// @param source Likewise.
  template <class T, int Rank, class U, int SourceRank>
  void run(const Array<T, Rank>& target, const Array<U, SourceRank>& source) {
    const AnyArray arrays[] = {detail::writable(target), detail::readable_as<T>(source)};
    run_on({arrays, 2});
  }

 protected:
  /// For the library's own use.
  /// @param target A model of the targets.
  /// @param movement The source, and where each element goes.
  MovementPlan(const AnyArray& target, const detail::Movement& movement);
};

}  // namespace kshard
