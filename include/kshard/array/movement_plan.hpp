#pragma once

#include <kshard/array/detail/movement.hpp>
#include <kshard/array/exchange_plan.hpp>

namespace kshard {

/// What the plans from one array into another have in common.
class MovementPlan : public ExchangePlan {
 public:
  using ExchangePlan::run;
  using ExchangePlan::start;

  /// Waits for nobody. Throws if the last start has not been finished.
  template <class T, int Rank, class U, int SourceRank>
  void start(const Array<T, Rank>& target, const Array<U, SourceRank>& source) {
    const AnyArray arrays[] = {detail::writable(target), detail::readable_as<T>(source)};
    start_on({arrays, 2});
  }

  /// The same as `start` and `finish`.
  template <class T, int Rank, class U, int SourceRank>
  void run(const Array<T, Rank>& target, const Array<U, SourceRank>& source) {
    const AnyArray arrays[] = {detail::writable(target), detail::readable_as<T>(source)};
    run_on({arrays, 2});
  }

 protected:
  MovementPlan(const AnyArray& target, const detail::Movement& movement);
};

}  // namespace kshard
