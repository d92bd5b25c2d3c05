#pragma once

#include <kshard/core/detail/box_loop.hpp>
#include <kshard/core/detail/launch.hpp>

#include <string>

namespace kshard {

/// Runs `f(i, j, ...)` on the device for each index of `box`, in any order and at once. Not collective.
///
/// The last index is the one that a CPU vectorises over and that neighbouring GPU threads differ in.
template <int Rank, class F>
void for_each(const std::string& label, const Box<Rank>& box, const F& f) {
  detail::launch(label, detail::BoxLoop<Rank, F>(box, f));
}

}  // namespace kshard
