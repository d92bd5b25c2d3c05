#pragma once

#include "array/array_exchange.hpp"

namespace kshard::detail {

/// All that a plan knows of an array, which leaves out its memory.
class ArraySignature {
 public:
  explicit ArraySignature(const AnyArray& array);

  /// Throws unless the plan suits `array`. Names count where both have one.
  void expect_to_match(const char* call, const AnyArray& array) const;

 private:
  Mesh mesh_;
  Layout layout_;
  ElementType type_;
  Ghosts ghosts_;
  AxisNames names_;
};

/// What an `ExchangePlan` holds.
struct PlanState {
  PlanState(ArrayExchange planned, ArraySpan arrays);
  PlanState(const PlanState&) = delete;
  PlanState& operator=(const PlanState&) = delete;

  /// A plan that went on after its end would overwrite the user's later work, and send a source that has changed.
  ~PlanState();

  /// Throws unless the plan is free to run on these arrays.
  void expect_ready_for(ArraySpan arrays) const;

  ArrayExchange exchange;
  std::vector<ArraySignature> signatures;
  bool is_started = false;
};

}  // namespace kshard::detail
