#include "core/fail.hpp"
#include "io/seal.hpp"
#include "platform/fnv.hpp"

#include <algorithm>

namespace kshard::detail {
namespace {

constexpr std::uint64_t seal_magic = 0x314C4145'53445253;  // "SRDSEAL1"

/// It follows the ranges that are left out. The mark comes twice, so that damage that reaches one does not pass for a
/// file without a seal.
struct SealTrailer {
  std::uint64_t magic;
  Index ranges;
  std::uint64_t hash;
  std::uint64_t last_magic;
};

std::uint64_t hash_without(const Descriptor& file, std::vector<ByteRange> left_out, Index end) {
  constexpr Index step = Index{1} << 20;
  left_out.push_back({end, 0});
  Fnv fnv;
  Index at = 0;
  for (const ByteRange& range : left_out) {
    for (; at < range.offset; at += step) fnv.add(file.read(at, std::min(step, range.offset - at)));
    at = range.offset + range.bytes;
  }
  return fnv.hash();
}

bool is_intact(const Descriptor& file, const SealTrailer& trailer, Index end) {
  constexpr Index max_ranges = Index{1} << 24;
  if (trailer.ranges < 0 || trailer.ranges > std::min(max_ranges, end / Index{sizeof(ByteRange)})) return false;
  std::vector<ByteRange> left_out(static_cast<std::size_t>(trailer.ranges));
  const Index bytes = trailer.ranges * Index{sizeof(ByteRange)};
  file.read(end - bytes, left_out.data(), bytes);
  Index at = 0;
  for (const ByteRange& range : left_out) {
    if (range.offset < at || range.bytes < 0 || range.bytes > end - range.offset) return false;
    at = range.offset + range.bytes;
  }
  return hash_without(file, left_out, end) == trailer.hash;
}

}  // namespace

void append_seal(const Descriptor& file, std::vector<ByteRange> left_out) {
  std::sort(left_out.begin(), left_out.end(), [](const auto& a, const auto& b) { return a.offset < b.offset; });
  file.write(file.size(), as_bytes(left_out.data(), left_out.size()));
  const Index end = file.size();
  const SealTrailer trailer{seal_magic, static_cast<Index>(left_out.size()), hash_without(file, left_out, end),
                            seal_magic};
  file.write(end, as_bytes(&trailer));
}

bool verify_seal(const Descriptor& file) {
  SealTrailer trailer{};
  const Index end = file.size() - Index{sizeof trailer};
  if (end >= 0) file.read(end, &trailer, sizeof trailer);
  if (trailer.magic != seal_magic && trailer.last_magic != seal_magic) return false;
  if (is_intact(file, trailer, end)) return true;
  fail(ErrorCode::damaged_file, "'{}' is damaged: its headers or compressed arrays differ from their checksum",
       file.shown());
}

}  // namespace kshard::detail
