#include "core/fail.hpp"
#include "io/restarts.hpp"

#include <algorithm>
#include <set>

namespace kshard::detail {
namespace {

std::set<const Restart*>& live_restarts() {
  static auto& restarts = *new std::set<const Restart*>;  // a static object may die at any time
  return restarts;
}

}  // namespace

Restart::Restart(std::string folder) : folder_(std::move(folder)) { live_restarts().insert(this); }

Restart::~Restart() { live_restarts().erase(this); }

void Restart::expect_to_allow_dropping(const io::DatasetInfo& series, Index count) {
  const auto& all = live_restarts();
  for (const Restart* restart : all) {
    if (!restart->has_found_nothing_) continue;
    fail("{} has {} steps, but '{}' had no checkpoint; check the folder's name, or call rewind(-1) to start anew",
         to_string(series), series.shape[0], restart->folder_);
  }
  const auto has_step = [](const Restart* restart) { return restart->step_.has_value(); };
  if (count == 0 && std::none_of(all.begin(), all.end(), has_step)) {
    fail("that would drop all {} steps of {}, and no checkpoint was restored; to start anew, remove it",
         series.shape[0], to_string(series));
  }
}

}  // namespace kshard::detail
