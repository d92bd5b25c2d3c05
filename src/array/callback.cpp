#include "array/callback.hpp"
#include "comm/mesh_state.hpp"
#include "core/fail.hpp"
#include "platform/job.hpp"

#include <cmath>
#include <exception>

namespace kshard::detail {
namespace {

constexpr double seconds_to_leave_callback = 10;

}  // namespace

CallbackGuard::CallbackGuard(const Mesh& mesh, std::string call, IfAllThrow if_all_throw)
    : mesh_(mesh),
      call_(std::move(call)),
      if_all_throw_(if_all_throw),
      communicator_(network_of(mesh).all().unchecked()) {}

void CallbackGuard::run(FunctionRef<void()> f) const {
  run_and_sum([&] {
    f();
    return 0.0;
  });
}

double CallbackGuard::run_and_sum(FunctionRef<double()> f) const {
  ProcessGroup& group = network_of(mesh_).all().group();
  double own = 0;
  std::exception_ptr thrown;
  try {
    own = f();
    // A rank that is still in a collective call of the function will differ from this.
    if (mesh_.size() > 1) group.record(Call("the end of your function"));
  } catch (...) {
    thrown = std::current_exception();
  }
  const auto rethrow = [&] {
    if (thrown) std::rethrow_exception(thrown);
  };
  group.throw_if_stopped();

  const auto sums =
      communicator_.sum_within(thrown ? seconds_to_leave_callback : no_time_limit, {own, thrown ? 1.0 : 0.0});
  if (!sums) {
    abort_job(
        fmt::format("{}: {}\n  Your function threw that on this rank, and {} s later others are still in it. To "
                    "catch it, throw on every rank, or after the function's last collective call.",
                    call_, failure_of(rethrow)->what(), seconds_to_leave_callback));
  }
  const auto [total, failures] = *sums;
  if (failures == 0) return total;

  // The ranks have left the function at different calls. Unless those sent messages, they can be in step again.
  const auto traffic = static_cast<Index>(group.log().traffic() >> 1U);
  Index largest[] = {group.log().count(), group.log().serials(), traffic, -traffic};
  communicator_.largest(largest, 4);
  if (largest[2] == -largest[3]) group.log().restart(largest[0], largest[1]);
  if (failures == mesh_.size() && if_all_throw_ == IfAllThrow::rethrow) rethrow();
  communicator_.agree(call_, rethrow);
  return total;
}

double CallbackGuard::run_for_shared_value(std::string_view what, FunctionRef<double()> f) const {
  double own = 0;
  const double first = run_and_sum([&] {
    own = f();
    return mesh_.rank() == 0 ? own : 0;
  });
  if (!network_of(mesh_).all().all(own == first || (std::isnan(own) && std::isnan(first)))) {
    fail("{}: {} must be the same on every rank; sum it over them", call_, what);
  }
  return first;
}

}  // namespace kshard::detail
