#pragma once

// The operations that `reduce` takes.

#include <kshard/core/detail/convert.hpp>

#include <limits>

namespace kshard {

namespace detail {

std::string list_text(const ElementType& type, const void* numbers, int count);

}  // namespace detail

/// Several numbers that are reduced together, each by itself, in one pass and one message. An aggregate.
template <class T, int N>
struct Values {
  T values[N];  ///< In the order of the braces.

  /// One of the numbers, to write.
  /// @param i From 0 to `N - 1`; it is not checked.
  KSHARD_FUNCTION constexpr T& operator[](int i) { return values[i]; }

  /// One of the numbers.
  /// @param i From 0 to `N - 1`; it is not checked.
  KSHARD_FUNCTION constexpr const T& operator[](int i) const { return values[i]; }
};

/// As in "(1, 2.5)".
/// @param values What to describe.
template <class T, int N>
std::string to_string(const Values<T, N>& values) {
  return detail::list_text(element_type<T>(), values.values, N);
}

/// Adds. Reals accumulate in double, and integers in 64 bits.
struct Sum {};

/// "Sum".
inline std::string to_string(const Sum& /*op*/) { return "Sum"; }

/// The minimum. A NaN wins, as in NumPy. Of no values it is infinity, or the largest integer.
struct Min {};

/// "Min".
inline std::string to_string(const Min& /*op*/) { return "Min"; }

/// The maximum. A NaN wins, as in NumPy. Of no values it is minus infinity, or the lowest integer.
struct Max {};

/// "Max".
inline std::string to_string(const Max& /*op*/) { return "Max"; }

/// The user's own operation, on any trivially copyable type. `combine(a, b)` is associative and commutative, and runs
/// on both the device and the host. The identity has the type of the result, so it does not compile if that is narrower
/// than the values, or than what `combine` returns.
template <class T, class Combine>
struct Reducer {
  using Value = T;  ///< The type in which it accumulates, and of the result.

  T identity;       ///< `combine(identity, x)` is `x`. It is the result of no values.
  Combine combine;  ///< Takes two values, and returns one.
};

/// "Reducer".
template <class T, class Combine>
std::string to_string(const Reducer<T, Combine>& /*op*/) {
  return "Reducer";
}

/// Lets `Reducer{0.0, combine}` deduce its types.
template <class T, class Combine>
Reducer(T, Combine) -> Reducer<T, Combine>;

namespace detail {

/// The type in which a sum of `T` accumulates, and the one in which it is returned.
template <class T>
using Accumulator =
    std::conditional_t<is_complex<T>, Kokkos::complex<double>,
                       std::conditional_t<std::is_floating_point_v<T>, double,
                                          std::conditional_t<std::is_signed_v<T> || std::is_same_v<const T, const bool>,
                                                             Index, std::uint64_t>>>;

template <class T>
using SumOf = std::conditional_t<std::is_integral_v<T>, Accumulator<T>, std::remove_const_t<T>>;

struct Add {
  template <class T>
  KOKKOS_FORCEINLINE_FUNCTION T operator()(const T& a, const T& b) const {
    return a + b;
  }

  /// Wraps around, as NumPy does, where a signed sum would be undefined.
  KOKKOS_FORCEINLINE_FUNCTION Index operator()(Index a, Index b) const {
    return static_cast<Index>(static_cast<std::uint64_t>(a) + static_cast<std::uint64_t>(b));
  }
};

struct Multiply {
  template <class T>
  KOKKOS_FORCEINLINE_FUNCTION T operator()(const T& a, const T& b) const {
    return a * b;
  }

  KOKKOS_FORCEINLINE_FUNCTION Index operator()(Index a, Index b) const {
    return static_cast<Index>(static_cast<std::uint64_t>(a) * static_cast<std::uint64_t>(b));
  }
};

template <class T>
KOKKOS_FORCEINLINE_FUNCTION bool is_nan(const T& value) {
  return value != value;  // NOLINT(misc-redundant-expression)
}

template <bool IsMin>
struct Extreme {
  template <class T>
  KOKKOS_FORCEINLINE_FUNCTION T operator()(const T& a, const T& b) const {
    const T extreme = (IsMin ? a < b : b < a) ? a : b;  // in this form a CPU has an instruction for it
    return is_nan(a) ? a : extreme;
  }
};

template <class Combine>
struct EachValue {
  Combine combine;

