#include "io/aggregators.hpp"
#include "platform/fnv.hpp"

#include <fcntl.h>

#include <random>

namespace kshard::detail {
namespace {

/// A hash of some samples. A file that is only read cannot be marked, so its size and age count too.
std::uint64_t fingerprint_of(const Descriptor& file, const SharedSpan& span) {
  constexpr Index samples = 16;
  constexpr Index sample_bytes = 1024;
  Fnv fnv;
  for (Index at = 0; at < span.sampled_bytes; at += std::max(sample_bytes, span.sampled_bytes / samples)) {
    fnv.add(file.read(span.offset + at, std::min(sample_bytes, span.sampled_bytes - at)));
  }
  if (span.is_written) return fnv.hash();
  const struct stat status = file.status();
  return fnv.add(as_bytes(&status.st_size)).add(as_bytes(&status.st_mtim)).hash();
}

}  // namespace

std::vector<int> choose_aggregators(const Network& network, int wanted, Index limit, int root) {
  const Communicator& all = network.all();
  const Communicator& node = network.node();
  const Index is_first = node.rank() == 0 ? 1 : 0;
  Index nodes = is_first;
  all.sum(&nodes, 1);
  const Index count = std::min({limit, wanted == automatic ? nodes : wanted, nodes * all.largest(node.size())});
  if (count <= 1) return {root};

  auto node_number = static_cast<int>(all.exclusive_sum(is_first));
  node.broadcast(&node_number, sizeof node_number, 0);
  const Cuts places = Cuts::even(count, static_cast<int>(nodes));
  const Index first = places.begin(node_number);
  const Index here = std::min<Index>(places.end(node_number) - first, node.size());

  std::vector<Index> ranks(static_cast<std::size_t>(count), -1);
  for (Index i = 0; i < here; ++i) {
    if (i * node.size() / here == node.rank()) ranks[static_cast<std::size_t>(first + i)] = all.rank();
  }
  all.largest(ranks.data(), count);
  return {ranks.begin(), std::remove(ranks.begin(), ranks.end(), -1)};
}

SharedSpan SharedSpan::to_write(const SerialFile& file, Index offset, Index bytes, bool has_others) {
  SharedSpan span{file.location(), file.bytes().redirect(offset, bytes), min_bytes, true};
  if (!has_others) return span;
  const Descriptor& raw = file.bytes().descriptor();
  std::random_device random;
  const std::uint32_t token[min_bytes / 4] = {random(), random(), random(), random()};
  raw.write(span.offset, token, sizeof token);
  raw.sync();  // NFS shows other hosts nothing sooner
  span.fingerprint = fingerprint_of(raw, span);
  return span;
}

SharedSpan SharedSpan::to_read(const SerialFile& file, Index offset, Index bytes) {
  if (file.bytes().has_pending_writes()) return {};
  if (file.is_writable()) file.bytes().descriptor().sync();
  SharedSpan span{file.location(), offset, bytes, false};
  span.fingerprint = fingerprint_of(file.bytes().descriptor(), span);
  return span;
}

Descriptor SharedSpan::open(const std::string& shown) const {
  return in_call("parallel mode needs a folder that all hosts share", [&] {
    Descriptor file(location, is_written ? O_RDWR : O_RDONLY, shown);
    if (fingerprint_of(file, *this) != fingerprint)
      fail(ErrorCode::file_access, "this host has another file than rank 0's at '{}'", shown);
    if (is_written) drop_from_cache(file, min_bytes);
    return file;
  });
}

void SharedSpan::drop_from_cache(const Descriptor& file, Index bytes) const {
  constexpr Index page = Index{64} << 10;
  posix_fadvise(file.number(), offset / page * page, bytes + 2 * page, POSIX_FADV_DONTNEED);
}

}  // namespace kshard::detail
