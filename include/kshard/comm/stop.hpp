#pragma once

#include <kshard/comm/mesh.hpp>

#include <csignal>
#include <memory>
#include <vector>

namespace kshard {

/// Turns signals into a request to stop that all ranks see at the same step, so that a time loop can save its state
/// and leave. kshard handles no signal unless one of these exists.
class StopRequest {
 public:
  /// Begins to catch the signals. Not collective. Throws if one cannot be caught.
  /// @param mesh The ranks that are to stop together.
  /// @param signals Their numbers. Without any, only `make` asks for a stop.
  explicit StopRequest(Mesh mesh, const std::vector<int>& signals = {SIGUSR1, SIGTERM});
  StopRequest(const StopRequest&) = delete;
  StopRequest& operator=(const StopRequest&) = delete;

  /// Gives each signal its earlier effect back, and passes on one that `poll` has not reported. Launchers repeat a
  /// signal, so one that has already come waits until three seconds after this before it kills.
  ~StopRequest();

  /// Asks for a stop as a signal would. Not collective.
  void make();

  /// Whether any rank has had a signal or called `make`. Collective: one small all-reduce, until it is true.
  bool poll();

 private:
  struct State;
  std::unique_ptr<State> state_;
};

/// "StopRequest".
inline std::string to_string(const StopRequest& /*request*/) { return "StopRequest"; }

}  // namespace kshard
