#pragma once

#include <kshard/core/detail/memory.hpp>

#include <string>
#include <string_view>
#include <vector>

namespace kshard::detail::swarm {

/// Memory that fields have left while plain Views still held it. A write there would be lost, so each block has a
/// checksum until its last View is gone.
class StaleMemory {
 public:
  /// Does nothing unless something but `memory` holds the block.
  void watch(const std::string& field, const Memory& memory);

  /// Throws if a block of this field, or by default of any, has changed. Not collective.
  void expect_unchanged(std::string_view field = {});

 private:
  struct Block {
    std::string field;
    Memory memory;
    std::uint64_t checksum;
  };

  std::vector<Block> blocks_;
};

}  // namespace kshard::detail::swarm
