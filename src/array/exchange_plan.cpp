#include "array/bound_exchange.hpp"
#include "core/fail.hpp"
#include "core/strided.hpp"

namespace kshard {
namespace detail {

void BoundExchange::start(bool all_at_once) {
  network_of(mesh).enter(call);
  if (aliased_source.bytes() > 0) {
    const auto bytes = [](const Memory& memory) {
      return dense(memory.data(), Space::device, element_type<std::uint8_t>(), {memory.bytes()});
    };
    copy(bytes(bindings.front().source), bytes(aliased_source));
  }
  int field = 0;
  for (const Binding& binding : bindings) exchange->bind(field++, binding.source, binding.target);
  exchange->start(all_at_once);
}

void BoundExchange::run() {
  start(false);
  exchange->finish();
}

}  // namespace detail

ExchangePlan::ExchangePlan(std::unique_ptr<detail::BoundExchange> exchange) : exchange_(std::move(exchange)) {}
ExchangePlan::ExchangePlan(ExchangePlan&& other) noexcept = default;
ExchangePlan& ExchangePlan::operator=(ExchangePlan&& other) noexcept = default;
ExchangePlan::~ExchangePlan() = default;

detail::BoundExchange& ExchangePlan::exchange() const {
  if (!exchange_) detail::fail("the plan was moved from");
  return *exchange_;
}

void ExchangePlan::start() {
  if (exchange().is_started) detail::fail("start: the plan is already started; call finish first");
  exchange_->start(exchange_->starts_at_once);
  exchange_->is_started = true;
}

bool ExchangePlan::progress() {
  // Bounded, so that a fast peer cannot keep this rank from its own work.
  for (int step = 0; step < 16 && detail::advance_all(); ++step) {
  }
  return !exchange().exchange->is_running();
}

void ExchangePlan::finish() {
  if (!exchange().is_started) detail::fail("finish: the plan is not started");
  exchange_->exchange->finish();
  exchange_->is_started = false;
}

void ExchangePlan::run() {
  if (exchange().is_started) detail::fail("run: the plan is already started; call finish first");
  exchange_->run();
}

Cost ExchangePlan::cost() const {
  Cost cost = exchange().exchange->cost(exchange_->starts_at_once);
  cost.workspace_bytes += exchange_->aliased_source.bytes();
  return cost;
}

}  // namespace kshard
