#include "core/fail.hpp"
#include "core/pools.hpp"
#include "core/protection.hpp"
#include "platform/host_memory.hpp"
#include "platform/job.hpp"
#include "vendor/device.hpp"

#include <kshard/core/detail/memory.hpp>
#include <kshard/core/runtime.hpp>
#include <kshard/layout/cost.hpp>

#include <sys/mman.h>

#include <algorithm>
#include <functional>
#include <utility>

namespace kshard::detail {
namespace {

/// No machine has this much, and below it no sum of sizes overflows.
constexpr Index max_bytes = Index{1} << 56;

template <class KokkosSpace>
Memory allocate_in(Index bytes, const std::string& label) {
  const Kokkos::View<char*, KokkosSpace> view(Kokkos::view_alloc(Kokkos::WithoutInitializing, label),
                                              static_cast<std::size_t>(bytes));
  return {view.data(), bytes, owner_of(view)};
}

/// Huge pages make the first touch several times faster, and spare strided copies most of their TLB misses.
void ask_for_huge_pages([[maybe_unused]] const Memory& memory) {
#ifdef MADV_HUGEPAGE
  constexpr Index huge_page = Index{2} << 20;
  const Index skipped = wrap(-reinterpret_cast<std::intptr_t>(memory.data()), huge_page);
  const Index pages = (memory.bytes() - skipped) / huge_page;
  if (pages > 0) madvise(memory.data() + skipped, static_cast<std::size_t>(pages * huge_page), MADV_HUGEPAGE);
#endif
}

Memory allocate(Space space, Index bytes, const std::string& label) {
  if (on_gpu && space == Space::device) return allocate_in<MemorySpace>(bytes, label);
  if (on_gpu && space == Space::pinned) return allocate_in<PinnedSpace>(bytes, label);
  const bool is_device = space == Space::device;
  const Memory memory = allocate_in<Kokkos::HostSpace>(bytes + (is_device ? protection_margin() : 0), label);
  ask_for_huge_pages(memory);
  return {is_device ? protect(memory.data(), bytes) : memory.data(), bytes, memory.owner()};
}

Index own_headroom() {
  const Headroom room = read_headroom();
  return std::min({room.node, room.group, room.process});
}

}  // namespace

void expect_kokkos() {
  if (Kokkos::is_initialized()) return;
  fail(ErrorCode::invalid_state, "Kokkos is not running; use kshard::run, or call Kokkos::initialize first");
}

Memory::Memory(Space space, Index bytes, const std::string& label) {
  expect_kokkos();
  for (int attempt = 0; attempt < 2; ++attempt) {
    if (attempt > 0) release_unused_memory();
    if (bytes <= max_bytes && !failure_of([&] { *this = allocate(space, bytes, label); })) return;
    device::clear_last_error();
  }
  // Kokkos's text runs to many lines, and differs between versions.
  fail(ErrorCode::out_of_memory, "cannot allocate {} of {} memory", bytes_text(static_cast<double>(bytes)),
       on_gpu && space == Space::device ? "GPU" : "host");
}

Memory::~Memory() {
  if (!owner_.has_record()) return;
  if (Kokkos::is_initialized()) {
    if (pooled_bytes_ == 0 || owner_.use_count() > 1) return;
    if (const auto pool = pool_.lock()) pool->keep({data_, pooled_bytes_, owner_});
    return;
  }
  new (&owner_) Owner;
  static bool has_warned = false;
  if (!std::exchange(has_warned, true)) {
    std::fputs("kshard: warning: an array outlived Kokkos::finalize; let arrays die before Kokkos stops\n", stderr);
  }
}

bool Memory::overlaps(const Memory& other) const {
  const std::less<> before;
  return bytes_ > 0 && other.bytes_ > 0 && before(data_, other.data_ + other.bytes_) &&
         before(other.data_, data_ + bytes_);
}

bool has_headroom(Space space, Index bytes) {
  return bytes < min_bytes_to_check || (on_gpu && space != Space::host) || bytes <= own_headroom();
}

Memory workspace(Space space, Index bytes) {
  Memory memory;
  const auto cause = failure_of([&] {
    if (!has_headroom(space, bytes)) release_unused_memory();
    if (!has_headroom(space, bytes)) {
      fail("cannot allocate {} of host memory, where {} is left", bytes_text(static_cast<double>(bytes)),
           bytes_text(static_cast<double>(own_headroom())));
    }
    memory = Memory(space, bytes, "kshard::workspace");
  });
  if (cause)
    abort_job(fmt::format("no room for a call's workspace: {}; use more nodes or smaller arrays", cause->what()));
  return memory;
}

}  // namespace kshard::detail
