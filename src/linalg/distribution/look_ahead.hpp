#pragma once

#include "comm/mesh_state.hpp"
#include "linalg/local/submatrix.hpp"

#include <deque>

namespace kshard::detail {

/// A plan with all that it needs to run. Its ranks are those of `mesh`.
struct Shipment {
  Mesh mesh;
  Plan plan;
  ElementType type;
  Memory source;
  Memory target;
  bool adds = false;

  /// These carry every element back to where it came from, and store or add it there.
  Shipment reversed() const { return {mesh, plan.reversed(), type, target, source}; }
  Shipment adding_back() const { return {mesh, plan.reversed(), type, target, source, true}; }
};

/// Carries out a shipment in bounded workspace. Every rank must call, but one without a part in it does not wait.
void deliver(const Shipment& shipment);

/// Lets panels travel while the rank computes.
class LookAheadQueue {
 public:
  using Request = std::shared_ptr<Exchange>;

  /// Packs and posts all that a few panels of workspace allow. Every rank must call. The source must not change until
  /// `finish`.
  Request post(const Shipment& shipment);

  /// Waits for what this rank receives, and not for what it sends, so that a slow peer holds up nobody.
  static void await(const Request& request);

  /// Moves messages on, and says whether any is still under way.
  bool progress();

  /// Calls `work` with spans that make up `all`. While something travels they are short, because MPI moves large
  /// messages only when it is called.
  void overlap(Span all, FunctionRef<void(Span)> work);

  void finish();

 private:
  std::deque<Request> posted_;
};

}  // namespace kshard::detail
