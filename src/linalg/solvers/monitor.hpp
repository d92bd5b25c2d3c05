#pragma once

#include "array/callback.hpp"
#include "comm/mesh_state.hpp"

#include <functional>

namespace kshard::detail {

/// A user's monitor, which only some ranks may have. Where none has, it costs no message. Both members are collective.
class GuardedMonitor {
 public:
  GuardedMonitor(const Mesh& mesh, const CallbackGuard& guard, const std::function<void(Index, double)>& monitor)
      : guard_(guard), monitor_(monitor), is_anywhere_(!network_of(mesh).all().all(!monitor)) {}

  void operator()(Index iterations, double residual) const {
    if (!is_anywhere_) return;
    guard_.run([&] {
      if (monitor_) monitor_(iterations, residual);
    });
  }

 private:
  const CallbackGuard& guard_;
  const std::function<void(Index, double)>& monitor_;
  bool is_anywhere_;
};

}  // namespace kshard::detail
