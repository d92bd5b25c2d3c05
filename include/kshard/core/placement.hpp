#pragma once

#include <kshard/core/index.hpp>

#include <mpi.h>

#include <string>
#include <vector>

namespace kshard {

/// Where a rank runs, and with what.
struct Placement {
  std::string host;       ///< MPI's name for the node.
  int node = 0;           ///< The lowest rank that shares memory with this one.
  int ranks_on_node = 1;  ///< Those that share memory with this one, itself included.

  /// Its even share of the host memory that is free, on the node and under a limit such as a Slurm job's, in bytes.
  /// It is at most what `ulimit -v` and `ulimit -d` leave.
  Index free_memory = 0;

  std::vector<int> cores;    ///< Those that it may run on.
  int threads = 1;           ///< Of Kokkos, on the host.
  int blas_threads = 0;      ///< Of OpenBLAS, MKL or BLIS; 0 for any other.
  int threads_on_cores = 1;  ///< Of all the ranks that may run on its cores, itself included.

  int gpu = -1;          ///< CUDA's or HIP's number for it in this process, or -1.
  std::string gpu_name;  ///< The model, or "" without a GPU.
  int ranks_on_gpu = 0;  ///< Those that use its GPU, itself included; 0 without one.
};

/// Its members, by name.
/// @param placement What to describe.
std::string to_string(const Placement& placement);

/// This rank's, whoever started Kokkos. Collective. Throws `invalid_state` unless MPI and Kokkos are running.
/// @param comm The ranks that are counted as sharing its node, cores and GPU.
Placement placement(MPI_Comm comm);

}  // namespace kshard
