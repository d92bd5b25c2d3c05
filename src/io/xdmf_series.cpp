// Each step is a record of one length, so its place in the file follows from its number. A record spells out the grids
// and fields, ends with a hash of the times up to its own, and is only ever written after one that was found right. So
// if one record is right, all before it are, whichever process wrote them.

#include "core/fail.hpp"
#include "io/xdmf_description.hpp"
#include "platform/replacement.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <cmath>
#include <cstring>

namespace kshard::detail::xdmf {
namespace {

/// The readers parse a step's number as an `int`.
constexpr Index max_steps = std::numeric_limits<int>::max();

constexpr std::size_t batch_bytes = std::size_t{1} << 20;

constexpr std::string_view before_steps = R"(<?xml version="1.0" encoding="UTF-8"?>
<Xdmf Version="2.0">
<Domain>
<Grid Name="steps" GridType="Collection" CollectionType="Temporal">
)";
constexpr std::string_view after_steps = "</Grid>\n</Domain>\n</Xdmf>\n";

class Records {
 public:
  Records(const Description& description, const std::vector<double>& times)
      : description_(description),
        times_(times),
        length_(unpadded(max_steps, -std::numeric_limits<double>::min(), 0).size()) {}

  Index length() const { return static_cast<Index>(length_); }
  Index offset(Index step) const { return Index{before_steps.size()} + step * length(); }

  /// Cheap for a step near the last that was asked for.
  std::string text(Index step) {
    hash_ += hash_of_times(hashed_, step + 1) - hash_of_times(step + 1, hashed_);
    hashed_ = step + 1;
    std::string record = unpadded(step, time(step), hash_);
    return record.insert(record.size() - 1, length_ - record.size(), ' ');
  }

 private:
  double time(Index step) const {
    return times_.empty() ? static_cast<double>(step) : times_[static_cast<std::size_t>(step)];
  }

  std::string unpadded(Index step, double at, std::uint64_t hash) const {
    return fmt::format("{} <!-- {:016x} -->\n", description_.text(step, fmt::format(R"(<Time Value="{}"/>)", at)),
                       hash);
  }

  /// A sum over the steps, so that some can be taken off again.
  std::uint64_t hash_of_times(Index begin, Index end) const {
    if (times_.empty()) return 0;
    std::uint64_t sum = 0;
    for (auto step = static_cast<std::size_t>(begin); step < static_cast<std::size_t>(end); ++step) {
      std::uint64_t bits = 0;
      std::memcpy(&bits, &times_[step], sizeof bits);
      bits += (step + 1) * 0x9E3779B97F4A7C15U;
      bits = (bits ^ bits >> 32U) * 0xBF58476D1CE4E5B9U;
      sum += bits ^ bits >> 32U;
    }
    return sum;
  }

  const Description& description_;
  const std::vector<double>& times_;
  std::size_t length_;
  Index hashed_ = 0;
  std::uint64_t hash_ = 0;
};

/// How many of the first `steps` records a file has right.
Index count_right(const Descriptor& file, Records& records, Index steps) {
  Index count = std::clamp((file.size() - records.offset(0)) / records.length(), Index{0}, steps);
  while (count > 0 && file.read(records.offset(count - 1), records.length()) != records.text(count - 1)) --count;
  return count;
}

/// Replaces all that follows the first `kept` records. Each write ends the document, so a kill between two leaves one
/// that opens.
void extend(const Descriptor& file, Records& records, Index kept, Index steps) {
  // Stale records go first: a write that is cut short must not leave some after the right ones.
  if (file.size() > records.offset(kept) + Index{after_steps.size()}) file.resize(records.offset(kept));
  Index step = kept;
  do {
    const Index offset = records.offset(step);
    std::string batch;
    while (step < steps && batch.size() < batch_bytes) batch += records.text(step++);
    file.reserve(static_cast<Index>(batch.append(after_steps).size()));
    file.write(offset, batch);
  } while (step < steps);
  file.sync();  // the next call trusts the records before the last, also after a loss of power
}

}  // namespace

void expect_series(Index steps, const std::vector<double>& times) {
  if (steps > max_steps) fail(ErrorCode::unsupported, "XDMF shows up to {} steps, and not {}", max_steps, steps);
  if (times.empty()) return;
  const auto count = static_cast<std::size_t>(steps);
  if (times.size() < count) fail("there are {} steps, but {} times", steps, times.size());
  // ParaView shows nothing at a time that two steps have, and only one step of a series whose times fall.
  for (std::size_t step = 0; step < count; ++step) {
    if (!std::isfinite(times[step])) fail("the time of step {} is {}", step, times[step]);
    if (step > 0 && times[step] <= times[step - 1])
      fail("times must rise, but step {} is at {} and step {} at {}", step - 1, times[step - 1], step, times[step]);
  }
}

void write_description(const std::string& path, const Description& description, Index steps,
                       const std::vector<double>& times) {
  Records records(description, times);
  if (access(path.c_str(), R_OK | W_OK) == 0) {
    const Descriptor old(path, O_RDWR, path);
    if (const Index kept = count_right(old, records, steps); kept > 0) return extend(old, records, kept, steps);
  }
  Replacement replacement(path);
  // Xdmf 2 crashes on a series of no steps.
  const std::string_view head = before_steps.substr(0, before_steps.find("<Grid"));
  replacement.file().write(0, steps > 0 ? std::string(before_steps)
                                        : fmt::format("{}{}</Domain>\n</Xdmf>\n", head, description.text({}, "")));
  if (steps > 0) extend(replacement.file(), records, 0, steps);
  replacement.commit();
}

}  // namespace kshard::detail::xdmf
