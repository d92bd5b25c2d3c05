#include "core/fail.hpp"

#include <kshard/array/reducers.hpp>
#include <kshard/core/detail/fold.hpp>
#include <kshard/particles/detail/stale_memory.hpp>

namespace kshard::detail::swarm {
namespace {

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

std::uint64_t checksum_of(const Memory& memory) {
  const HashOfWord hash{memory.as<unsigned char>(), memory.bytes()};
  return fold(unconverted_queue(), "kshard::particles::checksum", Reducer{std::uint64_t{0}, Add()},
              BoxLoop<1, HashOfWord>({{0}, {ceil_div(memory.bytes(), 8)}}, hash));
}

bool is_shared(const Memory& memory) { return memory.owner().use_count() > 1; }

}  // namespace

void StaleMemory::watch(const std::string& field, const Memory& memory) {
  if (is_shared(memory)) blocks_.push_back({field, memory, checksum_of(memory)});
}

void StaleMemory::expect_unchanged(std::string_view field) {
  for (auto block = blocks_.begin(); block != blocks_.end();) {
    if (!field.empty() && block->field != field) {
      ++block;
      continue;
    }
    const std::uint64_t checksum = checksum_of(block->memory);
    if (std::exchange(block->checksum, checksum) != checksum) {
      fail(
          "a write to the field '{}' was lost: it went to a View from before migrate, resize or remove_field. Take "
          "that View anew, or hold the field by auto or as a particles::FieldView, which follows the set",
          block->field);
    }
    block = is_shared(block->memory) ? block + 1 : blocks_.erase(block);
  }
}

}  // namespace kshard::detail::swarm
