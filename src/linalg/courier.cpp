#include "linalg/courier.hpp"

#include <kshard/core/detail/launch.hpp>

namespace kshard::detail {
namespace {

/// Bounds the workspace of a rank that runs ahead of those that it sends to.
constexpr std::size_t max_posted = 4;

/// Shorter spans would have BLAS pack the other operand too often.
constexpr Index min_span = 512;

Courier::Ticket start(const Shipment& shipment, bool all_at_once) {
  auto exchange = std::make_shared<Exchange>(shipment.mesh.state().network, shipment.plan, std::vector{shipment.type},
                                             Route{Space::device, Space::device, shipment.adds});
  exchange->bind(0, shipment.source, shipment.target);
  // Each peer gets a packed copy of its own, so a rank that alone serves many must take them in turn.
  exchange->start(all_at_once, 3 * std::min(shipment.source.bytes(), shipment.target.bytes()));
  return exchange;
}

}  // namespace

void deliver(const Shipment& shipment) { start(shipment, false)->finish(); }

Courier::Ticket Courier::post(const Shipment& shipment) {
  while (progress() && posted_.size() >= max_posted) posted_.front()->finish();
  posted_.push_back(start(shipment, true));
  return posted_.back();
}

void Courier::await(const Ticket& ticket) {
  if (ticket) wait_until([&] { return ticket->has_arrived(); });
}

void Courier::overlap(Span all, FunctionRef<void(Span)> work) {
  // A GPU works by itself, while the host waits in MPI.
  while (!on_gpu && all.size() >= 2 * min_span && progress()) {
    work({all.begin, all.begin + min_span});
    all.begin += min_span;
  }
  if (all.size() > 0) work(all);
}

void Courier::finish() {
  while (progress()) posted_.front()->finish();
}

bool Courier::progress() {
  while (advance_all()) {
  }
  const auto is_done = [](const Ticket& ticket) { return !ticket->is_running(); };
  posted_.erase(std::remove_if(posted_.begin(), posted_.end(), is_done), posted_.end());
  return !posted_.empty();
}

}  // namespace kshard::detail
