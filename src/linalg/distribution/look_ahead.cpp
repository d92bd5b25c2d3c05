#include "linalg/distribution/look_ahead.hpp"

namespace kshard::detail {

LookAheadQueue LookAheadQueue::for_factoring(const Mesh& mesh) {
  Queue& queue = queue_of(mesh);
  return LookAheadQueue(queue.tuning().factors_beside_update ? queue.context().second_queue() : queue);
}

Transfer LookAheadQueue::post(const Mesh& mesh, Plan plan, const Field& field, bool adds) {
  constexpr std::size_t max_posted = 4;  // bounds the workspace of a rank that runs ahead of those that it sends to
  while (progress() && posted_.size() >= max_posted) posted_.front().finish();
  posted_.push_back(Transfer::of(mesh, std::move(plan), {field}, {Space::device, Space::device, adds}));
  // Each peer gets a packed copy of its own, so a rank that alone serves many must take them in turn.
  posted_.back().start({true, 3 * std::min(field.source.bytes(), field.target.bytes()), &queue_});
  return posted_.back();
}

void LookAheadQueue::run(const Transfer& transfer) const {
  StartOptions options;
  options.after = &queue_;
  transfer.start(options);
  transfer.finish();
}

bool LookAheadQueue::progress() {
  posted_.erase(std::remove_if(posted_.begin(), posted_.end(), std::mem_fn(&Transfer::progress)), posted_.end());
  return !posted_.empty();
}

void LookAheadQueue::overlap(Span all, FunctionRef<void(Span)> work) {
  const Index strip = queue_.tuning().rows_between_polls;
  for (; all.size() >= 2 * strip && progress(); all.begin += strip) work({all.begin, all.begin + strip});
  if (all.size() > 0) work(all);
}

void LookAheadQueue::join() {
  if (!has_two_queues()) return;
  // The second queue makes the messages' copies too, which must not come to stand behind the update.
  for (const Transfer& transfer : posted_) {
    transfer.wait_until_posted();
    transfer.wait_for_arrival();
  }
  main_.wait_for(queue_);
  queue_.wait_for(main_);
}

void LookAheadQueue::finish() {
  while (progress()) posted_.front().finish();
}

}  // namespace kshard::detail
