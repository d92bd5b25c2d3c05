#pragma once

#include <kshard/core/views.hpp>
#include <kshard/particles/detail/field_link.hpp>

namespace kshard::particles {

/// A View of one field of this rank's particles, which follows the set: after `migrate` or `resize`, it and its copies
/// on the host have the new rows and their number.
///
/// A plain View that is made from it, such as a subview or on a CPU a mirror, cannot follow. Once the rank's number of
/// particles has changed, the set reports a write to that as an `Error`.
template <class U, int Rank>
class FieldView : public View<U, Rank>, detail::swarm::FieldLink {
 public:
  /// Empty, and of no set until one is assigned to it.
  FieldView() = default;

  /// For the library's own use: `Set::field` makes these.
  /// @param list The field's list of Views, which this one joins.
  /// @param memory The field's rows.
  /// @param extents Their number, and that of the components.
  FieldView(const detail::swarm::FieldLink& list, const detail::Memory& memory, const Dims& extents)
      : detail::swarm::FieldLink(list, &point_at) {
    point_at(*this, memory, extents);
  }

  // There are no moves, so that each link counts for one reference to the memory.
  FieldView(const FieldView&) = default;
  FieldView& operator=(const FieldView&) = default;
  ~FieldView() = default;

 private:
  static void point_at(detail::swarm::FieldLink& link, const detail::Memory& memory, const Dims& extents) {
    using Plain = kshard::View<U, Rank>;
    Plain& view = static_cast<FieldView&>(link);
    view = detail::dense_view<Plain>(memory.data(), extents, memory.owner());
  }
};

}  // namespace kshard::particles
