#pragma once

#include "comm/process_group.hpp"
#include "comm/waiting.hpp"

#include <map>

namespace kshard::detail {

/// `combine(earlier, later)` leaves its result in `later`. The operands need not be aligned.
using Combine = FunctionRef<void(const void*, void*)>;

/// An all-reduce that carries the hash of the ranks' calls in front of its value.
///
/// For all small values it is one and the same operation of MPI, on a communicator that has no other. Ranks that make
/// different calls therefore still match in it, and all throw the same `Error`. They are then in step again, unless
/// messages have gone out since they parted, which stops the group.
///
/// Each size of larger value gets a communicator too, since two sizes on one would be an error in MPI.
class CheckedReduce : NonCopyable {
 public:
  /// Collective over `parent`, which must outlive this. `id` tells it from those of the group's other meshes.
  CheckedReduce(std::shared_ptr<ProcessGroup> group, MPI_Comm parent, Index id);
  ~CheckedReduce();

  ProcessGroup& group() const { return *group_; }
  Index id() const { return id_; }

  /// Combines one value of `bytes` from each rank, in order of rank. Says whether a deferred check has failed on any.
  bool run(void* value, Index bytes, Combine combine);

  /// Throws unless the ranks have made the same calls. Aborts the job if some do not come in time.
  void compare_calls(double seconds = no_time_limit);

 private:
  bool run_once(MPI_Comm comm, void* value, Index bytes, Combine combine, double seconds);
  [[noreturn]] void report_mismatch();

  std::shared_ptr<ProcessGroup> group_;
  MPI_Comm parent_;
  Index id_;
  MPI_Comm for_small_;
  std::map<Index, MPI_Comm> for_large_;  // by size
};

}  // namespace kshard::detail
