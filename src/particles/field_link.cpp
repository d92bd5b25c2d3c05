#include <kshard/particles/detail/field_link.hpp>

#include <mutex>

namespace kshard::detail::swarm {
namespace {

/// The user's threads may copy Views.
std::mutex& list_mutex() {
  static auto& mutex = *new std::mutex;  // a static View may die at any time
  return mutex;
}

}  // namespace

int FieldLink::count_views() const {
  const std::lock_guard lock(list_mutex());
  int count = 0;
  for (const FieldLink* link = next_; link != nullptr && link != this; link = link->next_) ++count;
  return count;
}

void FieldLink::update_views(const Memory& memory, const Dims& extents) const {
  const std::lock_guard lock(list_mutex());
  for (FieldLink* link = next_; link != nullptr && link != this; link = link->next_) {
    link->update_(*link, memory, extents);
  }
}

void FieldLink::insert_after(const FieldLink& other, Update update) {
  const std::lock_guard lock(list_mutex());
  if (!other.is_listed_) {
    other.previous_ = other.next_ = const_cast<FieldLink*>(&other);
    other.is_listed_ = true;
  }
  next_ = other.next_;
  previous_ = next_->previous_;
  previous_->next_ = next_->previous_ = this;
  is_listed_ = true;
  update_ = update;
}

void FieldLink::remove_from_list() {
  const std::lock_guard lock(list_mutex());
  previous_->next_ = next_;
  next_->previous_ = previous_;
  previous_ = next_ = nullptr;
  is_listed_ = false;
  update_ = nullptr;
}

}  // namespace kshard::detail::swarm
