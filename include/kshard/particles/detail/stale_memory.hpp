#pragma once

#include <kshard/core/detail/queue.hpp>

#include <string>
#include <string_view>
#include <vector>

namespace kshard::detail {
class DeferredChecks;
}

namespace kshard::detail::swarm {

/// Memory that fields have left while plain Views still held it. A write there would be lost, so each block has a
/// checksum until its last View is gone.
class StaleMemory {
 public:
  /// Does nothing unless something but `memory` holds the block.
  void watch(Queue& queue, const std::string& field, const Memory& memory);

  /// Throws if a block of this field, or by default of any, has changed. Not collective.
  void expect_unchanged(Queue& queue, std::string_view field);

  /// Leaves the same check of all fields to kernels, and does not wait.
  void check_later(Queue& queue, DeferredChecks& checks, std::string_view call);

 private:
  struct Block {
    std::string field;
    Memory memory;
    Memory checksum;  // pinned
  };

  /// Checks the blocks of a field, or of all, and then drops those that no View holds.
  void check_blocks(std::string_view field, FunctionRef<void(const Block&)> check);

  std::vector<Block> blocks_;
};

}  // namespace kshard::detail::swarm