  template <class T, int N>
  KOKKOS_FORCEINLINE_FUNCTION Values<T, N> operator()(const Values<T, N>& a, const Values<T, N>& b) const {
    Values<T, N> result{};
    for (int i = 0; i < N; ++i) result[i] = combine(a[i], b[i]);
    return result;
  }
};

template <class R, int N>
struct Convert<Values<R, N>> {
  template <class T>
  KOKKOS_FORCEINLINE_FUNCTION Values<R, N> operator()(const Values<T, N>& values) const {
    Values<R, N> result{};
    for (int i = 0; i < N; ++i) result[i] = Convert<R>()(values[i]);
    return result;
  }
};

template <class R, class T, int N>
inline constexpr bool truncates<Values<R, N>, Values<T, N>> = truncates<R, T>;

/// The bytes of an integer, or of each real part of a number. 0 for any other type.
template <class T>
inline constexpr std::size_t precision_of = is_complex<T> ? sizeof(T) / 2 : (std::is_arithmetic_v<T> ? sizeof(T) : 0);

/// Whether `R` is a lesser kind of number than `T`, or the same kind with fewer bits.
template <class R, class T>
inline constexpr bool narrows = truncates<R, T> || (std::is_integral_v<R> == std::is_integral_v<T> &&
                                                    precision_of<R> != 0 && precision_of<R> < precision_of<T>);

template <class R, class T, int N>
inline constexpr bool narrows<Values<R, N>, Values<T, N>> = narrows<R, T>;

/// How an operation applies to values of type `T`: the `Reducer` that `make` gives, and the type of the result.
template <class Op, class T>
struct Reduction {
  static_assert(std::is_same_v<Op, Min> || std::is_same_v<Op, Max>, "kshard: reduce by Sum, Min, Max or a Reducer");
  static_assert(std::is_arithmetic_v<T>, "kshard: only real numbers have a minimum and a maximum");
  using Result = T;

  static auto make(Op /*op*/) {
    using Limits = std::numeric_limits<T>;
    constexpr bool is_min = std::is_same_v<Op, Min>;
    if constexpr (Limits::has_infinity)
      return Reducer{is_min ? Limits::infinity() : -Limits::infinity(), Extreme<is_min>()};
    return Reducer{is_min ? Limits::max() : Limits::lowest(), Extreme<is_min>()};
  }
};

template <class T>
struct Reduction<Sum, T> {
  static_assert(is_number<T>, "kshard: Sum adds numbers, or Values of numbers; use a Reducer for other types");
  using Result = SumOf<T>;

  static auto make(Sum /*op*/) { return Reducer{Accumulator<T>(0), Add()}; }
};

template <class Op, class T, int N>
struct ReductionOfValues {
  using Result = Values<typename Reduction<Op, T>::Result, N>;

  static auto make(Op op) {
    const auto one = Reduction<Op, T>::make(op);
    Values<decltype(one.identity), N> identity{};
    for (auto& value : identity.values) value = one.identity;
    return Reducer{identity, EachValue<decltype(one.combine)>{one.combine}};
  }
};

template <class T, int N>
struct Reduction<Sum, Values<T, N>> : ReductionOfValues<Sum, T, N> {};
template <class T, int N>
struct Reduction<Min, Values<T, N>> : ReductionOfValues<Min, T, N> {};
template <class T, int N>
struct Reduction<Max, Values<T, N>> : ReductionOfValues<Max, T, N> {};

template <class V, class Combine, class T>
struct Reduction<Reducer<V, Combine>, T> {
  using Result = V;
  using Combined = std::decay_t<std::invoke_result_t<const Combine&, const V&, const V&>>;

  // C++ computes with small integers as `int`, and gives a `bool` for && and ||.
  static constexpr bool is_promoted = std::is_integral_v<V> && std::is_same_v<Combined, int>;
  static constexpr bool is_logical = std::is_same_v<Combined, bool>;

  static_assert(!narrows<V, T> && (!narrows<V, Combined> || is_promoted),
                "kshard: the Reducer's identity has a narrower type than the values, which would be truncated; give it "
                "theirs, as in Reducer{0.0, combine} or Reducer{Index(0), combine}");
  static_assert(!narrows<Combined, V> || is_logical,
                "kshard: the Reducer's combine returns a narrower type than its identity has, and would truncate");

  static const Reducer<V, Combine>& make(const Reducer<V, Combine>& reducer) { return reducer; }
};

}  // namespace detail
}  // namespace kshard
