#pragma once

#include <string_view>

namespace kshard::detail {

/// Shows a public call to Kokkos Tools, as the region "kshard::" + `call`. It allocates nothing once warm.
class ProfilingRegion {
 public:
  explicit ProfilingRegion(std::string_view call);
  ProfilingRegion(const ProfilingRegion&) = delete;
  ProfilingRegion& operator=(const ProfilingRegion&) = delete;
  ~ProfilingRegion();

 private:
  bool is_pushed_;
};

}  // namespace kshard::detail
