#pragma once

#include "comm/process_group.hpp"
#include "comm/waiting.hpp"

namespace kshard::detail {

/// `combine(earlier, later)` leaves its result in `later`. The operands need not be aligned.
using Combine = FunctionRef<void(const void*, void*)>;

/// An all-reduce that carries the hash of the ranks' calls in front of its value.
///
/// For all small values it is one and the same operation of MPI, on a communicator that has no other. Ranks that make
/// different calls therefore still meet in it, and all throw the same `Error`. They are then in step again, unless
/// messages have gone out since they parted, which stops the group.
class CheckedReduce {
 public:
  /// The two communicators have the same ranks. `id` tells them from those of the group's other meshes.
  CheckedReduce(ProcessGroup& group, MPI_Comm for_small, MPI_Comm for_large, Index id)
      : group_(group), for_small_(for_small), for_large_(for_large), id_(id) {}

  /// Combines one value of `bytes` from each rank, in order of rank.
  void run(void* value, Index bytes, Combine combine);

  /// Throws unless the ranks have made the same calls. Aborts the job if some do not come in time.
  void compare_calls(double seconds = no_time_limit);

 private:
  void run_once(void* value, Index bytes, Combine combine, double seconds);
  [[noreturn]] void report_mismatch();

  ProcessGroup& group_;
  MPI_Comm for_small_;
  MPI_Comm for_large_;
  Index id_;
  std::array<Index, 16> large_sizes_{};  // the latest that all ranks have used
};

}  // namespace kshard::detail
