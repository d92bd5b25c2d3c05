#pragma once

#include <kshard/array/detail/local_view.hpp>

namespace kshard::detail {

/// How the Views of all ranks make up one array, in the order of the Views' axes.
struct ViewLayout {
  Layout layout;
  Ghosts ghosts;
};

/// Collective. Throws on every rank unless the Views fit each other and all that is given.
ViewLayout layout_of_views(std::string_view call, const LocalView& view, const std::optional<Dims>& shape,
                           const Sharding& sharding, const std::optional<Ghosts>& ghosts);

}  // namespace kshard::detail
