#pragma once

#include <kshard/core/index.hpp>

#include <filesystem>
#include <limits>

namespace kshard::detail {

/// Smaller requests are not worth reading the kernel's tables for.
inline constexpr Index min_bytes_to_check = Index{64} << 20;

/// How much more memory the process can touch. Linux grants allocations beyond that, and then kills the process.
struct Headroom {
  static constexpr Index unknown = std::numeric_limits<Index>::max();

  Index node = unknown;     ///< Shared by every process of the node.
  Index group = unknown;    ///< Under the tightest control group, such as a Slurm job's or a container's.
  Index group_id = 0;       ///< Equal for the processes of a node that share that group.
  Index process = unknown;  ///< Under its own limits on address space and data, those of `ulimit -v` and `ulimit -d`.
};

/// Reads it from `proc` and `sys` under `root`.
Headroom read_headroom(const std::filesystem::path& root = "/");

}  // namespace kshard::detail
