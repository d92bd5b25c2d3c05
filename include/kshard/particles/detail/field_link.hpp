#pragma once

#include <kshard/core/detail/memory.hpp>
#include <kshard/layout/dims.hpp>

namespace kshard::detail::swarm {

/// A member of the circular list through which a field reaches its `FieldView`s. A copy joins the list of its original,
/// except in a kernel, where Kokkos counts no references either.
class FieldLink {
 public:
  using Update = void (*)(FieldLink&, const Memory&, const Dims& extents);

  /// In no list. A field's own link, which stands for the list, is made so too.
  FieldLink() = default;

  FieldLink(const FieldLink& list, Update update) { insert_after(list, update); }

  KOKKOS_INLINE_FUNCTION FieldLink(const FieldLink& other) { join(other); }

  KOKKOS_INLINE_FUNCTION FieldLink& operator=(const FieldLink& other) {
    if (this == &other) return *this;
    leave();
    join(other);
    return *this;
  }

  KOKKOS_INLINE_FUNCTION ~FieldLink() { leave(); }

  /// These two concern the other members of the list.
  int count_views() const;
  void update_views(const Memory& memory, const Dims& extents) const;

 private:
  KOKKOS_INLINE_FUNCTION void join([[maybe_unused]] const FieldLink& other) {
#if !KSHARD_DEVICE_PASS
    if (other.update_ != nullptr && counts_references()) insert_after(other, other.update_);
#endif
  }

  KOKKOS_INLINE_FUNCTION void leave() {
#if !KSHARD_DEVICE_PASS
    if (is_listed_) remove_from_list();
#endif
  }

  void insert_after(const FieldLink& other, Update update);
  void remove_from_list();

  // Being mutable, these also tell the compiler that a `const FieldView` changes.
  mutable FieldLink* previous_ = nullptr;
  mutable FieldLink* next_ = nullptr;
  mutable bool is_listed_ = false;
  Update update_ = nullptr;
};

}  // namespace kshard::detail::swarm
