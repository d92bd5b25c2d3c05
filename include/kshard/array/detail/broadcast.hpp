#pragma once

#include <kshard/array/array.hpp>
#include <kshard/array/detail/alignment.hpp>
#include <kshard/core/detail/box_loop.hpp>

#include <initializer_list>

namespace kshard::detail {

/// The shape, sharding and names that several arrays have together.
struct Frame {
  Sharding sharding;
  Dims shape;
  AxisNames names;
  const AnyArray* model;  ///< The array that has the shape and the sharding, or null if none has.
  Alignment alignment;
};

/// By the rule in map.hpp. Throws if it does not say which axes go together.
Frame common_frame(const char* call, std::initializer_list<const AnyArray*> arrays);

/// The strides at which to read `input` at each cell that this rank owns of `layout`. Throws, on every rank alike,
/// unless every rank holds what it needs.
Dims strides_within(const char* call, const Mesh& mesh, const Layout& layout, const AnyArray& input,
                    const Alignment& alignment);

/// Where such a reading of `box` begins.
const std::byte* first_within(const Region& box, const Dims& strides, const AnyArray& input);

/// With `part`, the reading is of that box of the shard.
template <class T, int Rank>
Operand<const T*> input_within(const char* call, const Mesh& mesh, const Layout& layout, const Array<T, Rank>& input,
                               const Alignment& alignment, const Region* part = nullptr) {
  const Dims strides = strides_within(call, mesh, layout, input.erased(), alignment);
  return {reinterpret_cast<const T*>(
              first_within(part != nullptr ? *part : layout.box(mesh.rank()), strides, input.erased())),
          strides};
}

/// The type that a functor returns. nvcc hides that of a `__device__` lambda from the host, but not `KOKKOS_LAMBDA`'s.
template <class F, class... T>
using ResultOf = std::decay_t<std::invoke_result_t<const F&, const T&...>>;

/// What a call of a functor gives. Where it gives nothing or cannot be made, a stand-in lets the compiler go on quietly
/// after the caller's own message.
template <class F, class... T>
struct Invocation {
  static constexpr bool is_possible = std::is_invocable_v<const F&, const T&...>;
  using Returned =
      typename std::conditional_t<is_possible, std::invoke_result<const F&, const T&...>, std::decay<void>>::type;
  static constexpr bool has_result = !std::is_void_v<Returned>;
  using Result = std::conditional_t<has_result, std::decay_t<Returned>, double>;
};

/// Stops the compiler with one message if it is not.
template <class F, class... T>
constexpr bool is_element_functor() {
  using Checked = Invocation<F, T...>;
  static_assert(Checked::is_possible,
                "kshard: the functor must take one element of each array, by value or const reference");
  return is_result<std::conditional_t<Checked::is_possible, typename Checked::Returned, double>>() &&
         Checked::has_result;
}

template <int... Ranks>
inline constexpr int highest_rank = std::max({Ranks...});

}  // namespace kshard::detail
