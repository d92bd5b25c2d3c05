#pragma once

// Calls that take an expression by evaluating it first, into a temporary array.

#include <kshard/array/expression.hpp>
#include <kshard/array/histogram.hpp>
#include <kshard/array/scan.hpp>
#include <kshard/array/sort.hpp>
#include <kshard/array/text.hpp>

namespace kshard {

/// `prod` of `evaluate(expression)`. Collective.
/// @param expression Arithmetic on arrays.
/// @param rest As for an array.
template <class E, class... Rest, detail::IfExpression<E> = 0>
auto prod(E&& expression, const Rest&... rest) {
  return prod(evaluate(std::forward<E>(expression)), rest...);
}

/// `exact_sum` of `evaluate(expression)`. Collective.
/// @param expression Arithmetic on arrays.
/// @param rest As for an array.
template <class E, class... Rest, detail::IfExpression<E> = 0>
auto exact_sum(E&& expression, const Rest&... rest) {
  return exact_sum(evaluate(std::forward<E>(expression)), rest...);
}

/// `variance` of `evaluate(expression)`. Collective.
/// @param expression Arithmetic on arrays.
/// @param rest As for an array.
template <class E, class... Rest, detail::IfExpression<E> = 0>
auto variance(E&& expression, const Rest&... rest) {
  return variance(evaluate(std::forward<E>(expression)), rest...);
}

/// `standard_deviation` of `evaluate(expression)`. Collective.
/// @param expression Arithmetic on arrays.
/// @param rest As for an array.
template <class E, class... Rest, detail::IfExpression<E> = 0>
auto standard_deviation(E&& expression, const Rest&... rest) {
  return standard_deviation(evaluate(std::forward<E>(expression)), rest...);
}

/// `argmin` of `evaluate(expression)`. Collective.
/// @param expression Arithmetic on arrays.
/// @param rest As for an array.
template <class E, class... Rest, detail::IfExpression<E> = 0>
auto argmin(E&& expression, const Rest&... rest) {
  return argmin(evaluate(std::forward<E>(expression)), rest...);
}

/// `argmax` of `evaluate(expression)`. Collective.
/// @param expression Arithmetic on arrays.
/// @param rest As for an array.
template <class E, class... Rest, detail::IfExpression<E> = 0>
auto argmax(E&& expression, const Rest&... rest) {
  return argmax(evaluate(std::forward<E>(expression)), rest...);
}

/// `cumsum` of `evaluate(expression)`. Collective.
/// @param expression Arithmetic on arrays.
/// @param rest As for an array.
template <class E, class... Rest, detail::IfExpression<E> = 0>
auto cumsum(E&& expression, const Rest&... rest) {
  return cumsum(evaluate(std::forward<E>(expression)), rest...);
}

/// `cumprod` of `evaluate(expression)`. Collective.
/// @param expression Arithmetic on arrays.
/// @param rest As for an array.
template <class E, class... Rest, detail::IfExpression<E> = 0>
auto cumprod(E&& expression, const Rest&... rest) {
  return cumprod(evaluate(std::forward<E>(expression)), rest...);
}

/// `sort` of `evaluate(expression)`. Collective.
/// @param expression Arithmetic on arrays.
/// @param rest As for an array.
template <class E, class... Rest, detail::IfExpression<E> = 0>
auto sort(E&& expression, const Rest&... rest) {
  return sort(evaluate(std::forward<E>(expression)), rest...);
}

/// `argsort` of `evaluate(expression)`. Collective.
/// @param expression Arithmetic on arrays.
/// @param rest As for an array.
template <class E, class... Rest, detail::IfExpression<E> = 0>
auto argsort(E&& expression, const Rest&... rest) {
  return argsort(evaluate(std::forward<E>(expression)), rest...);
}

/// `quantile` of `evaluate(expression)`. Collective.
/// @param expression Arithmetic on arrays.
/// @param rest As for an array.
template <class E, class... Rest, detail::IfExpression<E> = 0>
auto quantile(E&& expression, const Rest&... rest) {
  return quantile(evaluate(std::forward<E>(expression)), rest...);
}

/// `median` of `evaluate(expression)`. Collective.
/// @param expression Arithmetic on arrays.
/// @param rest As for an array.
template <class E, class... Rest, detail::IfExpression<E> = 0>
auto median(E&& expression, const Rest&... rest) {
  return median(evaluate(std::forward<E>(expression)), rest...);
}

/// `histogram` of `evaluate(expression)`. Collective.
/// @param expression Arithmetic on arrays.
/// @param rest As for an array.
template <class E, class... Rest, detail::IfExpression<E> = 0>
auto histogram(E&& expression, const Rest&... rest) {
  return histogram(evaluate(std::forward<E>(expression)), rest...);
}

/// `to_text` of `evaluate(expression)`. Collective.
/// @param expression Arithmetic on arrays.
/// @param rest As for an array.
template <class E, class... Rest, detail::IfExpression<E> = 0>
auto to_text(E&& expression, const Rest&... rest) {
  return to_text(evaluate(std::forward<E>(expression)), rest...);
}

/// `allclose`, of which one or both are expressions. Collective.
/// @param a,b Arrays or expressions.
/// @param tolerance By default NumPy's.
template <class A, class B, detail::IfSomeExpression<A, B> = 0>
bool allclose(A&& a, B&& b, const Tolerance& tolerance = {}) {
  return allclose(detail::as_array(std::forward<A>(a)), detail::as_array(std::forward<B>(b)), tolerance);
}

}  // namespace kshard
