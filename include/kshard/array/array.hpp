#pragma once

#include <kshard/array/detail/allocate.hpp>
#include <kshard/core/detail/element_loop.hpp>
#include <kshard/core/views.hpp>

#include <type_traits>

namespace kshard {

template <class T, int Rank>
class Array;

template <class F, class... Arrays>
struct Expression;

namespace detail {

/// Throws unless the array has this element type and rank.
void expect_type(const AnyArray& array, const ElementType& type, int rank);

template <class T>
inline constexpr bool is_expression = false;
template <class F, class... Arrays>
inline constexpr bool is_expression<Expression<F, Arrays...>> = true;

template <class T>
using IfExpression = std::enable_if_t<is_expression<std::decay_t<T>>, int>;

// These two are in expression.hpp.
template <class T, int Rank, class E>
Array<T, Rank> evaluate_as(E&& expression);
template <class Target, class T, int Rank, class E>
void assign_to(const Array<T, Rank>& target, E&& expression);

}  // namespace detail

/// An array cut over the ranks of a mesh, each shard dense and row-major in device memory.
///
/// It is a shallow handle, like a View: copies share the elements, and a const handle can write them. Only `clone`
/// communicates, and destruction never waits for another rank.
template <class T, int Rank>
class Array {
  static_assert(Rank >= 1 && Rank <= max_rank, "kshard: an array has 1 to 5 axes");
  static_assert(std::is_trivially_copyable_v<T> && !std::is_array_v<T> && !std::is_pointer_v<T>,
                "kshard: elements must be trivially copyable, and neither pointers nor C arrays");

 public:
  using value_type = T;              ///< The type of an element, which may be const.
  static constexpr int rank = Rank;  ///< The number of axes.

  /// A handle to nothing. Only `is_allocated` may be asked of it.
  Array() = default;

  Array(const Array&) = default;
  Array(Array&&) noexcept = default;
  ~Array() = default;

  // Not for a temporary, such as a slice, whose cells they would seem to set.
  Array& operator=(const Array&) & = default;
  Array& operator=(Array&&) & noexcept = default;

  /// Gives an array its type back, and shares its elements.
  /// @param array Throws unless its element type and rank are these.
  explicit Array(AnyArray array) : array_(std::move(array)) { detail::expect_type(array_, element_type<T>(), Rank); }

  /// A handle that can only read.
  /// @param writable The array whose elements it shares.
  template <class U, std::enable_if_t<std::is_same_v<const U, T> && !std::is_const_v<U>, int> = 0>
  Array(const Array<U, Rank>& writable) : array_(writable.erased()) {}

  /// A new array, without ghosts, that holds the values of an expression. Collective.
  /// @param expression As in `Array<double, 3> c = a + b`. It does not compile if it would be truncated.
  template <class E, detail::IfExpression<E> = 0>
  Array(E&& expression) : Array(detail::evaluate_as<T, Rank>(std::forward<E>(expression))) {}

  /// Writes an expression into the owned cells, which is not collective. A handle to nothing gets a new array instead,
  /// which is. Assigning an `Array` copies only the handle.
  /// @param expression It may read this array, and is broadcast to it.
  template <class E, detail::IfExpression<E> = 0>
  Array& operator=(E&& expression) & {
    if constexpr (std::decay_t<E>::rank == Rank) {
      if (!is_allocated()) {
        array_ = detail::evaluate_as<T, Rank>(std::forward<E>(expression)).erased();
        return *this;
      }
    }
    detail::assign_to<Array&>(*this, std::forward<E>(expression));
    return *this;
  }

  /// The same through a const handle, which must have an array. Not collective.
  /// @param expression It may read this array, and is broadcast to it.
  template <class E, detail::IfExpression<E> = 0>
  const Array& operator=(E&& expression) const& {  // NOLINT(misc-unconventional-assign-operator): it is a handle
    detail::assign_to<const Array&>(*this, std::forward<E>(expression));
    return *this;
  }

  /// Does not compile, since the values would be lost.
  /// @param expression What was to be written.
  template <class E, detail::IfExpression<E> = 0>
  Array& operator=(E&& expression) && {
    detail::assign_to<Array>(*this, std::forward<E>(expression));
    return *this;
  }

  /// The same elements without their type. It does not compile if they are const.
  operator AnyArray() const {
    static_assert(!std::is_const_v<T>, "kshard: this call writes, or may, and the array's elements are const");
    return array_;
  }

  /// False for a handle to nothing, whose other members throw.
  bool is_allocated() const { return array_.is_allocated(); }

  /// The global extents, without ghosts.
  Shape<Rank> shape() const { return array_.shape().template as_shape<Rank>(); }

