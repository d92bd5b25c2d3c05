#include "linalg/distribution/look_ahead.hpp"

#include <kshard/core/detail/launch.hpp>

namespace kshard::detail {
namespace {

/// Bounds the workspace of a rank that runs ahead of those that it sends to.
constexpr std::size_t max_posted = 4;

/// Shorter spans would have BLAS pack the other operand too often.
constexpr Index min_span = 512;

LookAheadQueue::Request start(const Shipment& shipment, bool all_at_once) {
  auto exchange = std::make_shared<Exchange>(shipment.mesh.state().network, shipment.plan, std::vector{shipment.type},
                                             Route{Space::device, Space::device, shipment.adds});
  exchange->bind(0, shipment.source, shipment.target);
  // Each peer gets a packed copy of its own, so a rank that alone serves many must take them in turn.
  exchange->start(all_at_once, 3 * std::min(shipment.source.bytes(), shipment.target.bytes()));
  return exchange;
}

}  // namespace

void deliver(const Shipment& shipment) { start(shipment, false)->finish(); }

LookAheadQueue::Request LookAheadQueue::post(const Shipment& shipment) {
  while (progress() && posted_.size() >= max_posted) posted_.front()->finish();
  posted_.push_back(start(shipment, true));
  return posted_.back();
}

void LookAheadQueue::await(const Request& request) {
  if (request) wait_until([&] { return request->has_arrived(); });
}

void LookAheadQueue::overlap(Span all, FunctionRef<void(Span)> work) {
  // A GPU works by itself, while the host waits in MPI.
  while (!on_gpu && all.size() >= 2 * min_span && progress()) {
    work({all.begin, all.begin + min_span});
    all.begin += min_span;
  }
  if (all.size() > 0) work(all);
}

void LookAheadQueue::finish() {
  while (progress()) posted_.front()->finish();
}

bool LookAheadQueue::progress() {
  while (advance_all()) {
  }
  const auto is_done = [](const Request& request) { return !request->is_running(); };
  posted_.erase(std::remove_if(posted_.begin(), posted_.end(), is_done), posted_.end());
  return !posted_.empty();
}

}  // namespace kshard::detail
