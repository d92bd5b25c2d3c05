#include "core/late_work.hpp"
#include "core/pools.hpp"

#include <algorithm>

namespace kshard::detail {
namespace {

bool is_idle(const Memory& block) { return block.owner().use_count() == 1; }

}  // namespace

Memory ArrayPool::take(Index bytes, const std::string& label) {
  const auto found = std::find_if(idle_.begin(), idle_.end(), [&](const Memory& block) {
    return block.bytes() >= bytes && block.bytes() - bytes <= bytes / 8;
  });
  const bool is_kept = found != idle_.end();
  Memory memory = is_kept ? std::move(*found) : Memory(Space::device, bytes, label);
  if (is_kept) {
    idle_.erase(found);
    mark(memory, false);
  }
  memory.pooled_bytes_ = std::exchange(memory.bytes_, bytes);
  memory.pool_ = weak_from_this();
  return memory;
}

void ArrayPool::keep(Memory block) {
  constexpr std::size_t max_blocks = 64;
  Index room = queue_.tuning().array_pool_bytes;
  if (block.bytes() > room) return;
  mark(block, true);
  idle_.push_front(std::move(block));
  if (idle_.size() > max_blocks) idle_.pop_back();
  const auto first_too_many =
      std::find_if(idle_.begin(), idle_.end(), [&](const Memory& kept) { return (room -= kept.bytes()) < 0; });
  idle_.erase(first_too_many, idle_.end());
}

void ArrayPool::mark(const Memory& block, bool is_idle) {
  if (KSHARD_PROTECT_MEMORY != 0) submit(queue_, [data = block.data(), is_idle] { set_idle(data, is_idle); });
}

Memory WorkspacePool::borrow(Space space, Index bytes, Index spare_bytes) {
  if (bytes == 0) return {};
  if (const Memory* const block = find_idle(bytes)) return {block->data(), bytes, block->owner()};
  const auto outgrown = std::find_if(blocks_.rbegin(), blocks_.rend(), is_idle);
  if (outgrown != blocks_.rend()) blocks_.erase(std::next(outgrown).base());
  if (spare_bytes > 0 && !has_headroom(space, bytes + spare_bytes)) spare_bytes = 0;
  const Memory fresh = workspace(space, bytes + spare_bytes);  // which may empty the pool
  const auto place =
      std::find_if(blocks_.begin(), blocks_.end(), [&](const Memory& block) { return block.bytes() > fresh.bytes(); });
  blocks_.insert(place, fresh);
  return {fresh.data(), bytes, fresh.owner()};
}

const Memory* WorkspacePool::find_idle(Index bytes) const {
  for (const Memory& block : blocks_) {
    if (block.bytes() >= bytes && is_idle(block)) return &block;
  }
  return nullptr;
}

void WorkspacePool::release_idle() {
  blocks_.erase(std::remove_if(blocks_.begin(), blocks_.end(), is_idle), blocks_.end());
}

}  // namespace kshard::detail