  /// The number of elements in the whole array, with replicas counted once.
  Index size() const { return shape().size(); }

  /// How it is cut over the mesh.
  const Sharding& sharding() const { return array_.sharding(); }

  /// The ranks that hold it, and the instance that its work is queued on.
  const Mesh& mesh() const { return array_.mesh(); }

  /// The widths around this rank's shard, with an entry for each axis.
  Ghosts ghosts() const { return array_.ghosts(); }

  /// The global indices that this rank owns. It may be empty.
  Box<Rank> box() const { return array_.box().template as_box<Rank>(); }

  /// The global indices that any rank owns.
  /// @param of_rank A rank of the mesh, or it throws.
  Box<Rank> box(int of_rank) const { return array_.layout().box(of_rank).template as_box<Rank>(); }

  /// The lowest rank that holds an element.
  /// @param index A global index within the shape, or it throws.
  int owner(const Point<Rank>& index) const { return array_.layout().owner(index); }

  /// One for each axis, with "" for an axis that has none.
  const AxisNames& names() const { return array_.names(); }

  /// The same elements under other names.
  /// @param names One for each axis, and none but "" twice, or it throws.
  Array with_names(AxisNames names) const { return Array(array_.with_names(std::move(names))); }

  /// The shard with its ghosts, indexed from 0. It keeps the storage alive.
  View<T, Rank> local() const {
    const detail::ArrayState& state = array_.state();
    return detail::dense_view<View<T, Rank>>(state.storage.data, state.storage.extents, state.memory.owner());
  }

  /// The owned cells, indexed from 0. It keeps the storage alive.
  ShardView<T, Rank> interior() const {
    const detail::Strided& cells = array_.state().interior;
    return detail::strided_view<ShardView<T, Rank>>(cells.data, cells.extents, cells.strides,
                                                    array_.state().memory.owner());
  }

  /// The shard with its ghosts, for kernels that use global indices. It keeps the storage alive.
  GlobalView<T, Rank> global() const {
    Point<Rank> origin = box().lo;
    for (int d = 0; d < Rank; ++d) origin[d] -= array_.state().ghosts.low(d);
    return {local(), origin};
  }

  /// A new array with the same cells, ghosts included. Collective.
  Array<std::remove_const_t<T>, Rank> clone() const {
    return Array<std::remove_const_t<T>, Rank>(detail::clone(array_));
  }

  /// For the library's own use: it does not keep the elements const.
  const AnyArray& erased() const { return array_; }

 private:
  AnyArray array_;
};

/// A text picture of the blocks and their owners. Not collective.
/// @param array What to draw.
template <class T, int Rank>
std::string visualize(const Array<T, Rank>& array) {
  return visualize(array.erased().layout());
}

/// As in "float64 (8, 6) as P(x,None) on x=2,y=3". It shows no values, and is not collective.
/// @param array What to describe.
template <class T, int Rank>
std::string to_string(const Array<T, Rank>& array) {
  return to_string(array.erased());
}

namespace detail {

/// The type of a new array with the elements of an `Array<T, ...>`.
template <class T, int Rank>
using NewArray = Array<std::remove_const_t<T>, Rank>;

template <class T, int Rank>
const AnyArray& writable(const Array<T, Rank>& array) {
  static_assert(!std::is_const_v<T>, "kshard: cannot write to an array of const elements");
  return array.erased();
}

/// An array to read, whose elements must be of the type `Target` that they are copied to.
template <class Target, class T, int Rank>
const AnyArray& readable_as(const Array<T, Rank>& array) {
  static_assert(std::is_same_v<const Target, const T>,
                "kshard: the element types differ; give the output first, or convert with astype");
  return array.erased();
}

template <class Arrays>
std::vector<AnyArray> all_erased(const Arrays& arrays) {
  std::vector<AnyArray> erased;
  erased.reserve(arrays.size());
  for (const auto& array : arrays) erased.push_back(array.erased());
  return erased;
}

/// These turn a call that would match no overload into one line.
template <int Wanted, class T, int Rank>
const Array<T, Rank>& of_rank(const Array<T, Rank>& array) {
  static_assert(Rank == Wanted, "kshard: this array has another number of axes than the call needs");
  return array;
}

template <class Wanted, int WantedRank, class T, int Rank>
const AnyArray& writable_as(const Array<T, Rank>& array) {
  readable_as<Wanted>(of_rank<WantedRank>(array));
  return writable(array);
}

template <class T>
Operand<T*> operand(const Strided& cells) {
  return {reinterpret_cast<T*>(cells.data), cells.strides};
}

/// The row-major global index of each owned cell.
Operand<Counter> flat_indices(const AnyArray& array);

}  // namespace detail
}  // namespace kshard
