#pragma once

#include <kshard/core/compat.hpp>
#include <kshard/layout/grid.hpp>

#include <optional>
#include <string>

namespace kshard {

/// How the bytes of arrays pass between ranks.
enum class Transport {
  fastest,        ///< `shared_memory` on CPUs; on GPUs `gpu_aware` where MPI confirms it, and otherwise `staged`.
  mpi,            ///< MPI on host memory. Not on GPUs.
  shared_memory,  ///< A small ring between the ranks of a node, and MPI between nodes. Not on GPUs.
  staged,         ///< Kernels pack on the device, and MPI sends a copy in pinned host memory.
  gpu_aware       ///< MPI on device memory.
};

/// The enumerator's name, as KSHARD_TRANSPORT takes it.
/// @param transport Any of them.
std::string to_string(Transport transport);

/// A field left at its default is taken from the environment variable named beside it, if that is set.
struct MeshOptions {
  Transport transport = Transport::fastest;  ///< KSHARD_TRANSPORT
  Index message_bytes = automatic;           ///< KSHARD_MESSAGE_BYTES: the largest message, from 16 to 2^30.

  /// The instance on which all work on the arrays of the mesh is queued, in order. Without one it is Kokkos's default.
  std::optional<ExecutionSpace> execution_space{};
};

/// Its members, by name.
/// @param options What to describe.
std::string to_string(const MeshOptions& options);

}  // namespace kshard
