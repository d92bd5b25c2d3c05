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

  /// For the library's own use.
  /// @param state What all copies of the handle share.
  explicit AnyArray(std::shared_ptr<const detail::ArrayState> state) : state_(std::move(state)) {}

  /// False for a handle to nothing, whose other members throw.
  bool is_allocated() const { return state_ != nullptr; }

  /// The kind and the size of an element.
  const ElementType& element_type() const { return state().storage.type; }

  /// The number of axes, and not a rank of MPI.
  int rank() const { return shape().rank(); }

  /// The global extents, without ghosts.
  const Dims& shape() const { return layout().shape(); }

  /// How it is cut over the mesh.
  const Sharding& sharding() const { return state().sharding; }

  /// The ranks that hold it, and the instance that its work is queued on.
  const Mesh& mesh() const { return sharding().mesh(); }

  /// Which rank owns what.
  const Layout& layout() const { return state().layout; }

  /// The global indices that this rank owns. It may be empty.
  const Region& box() const { return state().box; }

  /// The widths around this rank's shard, with an entry for each axis.
  Ghosts ghosts() const { return state().ghosts; }

  /// One for each axis, with "" for an axis that has none.
  const AxisNames& names() const { return state().names; }

  /// The same elements under other names.
  /// @param names One for each axis, and none but "" twice, or it throws.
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
  /// By number.
  /// @param number From 0, or from -1 for the last.
  Axis(int number) : number_(number) {}

  // So that a step, as in `diff(u, dx)`, is not taken for an axis.
  template <class T, std::enable_if_t<std::is_floating_point_v<T> || std::is_same_v<T, bool>, int> = 0>
  Axis(T) = delete;

  /// By name.
  /// @param name One that the array has from `with_names`.
  Axis(const char* name) : Axis(std::string(name)) {}

  /// By name.
  /// @param name One that the array has from `with_names`.
  Axis(std::string name) : name_(std::move(name)), is_named_(true) {}

  /// Its number from 0. Throws if the array has no such axis.
  /// @param array Whose axis it is.
  int in(const AnyArray& array) const;

 private:
  friend std::string to_string(const Axis& axis);

  int number_ = 0;
  std::string name_;
  bool is_named_ = false;
};

/// Its number, or its name in quotes.
/// @param axis What to describe.
std::string to_string(const Axis& axis);  // NOLINT(readability-redundant-declaration)

/// As in "float64 (8, 6) as P(x,None) on x=2,y=3". It shows no values.
/// @param array What to describe.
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
