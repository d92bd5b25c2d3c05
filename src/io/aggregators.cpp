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

Aggregators Aggregators::evenly_spaced(int count, int ranks) {
  Aggregators aggregators{std::vector<int>()};
  aggregators.spaced_ = Cuts::even(ranks, count);
  return aggregators;
}

int Aggregators::rank_of(int number) const {
  return spaced_ ? static_cast<int>(spaced_->begin(number)) : listed_[static_cast<std::size_t>(number)];
}

std::optional<int> Aggregators::number_of(int rank) const {
  const int number = spaced_ ? spaced_->owner(rank)
                             : static_cast<int>(std::find(listed_.begin(), listed_.end(), rank) - listed_.begin());
  return number < count() && rank_of(number) == rank ? std::optional(number) : std::nullopt;
}

Aggregators choose_aggregators(const Network& network, int wanted, Index limit, int root) {
  const Communicator& all = network.all();
  const Communicator& node = network.node();
  const Index is_first = node.rank() == 0 ? 1 : 0;
  Index nodes = is_first;
  all.sum(&nodes, 1);
  const Index count = std::min({limit, wanted == automatic ? nodes : wanted, nodes * all.largest(node.size())});
  if (count <= 1) return Aggregators(std::vector{root});

  // They suit the usual placement, in which the nodes have equal runs of ranks.
  Aggregators spaced = Aggregators::evenly_spaced(static_cast<int>(std::min<Index>(count, all.size())), all.size());
  Index on_node = spaced.number_of(all.rank()) ? 1 : 0;
  node.sum(&on_node, 1);
  Index extremes[] = {on_node, -on_node};
  all.largest(extremes, 2);
  if (extremes[0] + extremes[1] <= 1) return spaced;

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
  return Aggregators(std::vector<int>(ranks.begin(), std::remove(ranks.begin(), ranks.end(), -1)));
}

SharedSpan SharedSpan::to_write(const SerialFile& file, Index offset, bool has_others) {
  SharedSpan span{file.location(), offset, min_bytes, true};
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

Descriptor SharedSpan::open(const std::string& shown, bool has_other_hosts) const {
  return in_call("parallel mode needs a folder that all hosts share", [&] {
    // Unless its writes are synchronous, NFS sends whole pages, with stale copies of what other hosts write there.
    const bool writes_exactly =
        is_written && has_other_hosts && Descriptor(location, O_RDONLY, shown).file_system() == FileSystem::nfs;
    Descriptor file(location, (is_written ? O_RDWR : O_RDONLY) | (writes_exactly ? O_DSYNC : 0), shown);
    if (fingerprint_of(file, *this) != fingerprint)
      fail(ErrorCode::file_access, "this host has another file than rank 0's at '{}'", shown);
    if (is_written) drop_from_cache(file, offset, min_bytes);
    return file;
  });
}

void drop_from_cache(const Descriptor& file, Index offset, std::optional<Index> bytes) {
  constexpr Index page = Index{64} << 10;
  posix_fadvise(file.number(), offset / page * page, bytes ? *bytes + 2 * page : 0, POSIX_FADV_DONTNEED);
}

}  // namespace kshard::detail
