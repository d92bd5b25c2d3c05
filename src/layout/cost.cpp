#include "core/fail.hpp"

#include <kshard/layout/cost.hpp>
#include <kshard/layout/detail/planner.hpp>

namespace kshard {

Cost reshard_traffic(const Layout& from, const Layout& to, Index element_bytes, int rank) {
  if (from.shape() != to.shape() || from.grid().size() != to.grid().size()) {
    detail::fail("reshard_traffic: {} and {} differ in shape or in number of ranks", to_string(from), to_string(to));
  }
  static_cast<void>(from.box(rank));  // throws if there is no such rank
  return detail::plan_reshard({from, {}}, {to, {}}, rank).cost({element_bytes});
}

std::string bytes_text(double bytes) {
  static constexpr const char* units[] = {"B", "KiB", "MiB", "GiB", "TiB", "PiB", "EiB"};
  int unit = 0;
  for (; bytes >= 1024 && unit < 6; ++unit) bytes /= 1024;
  return fmt::format("{:.{}f} {}", bytes, unit == 0 ? 0 : 1, units[unit]);
}

}  // namespace kshard
