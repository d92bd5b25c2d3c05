#pragma once

// The operators of arrays. Each gives a lazy `Expression`, whose type is that which NumPy 2 would give.

#include <kshard/array/detail/elementwise.hpp>
#include <kshard/array/expression.hpp>

namespace kshard {
namespace detail {

// Arithmetic takes arrays by const reference, so that a program's own operators for them come first.
template <class A, class B>
using IfNoExpression = std::enable_if_t<!is_expression<A> && !is_expression<B>, IfArrays<A, B>>;

template <class Op, class A, class B>
auto compare(A&& a, B&& b) {
  if constexpr (is_expression<std::decay_t<A>>) {
    static_assert(!std::is_same_v<typename std::decay_t<A>::value_type, bool>,
                  "kshard: comparisons do not chain; write (0 < a) & (a < 1)");
  }
  return apply_to_pair<Op>(std::forward<A>(a), std::forward<B>(b));
}

}  // namespace detail

/// The sum. Integers wrap around, and booleans count as 64-bit integers.
/// @param a,b Arrays, or one number.
template <class A, class B, detail::IfNoExpression<A, B> = 0>
auto operator+(const A& a, const B& b) {
  return detail::apply_to_pair<detail::elementwise::Plus>(a, b);
}

/// The same.
/// @param a,b One or both are expressions.
template <class A, class B, detail::IfSomeExpression<A, B> = 0>
auto operator+(A&& a, B&& b) {
  return detail::apply_to_pair<detail::elementwise::Plus>(std::forward<A>(a), std::forward<B>(b));
}

/// The difference.
/// @param a,b Arrays, or one number.
template <class A, class B, detail::IfNoExpression<A, B> = 0>
auto operator-(const A& a, const B& b) {
  return detail::apply_to_pair<detail::elementwise::Minus>(a, b);
}

/// The same.
/// @param a,b One or both are expressions.
template <class A, class B, detail::IfSomeExpression<A, B> = 0>
auto operator-(A&& a, B&& b) {
  return detail::apply_to_pair<detail::elementwise::Minus>(std::forward<A>(a), std::forward<B>(b));
}

/// The product of elements, and not of matrices.
/// @param a,b Arrays, or one number.
template <class A, class B, detail::IfNoExpression<A, B> = 0>
auto operator*(const A& a, const B& b) {
  return detail::apply_to_pair<detail::elementwise::Times>(a, b);
}

/// The same.
/// @param a,b One or both are expressions.
template <class A, class B, detail::IfSomeExpression<A, B> = 0>
auto operator*(A&& a, B&& b) {
  return detail::apply_to_pair<detail::elementwise::Times>(std::forward<A>(a), std::forward<B>(b));
}

/// The quotient. That of integers is a `double`, as in NumPy.
/// @param a,b Arrays, or one number.
template <class A, class B, detail::IfNoExpression<A, B> = 0>
auto operator/(const A& a, const B& b) {
  return detail::apply_to_pair<detail::elementwise::Over>(a, b);
}

/// The same.
/// @param a,b One or both are expressions.
template <class A, class B, detail::IfSomeExpression<A, B> = 0>
auto operator/(A&& a, B&& b) {
  return detail::apply_to_pair<detail::elementwise::Over>(std::forward<A>(a), std::forward<B>(b));
}

/// Where the elements are equal.
/// @param a,b Arrays, expressions, or one number.
template <class A, class B, detail::IfArrays<A, B> = 0>
auto operator==(A&& a, B&& b) {
  return detail::apply_to_pair<detail::elementwise::Equal>(std::forward<A>(a), std::forward<B>(b));
}

/// Where they differ.
/// @param a,b Arrays, expressions, or one number.
template <class A, class B, detail::IfArrays<A, B> = 0>
auto operator!=(A&& a, B&& b) {
  return detail::apply_to_pair<detail::elementwise::NotEqual>(std::forward<A>(a), std::forward<B>(b));
}

/// Where `a` is less.
/// @param a,b Arrays, expressions, or one number.
template <class A, class B, detail::IfArrays<A, B> = 0>
auto operator<(A&& a, B&& b) {
  return detail::compare<detail::elementwise::Less>(std::forward<A>(a), std::forward<B>(b));
}

/// Where `a` is less or equal.
/// @param a,b Arrays, expressions, or one number.
template <class A, class B, detail::IfArrays<A, B> = 0>
auto operator<=(A&& a, B&& b) {
  return detail::compare<detail::elementwise::LessEqual>(std::forward<A>(a), std::forward<B>(b));
}

/// Where `a` is greater.
/// @param a,b Arrays, expressions, or one number.
template <class A, class B, detail::IfArrays<A, B> = 0>
auto operator>(A&& a, B&& b) {
  return detail::compare<detail::elementwise::Greater>(std::forward<A>(a), std::forward<B>(b));
}

/// Where `a` is greater or equal.
/// @param a,b Arrays, expressions, or one number.
template <class A, class B, detail::IfArrays<A, B> = 0>
auto operator>=(A&& a, B&& b) {
  return detail::compare<detail::elementwise::GreaterEqual>(std::forward<A>(a), std::forward<B>(b));
}

/// The "and" of booleans, or of the bits of integers.
/// @param a,b Arrays, expressions, or one number.
template <class A, class B, detail::IfArrays<A, B> = 0>
auto operator&(A&& a, B&& b) {
  return detail::apply_to_pair<detail::elementwise::BitAnd>(std::forward<A>(a), std::forward<B>(b));
}

/// The "or" of booleans, or of the bits of integers.
/// @param a,b Arrays, expressions, or one number.
template <class A, class B, detail::IfArrays<A, B> = 0>
auto operator|(A&& a, B&& b) {
  return detail::apply_to_pair<detail::elementwise::BitOr>(std::forward<A>(a), std::forward<B>(b));
}

/// The "exclusive or" of booleans, or of the bits of integers.
/// @param a,b Arrays, expressions, or one number.
template <class A, class B, detail::IfArrays<A, B> = 0>
auto operator^(A&& a, B&& b) {
  return detail::apply_to_pair<detail::elementwise::BitXor>(std::forward<A>(a), std::forward<B>(b));
}

/// The negative.
/// @param x Real or complex numbers.
template <class X, detail::IfArrays<X> = 0>
auto operator-(X&& x) {
  return detail::apply<detail::elementwise::Negate>(std::forward<X>(x));
}

/// Where the elements are zero or false.
/// @param x Numbers or booleans.
template <class X, detail::IfArrays<X> = 0>
auto operator!(X&& x) {
  return detail::apply<detail::elementwise::Not>(std::forward<X>(x));
}

/// The "not" of booleans, or of the bits of integers.
/// @param x Booleans or integers.
template <class X, detail::IfArrays<X> = 0>
auto operator~(X&& x) {
  return detail::apply<detail::elementwise::Invert>(std::forward<X>(x));
}

/// Adds to the owned cells of an array, in one pass. Not collective.
/// @param target A variable. It does not compile if the result would be truncated.
/// @param b An array, an expression or a number, which is broadcast to the target.
template <class A, class B, detail::IfTarget<A, B> = 0>
A operator+=(A&& target, B&& b) {
  detail::assign_to<A>(target, target + std::forward<B>(b));
  return target;
}

/// Subtracts from the owned cells of an array, in one pass. Not collective.
/// @param target A variable. It does not compile if the result would be truncated.
/// @param b An array, an expression or a number, which is broadcast to the target.
template <class A, class B, detail::IfTarget<A, B> = 0>
A operator-=(A&& target, B&& b) {
  detail::assign_to<A>(target, target - std::forward<B>(b));
  return target;
}

/// Multiplies the owned cells of an array, in one pass. Not collective.
/// @param target A variable. It does not compile if the result would be truncated.
/// @param b An array, an expression or a number, which is broadcast to the target.
template <class A, class B, detail::IfTarget<A, B> = 0>
A operator*=(A&& target, B&& b) {
  detail::assign_to<A>(target, target * std::forward<B>(b));
  return target;
}

/// Divides the owned cells of an array, in one pass. Not collective.
/// @param target A variable. It does not compile if the result would be truncated.
/// @param b An array, an expression or a number, which is broadcast to the target.
template <class A, class B, detail::IfTarget<A, B> = 0>
A operator/=(A&& target, B&& b) {
  detail::assign_to<A>(target, target / std::forward<B>(b));
  return target;
}

/// Takes the "and" in the owned cells of an array. Not collective.
/// @param target A variable of booleans or integers.
/// @param b An array, an expression or a number, which is broadcast to the target.
template <class A, class B, detail::IfTarget<A, B> = 0>
A operator&=(A&& target, B&& b) {
  detail::assign_to<A>(target, target & std::forward<B>(b));
  return target;
}

/// Takes the "or" in the owned cells of an array. Not collective.
/// @param target A variable of booleans or integers.
/// @param b An array, an expression or a number, which is broadcast to the target.
template <class A, class B, detail::IfTarget<A, B> = 0>
A operator|=(A&& target, B&& b) {
  detail::assign_to<A>(target, target | std::forward<B>(b));
  return target;
}

}  // namespace kshard
