#pragma once

// The reductions of statistics.hpp, for expressions. All are collective. They make no temporary array, except for
// extremes and truth along axes.

#include <kshard/array/detail/elementwise.hpp>
#include <kshard/array/expression.hpp>
#include <kshard/array/statistics.hpp>

namespace kshard {
namespace detail {

template <class Total>
struct Reduced {
  Total total;
  Dims shape;
};

template <class Op, class E>
auto accumulate_expression(const char* call, const Op& op, E&& expression) {
  const auto use = [&](const Mesh& mesh, const Layout& layout, const auto& loop) {
    const auto total = accumulate(call, mesh, layout, op, loop);
    return Reduced<decltype(total)>{total, layout.shape()};
  };
  return with_parts(std::forward<E>(expression),
                    [&](const auto&... parts) { return with_element_loop(call, use, parts...); });
}

template <class Op, class E>
auto extreme_of_expression(const char* call, E&& expression) {
  const auto [extreme, shape] = accumulate_expression(call, Op(), std::forward<E>(expression));
  expect_elements(call, shape);
  return extreme;
}

/// Collective. Sums along axes the terms that `make_terms(terms, box)` writes for a box of global indices at a time.
/// They have the type of the result's accumulator.
AnyArray sum_terms_along(const Frame& frame, const ElementType& type, const AlongAxes& along, bool is_mean,
                         FunctionRef<void(const Strided&, const Region&)> make_terms);

template <class Result, class E, class... Along>
auto sum_expression_along(bool is_mean, E&& expression, const Along&... along) {
  const char* const call = is_mean ? "mean" : "sum";
  return with_parts(std::forward<E>(expression), [&](const auto& f, const auto&... arrays) {
    enter_call(call, {&arrays.erased()...});
    const Frame frame = common_frame(call, {&arrays.erased()...});
    const Mesh& mesh = frame.sharding.mesh();
    const Layout layout = frame.sharding.layout(frame.shape);
    (strides_within(call, mesh, layout, arrays.erased(), frame.alignment), ...);  // throws on ranks without terms too
    const auto make_terms = [&](const Strided& terms, const Region& box) {
      assign<Accumulator<Result>>(queue_of(mesh), "kshard::terms", terms, f,
                                  input_within(call, mesh, layout, arrays, frame.alignment, &box)...);
    };
    const auto reduce = [&](const AnyArray& /*array*/, const AlongAxes& axes) {
      return sum_terms_along(frame, element_type<Result>(), axes, is_mean, make_terms);
    };
    return reduce_along<Result, std::decay_t<E>::rank, 0>(reduce, AnyArray(), along...);
  });
}

}  // namespace detail

/// The sum of an expression, as in `sum(a * b)`. Collective.
/// @param expression Arithmetic on arrays.
/// @param along Nothing for a number; or axes and `keepdims`, for an array.
template <class E, class... Along, detail::IfExpression<E> = 0>
auto sum(E&& expression, const Along&... along) {
  if constexpr (sizeof...(Along) > 0) {
    return detail::sum_expression_along<detail::SumOf<typename std::decay_t<E>::value_type>>(
        false, std::forward<E>(expression), along...);
  } else {
    return detail::Convert<detail::SumOf<typename std::decay_t<E>::value_type>>()(
        detail::accumulate_expression("sum", Sum(), std::forward<E>(expression)).total);
  }
}

/// The mean of an expression. Collective.
/// @param expression Arithmetic on arrays.
/// @param along Nothing for a number; or axes and `keepdims`, for an array.
template <class E, class... Along, detail::IfExpression<E> = 0>
auto mean(E&& expression, const Along&... along) {
  if constexpr (sizeof...(Along) > 0) {
    return detail::sum_expression_along<detail::MeanOf<typename std::decay_t<E>::value_type>>(
        true, std::forward<E>(expression), along...);
  } else {
    using Mean = detail::MeanOf<typename std::decay_t<E>::value_type>;
    const auto [total, shape] =
        detail::accumulate_expression("mean", Sum(), detail::apply<detail::Convert<Mean>>(std::forward<E>(expression)));
    return detail::Convert<Mean>()(total / static_cast<double>(shape.size()));
  }
}

/// The smallest element of an expression, or NaN if there is one. Throws if it is empty. Collective.
/// @param expression Arithmetic on arrays.
/// @param along Nothing for a number; or axes and `keepdims`, for an array.
template <class E, class... Along, detail::IfExpression<E> = 0>
auto min(E&& expression, const Along&... along) {
  if constexpr (sizeof...(Along) > 0) {
    return min(evaluate(std::forward<E>(expression)), along...);
  } else {
    return detail::extreme_of_expression<Min>("min", std::forward<E>(expression));
  }
}

/// The largest element of an expression, or NaN if there is one. Throws if it is empty. Collective.
/// @param expression Arithmetic on arrays.
/// @param along Nothing for a number; or axes and `keepdims`, for an array.
template <class E, class... Along, detail::IfExpression<E> = 0>
auto max(E&& expression, const Along&... along) {
  if constexpr (sizeof...(Along) > 0) {
    return max(evaluate(std::forward<E>(expression)), along...);
  } else {
    return detail::extreme_of_expression<Max>("max", std::forward<E>(expression));
  }
}

/// Whether some element of an expression is other than zero. Collective.
/// @param expression Arithmetic on arrays.
/// @param along Nothing for a number; or axes and `keepdims`, for an array.
template <class E, class... Along, detail::IfExpression<E> = 0>
auto any(E&& expression, const Along&... along) {
  if constexpr (sizeof...(Along) > 0) {
    return any(evaluate(std::forward<E>(expression)), along...);
  } else {
    const auto [zeros, shape] = detail::accumulate_expression(
        "any", Sum(), detail::apply<detail::elementwise::Not>(std::forward<E>(expression)));
    return zeros < shape.size();
  }
}

/// Whether every element of an expression is other than zero. Collective.
/// @param expression Arithmetic on arrays.
/// @param along Nothing for a number; or axes and `keepdims`, for an array.
template <class E, class... Along, detail::IfExpression<E> = 0>
auto all(E&& expression, const Along&... along) {
  if constexpr (sizeof...(Along) > 0) {
    return all(evaluate(std::forward<E>(expression)), along...);
  } else {
    return detail::accumulate_expression("all", Sum(),
                                         detail::apply<detail::elementwise::Not>(std::forward<E>(expression)))
               .total == 0;
  }
}

}  // namespace kshard
