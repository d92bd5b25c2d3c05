#pragma once

#include <kshard/array/detail/elementwise.hpp>
#include <kshard/array/map.hpp>

#include <tuple>

namespace kshard {

/// Arithmetic on arrays that has not been done yet, as in `a + 2 * b`. It runs as one `map` or `reduce`, without
/// temporaries, when it is assigned to an array, reduced, or given to `evaluate`. Its arrays are broadcast as in `map`.
///
/// It would see later changes to those arrays, so one that is kept in a variable does not compile when it is used.
template <class F, class... Arrays>
struct Expression {
  using value_type = detail::ResultOf<F, typename Arrays::value_type...>;  ///< The type of an element.
  static constexpr int rank = detail::highest_rank<Arrays::rank...>;       ///< The number of axes.

  // They are const, so that `real(z) = real(w)` does not compile.
  const F f;                           ///< For the library's own use: takes one element of each array.
  const std::tuple<Arrays...> arrays;  ///< For the library's own use.
};

namespace detail {

template <class T>
inline constexpr bool is_array = false;
template <class T, int Rank>
inline constexpr bool is_array<Array<T, Rank>> = true;

template <class T>
inline constexpr bool has_elements = is_array<T> || is_expression<T>;

/// Any type may be asked, since the operators are candidates wherever one of kshard's types occurs.
template <class T>
inline constexpr bool is_term = has_elements<T> || std::is_arithmetic_v<T> || is_complex<T>;

/// For a call that takes arrays, expressions and numbers, but not only numbers.
template <class... T>
using IfArrays = std::enable_if_t<(has_elements<std::decay_t<T>> || ...) && (is_term<std::decay_t<T>> && ...), int>;

template <class A, class B>
using IfSomeExpression =
    std::enable_if_t<is_expression<std::decay_t<A>> || is_expression<std::decay_t<B>>, IfArrays<A, B>>;

template <class Target, class T>
using IfTarget = std::enable_if_t<is_array<std::decay_t<Target>> && is_term<std::decay_t<T>>, int>;

/// Calls `use(f, arrays...)` with the parts of an expression.
template <class E, class Use>
decltype(auto) with_parts(E&& expression, const Use& use) {
  static_assert(!std::is_lvalue_reference_v<E>,
                "kshard: an expression in a variable would be computed anew at each use, from the arrays as they are "
                "then. Write auto c = evaluate(a + b), or give c the type Array<T, Rank>");
  return std::apply([&](const auto&... arrays) { return use(expression.f, arrays...); }, expression.arrays);
}

template <int N, class First, class... Rest>
KOKKOS_FORCEINLINE_FUNCTION const auto& nth([[maybe_unused]] const First& first, [[maybe_unused]] const Rest&... rest) {
  if constexpr (N == 0) {
    return first;
  } else {
    return nth<N - 1>(rest...);
  }
}

/// Gives `f` its own arguments, out of those of a whole expression.
template <class F, int First, class Numbers>
struct Branch;

template <class F, int First, int... N>
struct Branch<F, First, std::integer_sequence<int, N...>> {
  F f;

  template <class... T>
  KOKKOS_FORCEINLINE_FUNCTION auto operator()([[maybe_unused]] const T&... elements) const {
    return f(nth<First + N>(elements...)...);
  }
};

/// `op` of the values of some branches.
template <class Op, class Numbers, class... Branches>
struct Node;

template <class Op, int... N, class... Branches>
struct Node<Op, std::integer_sequence<int, N...>, Branches...> : Slot<N, Branches>... {
  template <class... T>
  KOKKOS_FORCEINLINE_FUNCTION auto operator()(T... elements) const {
    return Op()(Slot<N, Branches>::first(elements...)...);
  }
};

template <class Op, class Numbers, class... Branches>
inline constexpr bool is_composite<Node<Op, Numbers, Branches...>> = true;

/// An expression, which may have no arrays.
template <class F, class... Arrays>
struct Subexpression {
  static constexpr int count = sizeof...(Arrays);

  template <int First>
  using BranchAt = Branch<F, First, std::make_integer_sequence<int, count>>;

