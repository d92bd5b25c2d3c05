#pragma once

// What the operators and functions of expressions do to one element.

#include <kshard/array/detail/promotion.hpp>
#include <kshard/array/reducers.hpp>

#include <tuple>

namespace kshard::detail::elementwise {

template <class... T>
KOKKOS_FORCEINLINE_FUNCTION constexpr void expect_real() {
  static_assert(!(is_complex<T> || ...),
                "kshard: this is not defined for complex numbers; take real, imag or abs first");
}

/// The base of an operation whose result does not have the type of its integers, so that a number beside them keeps
/// its own: `bytes > -1` holds, where `bytes + -1` is an error.
struct TakesAnyInteger {};

struct TakesItsOwnIntegers {};

template <class T>
KOKKOS_FORCEINLINE_FUNCTION bool is_negative([[maybe_unused]] const T& value) {
  if constexpr (std::is_signed_v<T>) return value < 0;
  return false;
}

/// Integers wrap around, as in NumPy, where a signed overflow would be undefined.
template <class R, class T>
KOKKOS_FORCEINLINE_FUNCTION auto wrapping(const T& value) {
  if constexpr (std::is_integral_v<R>) {
    return static_cast<std::common_type_t<unsigned, std::make_unsigned_t<R>>>(static_cast<R>(value));
  } else {
    return as_operand_of<R>(value);
  }
}

// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are operators
#define KSHARD_ARITHMETIC(Name, op, Widened)                                                                 \
  struct Name : std::conditional_t<std::is_integral_v<Widened<int>>, TakesItsOwnIntegers, TakesAnyInteger> { \
    template <class T, class U, class R = Widened<Promoted<T, U>>>                                           \
    KOKKOS_FORCEINLINE_FUNCTION R operator()(const T& a, const U& b) const {                                 \
      return static_cast<R>(wrapping<R>(a) op wrapping<R>(b));                                               \
    }                                                                                                        \
  }

#define KSHARD_BITWISE(Name, op)                                                                                     \
  struct Name {                                                                                                      \
    template <class T, class U, class R = Promoted<T, U>>                                                            \
    KOKKOS_FORCEINLINE_FUNCTION R operator()(const T& a, const U& b) const {                                         \
      static_assert(std::is_integral_v<R>, "kshard: &, | and ^ take booleans or integers; write (a > 0) & (b > 0)"); \
      return static_cast<R>(static_cast<R>(a) op static_cast<R>(b));                                                 \
    }                                                                                                                \
  }

// A signed and an unsigned integer of 64 bits have no common type that holds both.
#define KSHARD_COMPARISON(Name, op, takes_complex)                                              \
  struct Name : TakesAnyInteger {                                                               \
    template <class T, class U, class R = Promoted<T, U>>                                       \
    KOKKOS_FORCEINLINE_FUNCTION bool operator()(const T& a, const U& b) const {                 \
      if constexpr (!(takes_complex)) expect_real<R>();                                         \
      if constexpr (std::is_integral_v<T> && std::is_integral_v<U> && !std::is_integral_v<R>) { \
        if (is_negative(a) || is_negative(b)) return static_cast<R>(a) op static_cast<R>(b);    \
        return static_cast<std::uint64_t>(a) op static_cast<std::uint64_t>(b);                  \
      }                                                                                         \
      return Convert<R>()(a) op Convert<R>()(b);                                                \
    }                                                                                           \
  }

// NOLINTEND(bugprone-macro-parentheses)

#define KSHARD_REAL_FUNCTION(Name, name_in_std)                                 \
  struct Name : TakesAnyInteger {                                               \
    template <class... T, class R = Inexact<Promoted<First<T...>, Last<T...>>>> \
    KOKKOS_FORCEINLINE_FUNCTION R operator()(const T&... x) const {             \
      expect_real<R>();                                                         \
      return std::name_in_std(static_cast<R>(x)...);                            \
    }                                                                           \
  }

#define KSHARD_COMPLEX_FUNCTION(Name, name_in_std)                        \
  struct Name {                                                           \
    template <class T>                                                    \
    KOKKOS_FORCEINLINE_FUNCTION Inexact<T> operator()(const T& x) const { \
      if constexpr (is_complex<T>) {                                      \
        return Kokkos::name_in_std(x);                                    \
      } else {                                                            \
        return std::name_in_std(static_cast<Inexact<T>>(x));              \
      }                                                                   \
    }                                                                     \
  }

template <class... T>
using First = std::tuple_element_t<0, std::tuple<T...>>;

template <class... T>
using Last = std::tuple_element_t<sizeof...(T) - 1, std::tuple<T...>>;

KSHARD_ARITHMETIC(Plus, +, Counting);
KSHARD_ARITHMETIC(Minus, -, Counting);
KSHARD_ARITHMETIC(TimesNumbers, *, Counting);
KSHARD_ARITHMETIC(Over, /, Inexact);
KSHARD_BITWISE(BitAnd, &);
KSHARD_BITWISE(BitOr, |);
KSHARD_BITWISE(BitXor, ^);
KSHARD_COMPARISON(Equal, ==, true);
KSHARD_COMPARISON(NotEqual, !=, true);
KSHARD_COMPARISON(Less, <, false);
KSHARD_COMPARISON(LessEqual, <=, false);
KSHARD_COMPARISON(Greater, >, false);
KSHARD_COMPARISON(GreaterEqual, >=, false);
KSHARD_COMPLEX_FUNCTION(Exp, exp);
KSHARD_COMPLEX_FUNCTION(Log, log);
KSHARD_COMPLEX_FUNCTION(Sqrt, sqrt);
KSHARD_COMPLEX_FUNCTION(Sin, sin);
KSHARD_COMPLEX_FUNCTION(Cos, cos);
KSHARD_COMPLEX_FUNCTION(Tan, tan);
KSHARD_COMPLEX_FUNCTION(Sinh, sinh);
KSHARD_COMPLEX_FUNCTION(Cosh, cosh);
KSHARD_COMPLEX_FUNCTION(Tanh, tanh);
KSHARD_REAL_FUNCTION(Asin, asin);
KSHARD_REAL_FUNCTION(Acos, acos);
KSHARD_REAL_FUNCTION(Atan, atan);
KSHARD_REAL_FUNCTION(Log2, log2);
KSHARD_REAL_FUNCTION(Log10, log10);
KSHARD_REAL_FUNCTION(Log1p, log1p);
KSHARD_REAL_FUNCTION(Expm1, expm1);
KSHARD_REAL_FUNCTION(Cbrt, cbrt);
KSHARD_REAL_FUNCTION(Erf, erf);
KSHARD_REAL_FUNCTION(Floor, floor);
KSHARD_REAL_FUNCTION(Ceil, ceil);
KSHARD_REAL_FUNCTION(Rint, rint);
KSHARD_REAL_FUNCTION(Atan2, atan2);
KSHARD_REAL_FUNCTION(Hypot, hypot);

#undef KSHARD_ARITHMETIC
#undef KSHARD_BITWISE
#undef KSHARD_COMPARISON
#undef KSHARD_REAL_FUNCTION
#undef KSHARD_COMPLEX_FUNCTION

struct Times {
  template <class T, class U>
  KOKKOS_FORCEINLINE_FUNCTION Promoted<T, U> operator()(const T& a, const U& b) const {
    return static_cast<Promoted<T, U>>(TimesNumbers()(a, b));  // that of two masks is a mask
  }
};

struct Negate {
  template <class T>
  KOKKOS_FORCEINLINE_FUNCTION Counting<T> operator()(const T& x) const {
    return static_cast<Counting<T>>(-wrapping<Counting<T>>(x));
  }
};

struct Not {
  template <class T>
  KOKKOS_FORCEINLINE_FUNCTION bool operator()(const T& x) const {
    return x == T(0);
  }
};

struct Invert {
  template <class T>
  KOKKOS_FORCEINLINE_FUNCTION T operator()(const T& x) const {
    static_assert(std::is_integral_v<T>, "kshard: ~ takes booleans or integers");
    if constexpr (std::is_same_v<T, bool>) {
      return !x;
    } else {
      return static_cast<T>(~x);
    }
  }
};

struct Square {
  template <class T>
  KOKKOS_FORCEINLINE_FUNCTION T operator()(const T& x) const {
    return Times()(x, x);
  }
};

struct Pow : TakesAnyInteger {
  template <class T, class U, class R = Inexact<Promoted<T, U>>>
  KOKKOS_FORCEINLINE_FUNCTION R operator()(const T& x, const U& y) const {
    if constexpr (is_complex<R>) {
      return Kokkos::pow(Convert<R>()(x), as_operand_of<R>(y));
    } else {
      return std::pow(static_cast<R>(x), static_cast<R>(y));
    }
  }
};

struct Abs {
  template <class T>
  KOKKOS_FORCEINLINE_FUNCTION RealOf<T> operator()(const T& x) const {
    if constexpr (is_complex<T>) {
      return std::hypot(x.real(), x.imag());
    } else if constexpr (std::is_floating_point_v<T>) {
      return std::fabs(x);
    } else if constexpr (std::is_signed_v<T>) {
      return x < 0 ? Negate()(x) : x;
    } else {
      return x;
    }
  }
};

struct Sign {
  template <class T>
  KOKKOS_FORCEINLINE_FUNCTION T operator()(const T& x) const {
    expect_real<T>();
    if (x > T(0)) return T(1);
    return x == T(0) || is_nan(x) ? x : static_cast<T>(-1);
  }
};

struct Real {
  template <class T>
  KOKKOS_FORCEINLINE_FUNCTION RealOf<T> operator()(const T& x) const {
    if constexpr (is_complex<T>) {
      return x.real();
    } else {
      return x;
    }
  }
};

struct Imag {
  template <class T>
  KOKKOS_FORCEINLINE_FUNCTION RealOf<T> operator()([[maybe_unused]] const T& x) const {
    if constexpr (is_complex<T>) {
      return x.imag();
    } else {
      return T(0);
    }
  }
};

struct Conj {
  template <class T>
  KOKKOS_FORCEINLINE_FUNCTION T operator()(const T& x) const {
    if constexpr (is_complex<T>) {
      return T(x.real(), -x.imag());
    } else {
      return x;
    }
  }
};

struct Isnan {
  template <class T>
  KOKKOS_FORCEINLINE_FUNCTION bool operator()(const T& x) const {
    return is_nan(x);
  }
};

struct Isfinite {
  template <class T>
  KOKKOS_FORCEINLINE_FUNCTION bool operator()(const T& x) const {
    return std::fabs(static_cast<double>(Real()(x))) < HUGE_VAL && std::fabs(static_cast<double>(Imag()(x))) < HUGE_VAL;
  }
};

struct Isinf {
  template <class T>
  KOKKOS_FORCEINLINE_FUNCTION bool operator()(const T& x) const {
    return std::fabs(static_cast<double>(Real()(x))) == HUGE_VAL ||
           std::fabs(static_cast<double>(Imag()(x))) == HUGE_VAL;
  }
};

template <bool IsMin>
struct EitherExtreme {
  template <class T, class U, class R = Promoted<T, U>>
  KOKKOS_FORCEINLINE_FUNCTION R operator()(const T& a, const U& b) const {
    expect_real<R>();
    return Extreme<IsMin>()(static_cast<R>(a), static_cast<R>(b));
  }
};

using Minimum = EitherExtreme<true>;
using Maximum = EitherExtreme<false>;

struct Where {
  template <class Mask, class T, class U, class R = Promoted<T, U>>
  KOKKOS_FORCEINLINE_FUNCTION R operator()(const Mask& mask, const T& a, const U& b) const {
    return Not()(mask) ? Convert<R>()(b) : Convert<R>()(a);
  }
};

}  // namespace kshard::detail::elementwise
