#pragma once

#include <kshard/layout/cost.hpp>

#include <memory>

namespace kshard {
namespace detail {
struct BoundExchange;
}

/// A movement between given arrays, worked out once and run any number of times. It keeps the arrays alive.
///
/// Making one does not communicate, and once it has run it allocates nothing. `start` and `run` are collective: all
/// ranks start their plans in the same order, and may finish them in any. In between, users may read the source and
/// work on the cells that the plan does not touch.
///
/// A started plan may be dropped. It then goes on whenever kshard waits for anything else.
class ExchangePlan {
 public:
  ExchangePlan(ExchangePlan&& other) noexcept;
  ExchangePlan& operator=(ExchangePlan&& other) noexcept;
  ~ExchangePlan();

  /// Waits for nobody. Throws if the last start has not been finished.
  void start();

  /// Moves all started plans along without waiting, and says whether this one is done. `finish` must still follow.
  bool progress();

  /// Waits until the target is written. Throws if the plan has not been started.
  void finish();

  /// The same as `start` and `finish`, in bounded memory and by the fastest way.
  void run();

  /// What `start` and `finish` ask of this rank.
  Cost cost() const;

 protected:
  explicit ExchangePlan(std::unique_ptr<detail::BoundExchange> exchange);

 private:
  detail::BoundExchange& exchange() const;

  std::unique_ptr<detail::BoundExchange> exchange_;
};

}  // namespace kshard