  F f;
  std::tuple<Arrays...> arrays;
};

template <class F, class... Arrays>
Subexpression<F, Arrays...> subexpression(const F& f, const Arrays&... arrays) {
  return {f, {arrays...}};
}

/// The type of the elements that a number beside `T` adapts to. Beside another number it keeps its own kind.
template <class T>
auto* elements_of() {
  if constexpr (has_elements<T>) {
    return static_cast<std::remove_const_t<typename T::value_type>*>(nullptr);
  } else {
    return static_cast<bool*>(nullptr);
  }
}

template <class Other, bool TakesAnyInteger = false, class X>
auto operand_beside(X&& x) {
  using T = std::decay_t<X>;
  if constexpr (is_expression<T>) {
    return with_parts(std::forward<X>(x), [](const auto&... parts) { return subexpression(parts...); });
  } else if constexpr (is_array<T>) {
    static_assert(is_number<typename T::value_type>, "kshard: arithmetic is for arrays of numbers; use map for others");
    return subexpression(Identity(), x);
  } else {
    using Beside = std::remove_pointer_t<decltype(elements_of<std::decay_t<Other>>())>;
    constexpr bool keeps_type = TakesAnyInteger && std::is_integral_v<T> && std::is_integral_v<Beside>;
    using Number = std::conditional_t<keeps_type, T, WeakScalar<T, Beside>>;
    return subexpression(Constant<Number>{convert_scalar<Number>("an expression", x)});
  }
}

/// How many arrays the first `count` operands have.
template <class... Operands>
constexpr int arrays_before(int count) {
  int total = 0;
  ((total += count-- > 0 ? Operands::count : 0), ...);
  return total;
}

template <class F, class... Arrays>
Expression<F, Arrays...> expression_of(const F& f, std::tuple<Arrays...> arrays) {
  return {f, std::move(arrays)};
}

template <class Op, int... N, class... Operands>
auto join_numbered(std::integer_sequence<int, N...> /*numbers*/, const Operands&... operands) {
  using Root = Node<Op, std::integer_sequence<int, N...>,
                    typename Operands::template BranchAt<arrays_before<Operands...>(N)>...>;
  return expression_of(Root{{{operands.f}}...}, std::tuple_cat(operands.arrays...));
}

template <class Op, class... Operands>
auto join(Op /*op*/, const Operands&... operands) {
  return join_numbered<Op>(std::make_integer_sequence<int, sizeof...(Operands)>(), operands...);
}

template <class Op, class X>
auto apply(X&& x) {
  return join(Op(), operand_beside<bool>(std::forward<X>(x)));
}

template <class Op, class A, class B>
auto apply_to_pair(A&& a, B&& b) {
  constexpr bool takes_any = std::is_base_of_v<elementwise::TakesAnyInteger, Op>;
  return join(Op(), operand_beside<B, takes_any>(std::forward<A>(a)), operand_beside<A, takes_any>(std::forward<B>(b)));
}

template <class Target, class T, int Rank, class E>
void assign_to(const Array<T, Rank>& target, E&& expression) {
  static_assert(std::is_lvalue_reference_v<Target>,
                "kshard: this would write to a temporary array. For a slice, which is a copy, use assign_slice; give "
                "any other array a name first");
  with_parts(std::forward<E>(expression), [&](const auto&... parts) { map_into(target, parts...); });
}

template <class T, int Rank, class E>
Array<T, Rank> evaluate_as(E&& expression) {
  static_assert(std::decay_t<E>::rank == Rank, "kshard: the expression has another number of axes than this array");
  return with_parts(std::forward<E>(expression),
                    [](const auto& f, const auto&... arrays) { return map_to<std::remove_const_t<T>>(f, arrays...); });
}

}  // namespace detail

/// A new array, without ghosts, that holds the values of an expression. It is cut and named as by `map`. Collective.
/// @param expression As in `evaluate(a + b)`.
template <class E, detail::IfExpression<E> = 0>
auto evaluate(E&& expression) {
  using Lazy = std::decay_t<E>;
  return detail::evaluate_as<typename Lazy::value_type, Lazy::rank>(std::forward<E>(expression));
}

namespace detail {

template <class X>
auto as_array(X&& x) {
  if constexpr (is_expression<std::decay_t<X>>) {
    return evaluate(std::forward<X>(x));
  } else {
    return x;
  }
}

}  // namespace detail

/// Lets `Array c = a + b` deduce its type.
template <class F, class... Arrays>
Array(Expression<F, Arrays...>) -> Array<typename Expression<F, Arrays...>::value_type, Expression<F, Arrays...>::rank>;

/// As in "an expression of float64 with 3 axes".
template <class F, class... Arrays>
std::string to_string(const Expression<F, Arrays...>& /*expression*/) {
  using Lazy = Expression<F, Arrays...>;
  return "an expression of " + to_string(element_type<typename Lazy::value_type>()) + " with " +
         std::to_string(Lazy::rank) + " axes";
}

}  // namespace kshard
