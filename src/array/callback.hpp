#pragma once

#include "comm/communicator.hpp"

#include <kshard/comm/mesh.hpp>

namespace kshard::detail {

/// Runs a user's function on each rank, so that every rank throws or the job ends if it throws on any.
///
/// The function may make collective calls, in which the other ranks would wait for one that has thrown. So the ranks
/// synchronise afterwards on a communicator of their own, and one that has thrown ends the job unless the others come
/// in time. The end of the function counts as a call, so a collective call that only some ranks make in it is found.
class CallbackGuard {
 public:
  /// What leaves where the function has thrown on every rank. Where it has on some, it is always an `Error`.
  enum class IfAllThrow { error, rethrow };

  /// Collective, as are the others.
  CallbackGuard(const Mesh& mesh, std::string call, IfAllThrow if_all_throw = IfAllThrow::error);

  void run(FunctionRef<void()> f) const;

  /// Also returns the sum of the ranks' results, from the same all-reduce.
  double run_and_sum(FunctionRef<double()> f) const;

  /// For a result that the ranks must agree on. `what` names it in the error.
  double run_for_shared_value(std::string_view what, FunctionRef<double()> f) const;

 private:
  Mesh mesh_;
  std::string call_;
  IfAllThrow if_all_throw_;
  Communicator communicator_;
};

}  // namespace kshard::detail
