// What becomes of a field's Views when its memory changes: `FieldView`s follow it, and plain ones are watched.

#include "comm/deferred_checks.hpp"
#include "core/fail.hpp"

#include <kshard/array/reducers.hpp>
#include <kshard/core/detail/fold.hpp>
#include <kshard/particles/detail/field_link.hpp>
#include <kshard/particles/detail/stale_memory.hpp>

#include <mutex>

namespace kshard::detail::swarm {
namespace {

/// The user's threads may copy Views.
std::mutex& list_mutex() {
  static auto& mutex = *new std::mutex;  // a static View may die at any time
  return mutex;
}

/// Mixes each word with its place, so that no pattern of changes cancels in the sum.
struct HashOfWord {
  const unsigned char* bytes;
  Index size;

  KOKKOS_FUNCTION std::uint64_t operator()(Index word) const {
    constexpr std::uint64_t odd = 0x9E3779B97F4A7C15;
    std::uint64_t hash = 0;
    if (8 * word + 8 <= size) {
      hash = reinterpret_cast<const std::uint64_t*>(bytes)[word];
    } else {
      for (Index at = 8 * word; at < size; ++at) hash = hash << 8U | bytes[at];
    }
    hash += static_cast<std::uint64_t>(word) * odd;
    for (int round = 0; round < 2; ++round) hash = (hash ^ hash >> 32U) * odd;
    return hash ^ hash >> 32U;
  }
};

void compare_later(Queue& queue, const std::uint64_t* now, std::uint64_t* before, int* has_changed) {
  const auto compare = KOKKOS_LAMBDA(Index /*only*/) {
    if (*now != *before) *has_changed = 1;
    *before = *now;
  };
  launch_each(queue, "kshard::particles::compare_checksums", 1, compare);
}

/// In pinned memory, once the queue has come so far.
Memory checksum_of(Queue& queue, const Memory& memory) {
  Memory checksum = queue.borrow(Space::pinned, sizeof(std::uint64_t));
  const HashOfWord hash{memory.as<unsigned char>(), memory.bytes()};
  fold_into(queue, "kshard::particles::checksum", Reducer{std::uint64_t{0}, Add()},
            BoxLoop<1, HashOfWord>({{0}, {ceil_div(memory.bytes(), 8)}}, hash), checksum.as<std::uint64_t>());
  return checksum;
}

bool is_shared(const Memory& memory) { return memory.bytes() > 0 && memory.owner().use_count() > 1; }

std::string lost_write(const std::string& field) {
  return fmt::format(
      "a write to the field '{}' was lost: it went to a View from before migrate, resize or remove_field. Take "
      "that View anew, or hold the field by auto or as a particles::FieldView, which follows the set",
      field);
}

}  // namespace

int FieldLink::count_views() const {
  const std::scoped_lock lock(list_mutex());
  int count = 0;
  for (const FieldLink* link = next_; link != nullptr && link != this; link = link->next_) ++count;
  return count;
}

void FieldLink::update_views(const Memory& memory, const Dims& extents) const {
  const std::scoped_lock lock(list_mutex());
  for (FieldLink* link = next_; link != nullptr && link != this; link = link->next_) {
    link->update_(*link, memory, extents);
  }
}

void FieldLink::insert_after(const FieldLink& other, Update update) {
  const std::scoped_lock lock(list_mutex());
  if (!other.is_listed_) {
    other.previous_ = other.next_ = const_cast<FieldLink*>(&other);
    other.is_listed_ = true;
  }
  next_ = other.next_;
  previous_ = next_->previous_;
  previous_->next_ = next_->previous_ = this;
  is_listed_ = true;
  update_ = update;
}

void FieldLink::remove_from_list() {
  const std::scoped_lock lock(list_mutex());
  previous_->next_ = next_;
  next_->previous_ = previous_;
  previous_ = next_ = nullptr;
  is_listed_ = false;
  update_ = nullptr;
}

void StaleMemory::watch(Queue& queue, const std::string& field, const Memory& memory) {
  if (is_shared(memory)) blocks_.push_back({field, memory, checksum_of(queue, memory)});
}

void StaleMemory::check_blocks(std::string_view field, FunctionRef<void(const Block&)> check) {
  for (auto block = blocks_.begin(); block != blocks_.end();) {
    const bool is_wanted = field.empty() || block->field == field;
    if (is_wanted) check(*block);
    block = is_wanted && !is_shared(block->memory) ? blocks_.erase(block) : block + 1;
  }
}

void StaleMemory::expect_unchanged(Queue& queue, std::string_view field) {
  check_blocks(field, [&](const Block& block) {
    const Memory checksum = checksum_of(queue, block.memory);
    queue.synchronize(WaitFor::other);
    const std::uint64_t now = *checksum.as<std::uint64_t>();
    if (std::exchange(*block.checksum.as<std::uint64_t>(), now) == now) return;
    throw Error(lost_write(block.field), ErrorCode::invalid_state);
  });
}

void StaleMemory::check_later(Queue& queue, DeferredChecks& checks, std::string_view call) {
  check_blocks({}, [&](const Block& block) {
    const Memory checksum = checksum_of(queue, block.memory);
    compare_later(queue, checksum.as<std::uint64_t>(), block.checksum.as<std::uint64_t>(),
                  checks.flag(queue, call, lost_write(block.field), ErrorCode::invalid_state));
  });
}

}  // namespace kshard::detail::swarm
