#include "array/plan_state.hpp"
#include "core/fail.hpp"
#include "platform/job.hpp"

#include <kshard/array/detail/alignment.hpp>

namespace kshard {
namespace detail {

ArraySignature::ArraySignature(const AnyArray& array)
    : mesh_(array.mesh()),
      layout_(array.layout()),
      type_(array.element_type()),
      ghosts_(array.ghosts()),
      names_(array.names()) {}

void ArraySignature::expect_to_match(const char* call, const AnyArray& array) const {
  if (congruence(mesh_, array.mesh()) != Congruence::same_order) {
    fail("{}: the plan was made for other processes, or for another order of them", call);
  }
  if (!equivalent(layout_, array.layout()) || type_ != array.element_type() || ghosts_ != array.state().ghosts) {
    fail("{}: the plan was made for {} {} with {}, and is given {} with {}", call, to_string(type_), to_string(layout_),
         to_string(ghosts_), to_string(array), to_string(array.ghosts()));
  }
  expect_same_names(call, names_, array.names());
}

PlanState::PlanState(ArrayExchange planned, ArraySpan arrays)
    : exchange(std::move(planned)), signatures(arrays.begin(), arrays.end()) {}

PlanState::~PlanState() {
  constexpr double seconds = 60;
  if (!exchange.exchange->is_running()) return;
  const auto cause = failure_of([&] {
    if (!exchange.exchange->finish(seconds)) fail("it is not done after {} s; call finish on every rank", seconds);
  });
  if (cause) abort_job(fmt::format("a started plan of {} was dropped: {}", exchange.name, cause->what()));
}

void PlanState::expect_ready_for(ArraySpan arrays) const {
  const char* const call = exchange.name;
  if (is_started) fail("{}: the plan is already started; call finish first", call);
  if (arrays.size() != signatures.size()) {
    fail("{}: the plan was made for {} array{}, and is given {}", call, signatures.size(),
         signatures.size() == 1 ? "" : "s", arrays.size());
  }
  for (std::size_t i = 0; i < arrays.size(); ++i) signatures[i].expect_to_match(call, arrays[i]);
}

}  // namespace detail

ExchangePlan::ExchangePlan(std::unique_ptr<detail::PlanState> state) : state_(std::move(state)) {}
ExchangePlan::ExchangePlan(ExchangePlan&& other) noexcept = default;
ExchangePlan& ExchangePlan::operator=(ExchangePlan&& other) noexcept = default;
ExchangePlan::~ExchangePlan() = default;

detail::PlanState& ExchangePlan::state() const {
  if (!state_) detail::fail("the plan was moved from");
  return *state_;
}

void ExchangePlan::start_on(detail::ArraySpan arrays) {
  state().expect_ready_for(arrays);
  state_->exchange.start(arrays, state_->exchange.is_halo);
  state_->is_started = true;
}

void ExchangePlan::run_on(detail::ArraySpan arrays) {
  state().expect_ready_for(arrays);
  state_->exchange.run(arrays);
}

bool ExchangePlan::progress() { return state().exchange.exchange->progress(); }

void ExchangePlan::finish() {
  if (!state().is_started) detail::fail("finish: the plan is not started");
  state_->exchange.exchange->finish();
  state_->is_started = false;
}

Cost ExchangePlan::cost() const { return state().exchange.exchange->cost(state_->exchange.is_halo); }

}  // namespace kshard
