#include <kshard/core/compat.hpp>
#include <kshard/core/detail/profiling.hpp>

namespace kshard::detail {

ProfilingRegion::ProfilingRegion(std::string_view call) : is_pushed_(Kokkos::Tools::profileLibraryLoaded()) {
  static auto& name = *new std::string(64, ' ');  // never destroyed: a static's destructor may call kshard
  if (is_pushed_) Kokkos::Profiling::pushRegion(name.assign("kshard::").append(call));
}

ProfilingRegion::~ProfilingRegion() {
  if (is_pushed_) Kokkos::Profiling::popRegion();
}

}  // namespace kshard::detail
