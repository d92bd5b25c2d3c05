// Each step is a record of one length, so its place in the file follows from its number. A record spells out the grids
// and fields, ends with a hash of the times up to its own, and is only ever written after one that was found right. So
// if one record is right, all before it are, whichever process wrote them.

#include "core/fail.hpp"
#include "core/files.hpp"
#include "io/xdmf_series.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cmath>
#include <cstring>
#include <limits>

namespace kshard::detail::xdmf {
namespace {

/// The readers parse a step's number as an `int`.
constexpr Index most_steps = std::numeric_limits<int>::max();

constexpr std::size_t batch_bytes = std::size_t{1} << 20;

class Records {
 public:
  Records(const Description& description, const std::vector<double>& times)
      : description_(description),
        times_(times),
        length_(unpadded(most_steps, -std::numeric_limits<double>::min(), 0).size()) {}

  Index length() const { return static_cast<Index>(length_); }
  Index offset(Index step) const { return Index{before_steps.size()} + step * length(); }

  /// Cheap for a step near the last that was asked for.
  std::string text(Index step) {
    hash_ += hash_of_times(hashed_, step + 1) - hash_of_times(step + 1, hashed_);
    hashed_ = step + 1;
    std::string record = unpadded(step, time(step), hash_);
    return record.insert(record.size() - 1, length_ - record.size(), ' ');
  }

  /// ParaView shows nothing at a time that two steps have, and only one step of a series whose times fall.
  void expect_later_time(Index step) const {
    if (!std::isfinite(time(step))) fail("the time of step {} is {}", step, time(step));
    if (step > 0 && time(step) <= time(step - 1))
      fail("times must rise, but step {} is at {} and step {} at {}", step - 1, time(step - 1), step, time(step));
  }

 private:
  double time(Index step) const {
    return times_.empty() ? static_cast<double>(step) : times_[static_cast<std::size_t>(step)];
  }

  std::string unpadded(Index step, double at, std::uint64_t hash) const {
    return fmt::format("{} <!-- {:016x} -->\n", description_.step(step, at), hash);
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

/// One that cannot be opened has no records, and cannot be written.
class SeriesFile {
 public:
  SeriesFile(std::filesystem::path location, std::string shown)
      : location_(std::move(location)), shown_(std::move(shown)), descriptor_(open(location_.c_str(), O_RDWR)) {}
  SeriesFile(const SeriesFile&) = delete;
  SeriesFile& operator=(const SeriesFile&) = delete;
  ~SeriesFile() {
    if (descriptor_ >= 0) close(descriptor_);
  }

  /// How many of the first `steps` records it has right.
  Index count_right(Records& records, Index steps) const {
    Index count = std::clamp((size() - records.offset(0)) / records.length(), Index{0}, steps);
    while (count > 0 && !holds(records.offset(count - 1), records.text(count - 1))) --count;
    return count;
  }

  /// Replaces all that follows the first `kept` records. Each write ends the document, so a kill between two leaves
  /// one that opens.
  void extend(Records& records, Index kept, Index steps) const {
    // Stale records go first: a write that is cut short must not leave some after the right ones.
    const bool has_stale = size() > records.offset(kept) + Index{after_steps.size()};
    if (has_stale && ftruncate(descriptor_, records.offset(kept)) != 0) fail_to_write();
    Index step = kept;
    do {
      const Index offset = records.offset(step);
      std::string batch;
      while (step < steps && batch.size() < batch_bytes) batch += records.text(step++);
      write(offset, batch.append(after_steps));
    } while (step < steps);
    // The next call trusts the records before the last, also after a loss of power.
    if (fsync(descriptor_) != 0 && errno != EINVAL) fail_to_write();
  }

 private:
  Index size() const { return lseek(descriptor_, 0, SEEK_END); }

  bool holds(Index offset, const std::string& text) const {
    std::string found(text.size(), '\0');
    return pread(descriptor_, found.data(), found.size(), offset) > 0 && found == text;
  }

  void write(Index offset, std::string_view text) const {
    const Reservation room(location_, static_cast<Index>(text.size()), shown_);
    while (!text.empty()) {
      const Index written = pwrite(descriptor_, text.data(), text.size(), offset);
      if (written <= 0) fail_to_write();
      text.remove_prefix(static_cast<std::size_t>(written));
      offset += written;
    }
  }

  [[noreturn]] void fail_to_write() const {
    fail("cannot write to '{}': {}", shown_, std::generic_category().message(errno));
  }

  std::filesystem::path location_;
  std::string shown_;
  int descriptor_;
};

}  // namespace

void write_series(const std::string& path, const Description& description, Index steps,
                  const std::vector<double>& times) {
  if (steps > most_steps) fail("XDMF shows up to {} steps, and not {}", most_steps, steps);
  if (!times.empty() && static_cast<Index>(times.size()) < steps)
    fail("there are {} steps, but {} times", steps, times.size());
  Records records(description, times);
  const SeriesFile old(path, path);
  const Index kept = old.count_right(records, steps);
  for (Index step = kept; step < steps; ++step) records.expect_later_time(step);
  if (kept > 0) {
    old.extend(records, kept, steps);
  } else {
    Replacement replacement(path);
    replacement.write(before_steps);
    SeriesFile(replacement.temporary(), path).extend(records, 0, steps);
    replacement.commit();
  }
}

}  // namespace kshard::detail::xdmf
