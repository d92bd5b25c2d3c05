#include "core/fail.hpp"
#include "io/journaled_file.hpp"
#include "platform/fnv.hpp"

#include <algorithm>
#include <limits>

namespace kshard::detail {
namespace {

constexpr Index max_held_write = Index{64} << 10;
constexpr Index max_held_bytes = Index{4} << 20;
constexpr std::string_view spoiled_signature = "KSHARD!\n";
constexpr std::uint64_t log_magic = 0x31474F4C'44524853;  // "SHRDLOG1"

/// The last bytes of a file that has a whole log.
struct LogTrailer {
  std::uint64_t magic;
  Index position;  ///< Its own, so that a copy of it within a dataset does not count.
  Index file_size;
  Index checked_from;
  Index records;
  std::uint64_t hash;  ///< Of all from `checked_from` up to here.
};

Index length_of(std::string_view bytes) { return static_cast<Index>(bytes.size()); }

/// The first entry that ends after `offset`.
template <class Extents>
auto first_after(Extents& extents, Index offset) {
  const auto next = extents.upper_bound(offset);
  if (next == extents.begin()) return next;
  const auto last = std::prev(next);
  return last->first + last->second.bytes > offset ? last : next;
}

}  // namespace

JournaledFile::JournaledFile(Descriptor file, bool is_writable)
    : file_(std::move(file)), is_writable_(is_writable), committed_size_(file_.size()), size_(committed_size_) {
  read_log();
  if (committed_.empty()) return;
  if (is_writable) {
    apply_log();
    return;
  }
  log_start_ = size_;
  for (const Record& record : committed_) {
    forget(record.offset, record.bytes);
    pending_[record.offset] = {record.bytes, record.source - size_, false};
  }
}

JournaledFile::~JournaledFile() {
  if (is_writable_) failure_of([&] { roll_back(); });  // otherwise the next writer does it
}

void JournaledFile::reserve(Index bytes) {
  if (bytes <= max_held_write) return;
  has_touched_disk_ = true;
  file_.reserve(bytes);
}

void JournaledFile::read(Index offset, void* data, Index bytes) const {
  char* const target = static_cast<char*>(data);
  const Index found = file_.read(offset, target, std::min(bytes, log_start_.value_or(size_) - offset));
  std::fill(target + found, target + bytes, 0);
  for (auto at = first_after(pending_, offset); at != pending_.end() && at->first < offset + bytes; ++at) {
    const auto& [start, extent] = *at;
    const Index begin = std::max(start, offset);
    const Index count = std::min(start + extent.bytes, offset + bytes) - begin;
    const Index source = extent.source + begin - start;
    if (extent.is_held) {
      std::copy_n(held_.data() + source, count, target + (begin - offset));
    } else {
      file_.read(*log_start_ + source, target + (begin - offset), count);
    }
  }
}

void JournaledFile::write(Index offset, const void* data, Index bytes, bool is_metadata) {
  if (bytes == 0) return;
  if (is_writable_ && !is_metadata && (bytes > max_held_write || length_of(held_) > max_held_bytes)) {
    return file_.write(redirect(offset, bytes), data, bytes);
  }
  forget(offset, bytes);
  pending_[offset] = {bytes, hold({static_cast<const char*>(data), static_cast<std::size_t>(bytes)}), true};
  size_ = std::max(size_, offset + bytes);
}

Index JournaledFile::redirect(Index offset, Index bytes) {
  has_touched_disk_ = true;
  forget(offset, bytes);
  size_ = std::max(size_, offset + bytes);
  if (offset >= committed_size_ && offset + bytes <= log_start_.value_or(size_)) return offset;
  // The gap is for headers that the transaction may still add. If it adds more, the log moves.
  if (!log_start_) log_start_ = std::max({size_, committed_size_, file_.size()}) + max_held_write;
  pending_[offset] = {bytes, log_bytes_, false};
  return *log_start_ + std::exchange(log_bytes_, log_bytes_ + bytes);
}

Index JournaledFile::hold(std::string_view bytes) {
  held_ += bytes;
  return length_of(held_) - length_of(bytes);
}

void JournaledFile::forget(Index offset, Index bytes) {
  const Index end = offset + bytes;
  for (auto at = first_after(pending_, offset); at != pending_.end() && at->first < end;) {
    const auto [start, extent] = *at;
    at = pending_.erase(at);
    if (start < offset) pending_[start] = {offset - start, extent.source, extent.is_held};
    if (const Index rest = start + extent.bytes - end; rest > 0) {
      pending_[end] = {rest, extent.source + extent.bytes - rest, extent.is_held};
    }
  }
}

/// HDF5 writes much again that it has not changed.
void JournaledFile::forget_unchanged() {
  for (auto at = pending_.begin(); at != pending_.end() && at->first < committed_size_;) {
    const auto& [offset, extent] = *at;
    const bool is_same =
        extent.is_held && file_.read(offset, extent.bytes) ==
                              as_bytes(held_.data() + extent.source, static_cast<std::size_t>(extent.bytes));
    at = is_same ? pending_.erase(at) : std::next(at);
  }
}

void JournaledFile::commit(Index signature) {
  forget(size_, std::numeric_limits<Index>::max() - size_);  // HDF5 may have freed what it has just written
  forget_unchanged();
  if (pending_.empty() && !has_touched_disk_ && size_ == committed_size_) return end_transaction();
  const bool has_unchecked_bytes = std::exchange(has_touched_disk_, true);
  if (!log_start_) log_start_ = std::max(size_, committed_size_);
  if (*log_start_ < size_) move_log(std::max(size_, *log_start_ + log_bytes_));
  // What is new takes its room now, while a full disk does no harm.
  for (auto at = first_after(pending_, committed_size_); at != pending_.end(); ++at) {
    const auto& [offset, extent] = *at;
    const Index old = std::max<Index>(committed_size_ - offset, 0);
    if (extent.is_held) file_.write(offset + old, held_.data() + extent.source + old, extent.bytes - old);
  }
  if (has_unchecked_bytes) sync();
  write_log(signature);
  apply_log();
}

void JournaledFile::move_log(Index start) {
  copy(*log_start_, start, log_bytes_);
  log_start_ = start;
}

void JournaledFile::write_log(Index signature) {
  std::string kept(spoiled_signature.size(), '\0');
  read(signature, kept.data(), length_of(kept));
  forget(signature, length_of(kept));

  const Index start = *log_start_ + log_bytes_;
  std::vector<Record> records{{signature, length_of(kept), start + hold(spoiled_signature)}};
  for (const auto& [offset, extent] : pending_) {
    records.push_back({offset, extent.bytes, extent.source + (extent.is_held ? start : *log_start_)});
  }
  records.push_back({signature, length_of(kept), start + hold(kept)});
  hold(as_bytes(records.data(), records.size()));
  const LogTrailer trailer{log_magic, start + length_of(held_), size_, start, static_cast<Index>(records.size()), 0};
  hold(as_bytes(&trailer).substr(0, offsetof(LogTrailer, hash)));
  const std::uint64_t hash = Fnv().add(held_).hash();
  hold(as_bytes(&hash));

  file_.write(start, held_);
  if (file_.size() > start + length_of(held_)) file_.resize(start + length_of(held_));
  sync();
  committed_ = std::move(records);
}

void JournaledFile::read_log() {
  LogTrailer trailer{};
  const Index position = size_ - Index{sizeof trailer};
  if (position < 0) return;
  file_.read(position, &trailer, sizeof trailer);
  if (trailer.magic != log_magic || trailer.position != position || trailer.file_size < 0 ||
      trailer.checked_from < trailer.file_size || trailer.checked_from > position || trailer.records < 0 ||
      trailer.records > (position - trailer.checked_from) / Index{sizeof(Record)}) {
    return;
  }
  const Index checked = position - trailer.checked_from + Index{offsetof(LogTrailer, hash)};
  if (Fnv().add(file_.read(trailer.checked_from, checked)).hash() != trailer.hash) return;
  std::vector<Record> records(static_cast<std::size_t>(trailer.records));
  const Index bytes = trailer.records * Index{sizeof(Record)};
  file_.read(position - bytes, records.data(), bytes);
  for (const Record& record : records) {
    const bool is_inside = record.bytes >= 0 && record.offset >= 0 &&
                           record.offset <= trailer.checked_from - record.bytes && record.source >= trailer.file_size &&
                           record.source <= position - record.bytes;
    if (!is_inside) return;
  }
  committed_ = std::move(records);
  size_ = trailer.file_size;
}

/// It may be cut short and begun again any number of times, since it leaves the log as it is.
void JournaledFile::apply_log() {
  for (const Record& record : committed_) copy(record.source, record.offset, record.bytes);
  sync();
  file_.resize(size_);
  committed_size_ = size_;
  const bool was_all_checked = !held_.empty() && log_bytes_ == 0;
  end_transaction();
  // If the log came back after a crash of the machine, the next transaction might have written over its unchecked part.
  if (!was_all_checked) sync();
}

void JournaledFile::roll_back() {
  if (!committed_.empty()) return apply_log();
  if (has_touched_disk_) file_.resize(committed_size_);
  end_transaction();
}

void JournaledFile::end_transaction() {
  size_ = committed_size_;
  pending_.clear();
  held_.clear();
  committed_.clear();
  log_start_.reset();
  log_bytes_ = 0;
  has_touched_disk_ = false;
}

void JournaledFile::copy(Index from, Index to, Index bytes) const {
  constexpr Index step = Index{1} << 20;
  std::vector<char> buffer(static_cast<std::size_t>(std::min(step, bytes)));
  for (Index done = 0; done < bytes; done += step) {
    const Index count = std::min(step, bytes - done);
    if (file_.read(from + done, buffer.data(), count) < count) fail_on_file("read the log of", file_.shown(), EIO);
    file_.write(to + done, buffer.data(), count);
  }
}

void JournaledFile::sync() const {
  if (is_durable_) file_.sync();
}

}  // namespace kshard::detail
