#pragma once

#include <kshard/array/reshard.hpp>
#include <kshard/core/detail/function_ref.hpp>
#include <kshard/linalg/matmul.hpp>

namespace kshard::detail {

using LinearMap = FunctionRef<void(const AnyArray& out, const AnyArray& in)>;

template <class F, class T>
inline constexpr bool is_matrix_of = std::is_convertible_v<F&, Array<const T, 2>>;

/// A matrix, or a user's function `f(out, in)`, as something that a `LinearMap` can refer to.
template <class T, int Rank, int InRank = Rank, class F>
auto erase_map(F& f) {
  return [&f](const AnyArray& out, const AnyArray& in) {
    Array<T, Rank> result(out);
    Array<T, InRank> argument(in);
    if constexpr (is_matrix_of<F, T>) {
      matmul_into(result, f, argument);
    } else {
      f(result, argument);
      const bool was_assigned = &result.erased().state() != &out.state();
      if (was_assigned) reshard_into(Array<T, Rank>(out), result);
    }
  };
}

}  // namespace kshard::detail
