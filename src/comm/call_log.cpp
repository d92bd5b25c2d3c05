#include "comm/call_log.hpp"
#include "platform/job.hpp"

#include <algorithm>
#include <utility>

namespace kshard::detail {
namespace {

template <std::size_t Size>
void store_text(std::array<char, Size>& place, std::string_view text) {
  place[text.copy(place.data(), Size - 1)] = '\0';
}

std::string describe_call(const CallSummary& summary, const CallRecord& call) {
  if (&call == &summary.latest() && summary.text.front() != '\0') return summary.text.data();
  std::string text = call.name.data();
  const char* separator = " of";
  for (const Index serial : call.arrays) {
    if (serial != 0) text += fmt::format("{} #{}", std::exchange(separator, ","), serial);
  }
  return text;
}

std::pair<const CallRecord*, const CallRecord*> first_difference(const CallSummary& a, const CallSummary& b) {
  for (auto left = a.calls.rbegin(); left != a.calls.rend(); ++left) {
    for (const CallRecord& right : b.calls) {
      if (right.number == left->number && right.hash != left->hash) return {&*left, &right};
    }
  }
  return {&a.latest(), &b.latest()};
}

}  // namespace

std::string describe_mismatch(const CallSummary& a, const CallSummary& b) {
  const auto [low, high] = std::minmax(a, b, [](const auto& x, const auto& y) { return x.world_rank < y.world_rank; });
  const auto [low_call, high_call] = first_difference(low, high);
  const std::string left = describe_call(low, *low_call);
  const std::string right = describe_call(high, *high_call);
  return fmt::format(
      "the ranks make different calls:\n  rank {}: {}\n  rank {}: {}{}\n"
      "Every rank must make the same collective calls in the same order, with the same arrays and arguments.{}{}",
      low.world_rank, left, high.world_rank, right, left == right ? ", with other arguments or on another mesh" : "",
      left == right && low.text.front() == '\0' ? " KSHARD_CHECK=1 shows the arguments." : "",
      low_call->arrays[0] + high_call->arrays[0] > 0 ? " Arrays are numbered in the order in which they are made."
                                                     : "");
}

void CallLog::record(const Call& call, Index mesh) {
  history_.resize(capacity);
  hash_ = mix_hash(mix_hash(hash_, call.hash()), static_cast<std::uint64_t>(mesh));
  CallRecord& slot = history_[static_cast<std::size_t>(++count_ % capacity)];
  slot.number = count_;
  slot.hash = hash_;
  slot.arrays = call.arrays();
  store_text(slot.name, call.name());
  latest_text_ = call.text();
}

void CallLog::record_optional(const Call& call, Index serial) {
  optional_ = {mix_hash(optional_.arrays, static_cast<std::uint64_t>(serial)),
               mix_hash(optional_.arguments, call.hash())};
}

CallLog::OptionalCalls CallLog::take_optional() { return std::exchange(optional_, {}); }

std::string CallLog::latest_call() const {
  const CallSummary recent = summary(count_);
  return describe_call(recent, recent.latest());
}

const CallRecord* CallLog::find(Index number) const {
  if (number < 1 || history_.empty()) return nullptr;
  const CallRecord& slot = history_[static_cast<std::size_t>(number % capacity)];
  return slot.number == number ? &slot : nullptr;
}

CallSummary CallLog::summary(Index last) const {
  CallSummary result;
  result.world_rank = this_job.rank;
  if (last == count_) store_text(result.text, latest_text_);
  for (CallRecord& call : result.calls) {
    if (const CallRecord* const known = find(last--)) call = *known;
  }
  return result;
}

bool CallLog::contradicts(const CallSummary& other) const {
  return std::any_of(other.calls.begin(), other.calls.end(), [&](const CallRecord& theirs) {
    const CallRecord* const own = find(theirs.number);
    return own != nullptr && own->hash != theirs.hash;
  });
}

void CallLog::restart(Index count, Index serials) {
  // No number is used again, so a summary that is still under way contradicts nothing.
  history_.assign(history_.size(), {});
  count_ = count;
  serials_ = serials;
  hash_ = traffic_;
}

}  // namespace kshard::detail
