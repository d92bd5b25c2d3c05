#include "core/fail.hpp"
#include "io/shared_span.hpp"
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

SharedSpan SharedSpan::to_write(const Store& store, Index offset, Index bytes, bool has_others) {
  SharedSpan span{store.location(), store.bytes().redirect(offset, bytes), min_shared_bytes, true};
  if (!has_others) return span;
  const Descriptor& file = store.bytes().descriptor();
  std::random_device random;
  const std::uint32_t token[min_shared_bytes / 4] = {random(), random(), random(), random()};
  file.write(span.offset, token, sizeof token);
  file.sync();  // NFS shows other hosts nothing sooner
  span.fingerprint = fingerprint_of(file, span);
  return span;
}

SharedSpan SharedSpan::to_read(const Store& store, Index offset, Index bytes) {
  if (store.bytes().has_pending_writes()) return {};
  const Descriptor& file = store.bytes().descriptor();
  if (store.is_writable()) file.sync();
  SharedSpan span{store.location(), offset, bytes, false};
  span.fingerprint = fingerprint_of(file, span);
  return span;
}

Descriptor SharedSpan::open(const std::string& shown) const {
  return in_call("parallel mode needs a folder that all hosts share", [&] {
    Descriptor file(location, is_written ? O_RDWR : O_RDONLY, shown);
    if (fingerprint_of(file, *this) != fingerprint) fail("this host has another file than rank 0's at '{}'", shown);
    if (is_written) drop_from_cache(file, min_shared_bytes);
    return file;
  });
}

void SharedSpan::drop_from_cache(const Descriptor& file, Index bytes) const {
  constexpr Index page = Index{64} << 10;
  posix_fadvise(file.number(), offset / page * page, bytes + 2 * page, POSIX_FADV_DONTNEED);
}

}  // namespace kshard::detail
