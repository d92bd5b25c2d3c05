// The texts that `<<` writes.

#include "layout/record.hpp"

#include <kshard/layout/cost.hpp>
#include <kshard/layout/grid.hpp>
#include <kshard/layout/partition.hpp>
#include <kshard/layout/range.hpp>
#include <kshard/layout/spec.hpp>

namespace kshard {

std::string to_string(const SpecEntry& entry) { return to_string(PartitionSpec(entry)); }

std::string to_string(const MeshAxis& axis) { return fmt::format("{}={}", axis.name, axis.size); }

std::string to_string(const Partition& partition) {
  return fmt::format("P({}) on {}", to_string(partition.spec()), to_string(partition.grid()));
}

std::string to_string(const Range& range) {
  const auto bound = [](const std::optional<Index>& index) { return index ? std::to_string(*index) : ""; };
  return bound(range.begin) + ':' + bound(range.end) + (range.step == 1 ? "" : ':' + std::to_string(range.step));
}

std::string to_string(const Cost& cost) {
  return detail::record("Cost", {"bytes_out", "bytes_in", "bytes_local", "peers_out", "peers_in", "workspace_bytes"},
                        cost.bytes_out, cost.bytes_in, cost.bytes_local, cost.peers_out, cost.peers_in,
                        cost.workspace_bytes);
}

}  // namespace kshard
