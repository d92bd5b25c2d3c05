#pragma once

#include <kshard/core/detail/noncopyable.hpp>

#include <string_view>

namespace kshard::detail {

/// Shows a public call to Kokkos Tools, as the region "kshard::" + `call`. It allocates nothing once warm.
class ProfilingRegion : NonCopyable {
 public:
  explicit ProfilingRegion(std::string_view call);
  ~ProfilingRegion();

 private:
  bool is_pushed_;
};

}  // namespace kshard::detail
