#pragma once

#include <kshard/comm/sharding.hpp>
#include <kshard/core/detail/strided.hpp>
#include <kshard/layout/ghosts.hpp>

#include <memory>
#include <string>
#include <vector>

namespace kshard {

/// A name for each axis of an array, with "" for an axis that has none.
using AxisNames = std::vector<std::string>;

namespace detail {

struct ArrayState {
  Sharding sharding;
  Layout layout;
  Region box;
  Ghosts ghosts;  ///< With an entry for each axis, and for this rank's shard.
  AxisNames names;
  Memory memory;
  Strided storage;                           ///< The owned cells and the ghosts.
  Strided interior;                          ///< The owned cells.
  Index serial = 0;                          ///< The same on every rank, and shared with its views. Workspace has 0.
  std::shared_ptr<const void> suspension{};  ///< Of late work, where the page-protected build cannot protect it.
};

}  // namespace detail

/// An `Array` whose element type and rank are known only at run time. Nothing here communicates.
class AnyArray {
 public:
  /// A handle to nothing. Only `is_allocated` may be asked of it.
  AnyArray() = default;

  explicit AnyArray(std::shared_ptr<const detail::ArrayState> state) : state_(std::move(state)) {}

  bool is_allocated() const { return state_ != nullptr; }

  const ElementType& element_type() const { return state().storage.type; }
  int rank() const { return shape().rank(); }
  const Dims& shape() const { return layout().shape(); }
  const Sharding& sharding() const { return state().sharding; }
  const Mesh& mesh() const { return sharding().mesh(); }
  const Layout& layout() const { return state().layout; }
  const Region& box() const { return state().box; }
  Ghosts ghosts() const { return state().ghosts; }
  const AxisNames& names() const { return state().names; }

  /// The same elements under other names. Throws unless there is one for each axis, and none but "" comes twice.
  AnyArray with_names(AxisNames names) const;

  /// For the library's own use.
  const detail::ArrayState& state() const {
    if (!state_) throw_unallocated();
    return *state_;
  }

 private:
  [[noreturn]] static void throw_unallocated();

  std::shared_ptr<const detail::ArrayState> state_;
};

/// An axis of an array: by number, from the end if that is negative, or by name.
class Axis {
 public:
  Axis(int number) : number_(number) {}
  Axis(const char* name) : Axis(std::string(name)) {}
  Axis(std::string name) : name_(std::move(name)), is_named_(true) {}

  /// Its number from 0. Throws if the array has no such axis.
  int in(const AnyArray& array) const;

 private:
  int number_ = 0;
  std::string name_;
  bool is_named_ = false;
};

/// As in "float64 (8, 6) as P(x,None) on x=2,y=3".
std::string to_string(const AnyArray& array);

namespace detail {

inline Queue& queue_of(const AnyArray& array) { return queue_of(array.mesh()); }

class Call;
void add_argument(Call& call, const AnyArray& array);
void add_argument(Call& call, std::initializer_list<const AnyArray*> arrays);

/// Begins a collective call on these arrays. If the ranks give different ones, its first all-reduce or exchange throws.
void enter_call(std::string_view name, std::initializer_list<const AnyArray*> arrays);

}  // namespace detail

}  // namespace kshard
