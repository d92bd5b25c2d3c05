#pragma once

// The inverse error function as JAX computes it on a CPU, which is not the correctly rounded one. The coefficients are
// from M. Giles, "Approximating the erfinv function", and from the Cephes library's log1p.
//
// Every backend must give the same bits. So the logarithm is our own, each fused step is written out, and no plain
// product feeds a sum, which a compiler would be free to fuse.

#include <kshard/core/detail/convert.hpp>

#include <cmath>

namespace kshard::detail {

template <class T>
KOKKOS_FORCEINLINE_FUNCTION T rounded_product(T a, T b) {
  return std::fma(a, b, T(0));
}

/// A polynomial, the highest power first.
template <class T, class... Coefficients>
KOKKOS_FORCEINLINE_FUNCTION T horner(T x, double first, Coefficients... rest) {
  T sum = static_cast<T>(first);
  ((sum = std::fma(sum, x, static_cast<T>(rest))), ...);
  return sum;
}

/// The logarithm of a positive, normal number, within one ulp of a `T`. It has no branch, and so vectorises.
template <class T>
KOKKOS_FORCEINLINE_FUNCTION T logarithm(double x) {
  // x = 2^e * (1 + f), with 1 + f between sqrt(1/2) and sqrt(2).
  constexpr std::uint64_t root_half = 0x3FE6A09E667F3BCD;
  constexpr std::uint64_t one = 0x3FF0000000000000;
  const std::uint64_t shifted = bit_cast<std::uint64_t>(x) + (one - root_half);
  const double e = bit_cast<double>(shifted >> 52U | bit_cast<std::uint64_t>(0x1p52)) - (0x1p52 + 1023);
  const double f = bit_cast<double>((shifted & 0xFFFFFFFFFFFFF) + root_half) - 1;

  // log(1 + f) = 2 atanh(s) = f - s * (f - z * series(z))
  const double s = f / (2 + f);
  const double z = s * s;
  const double series = sizeof(T) == 4 ? horner(z, 2. / 11, 2. / 9, 2. / 7, 2. / 5, 2. / 3)
                                       : horner(z, 2. / 23, 2. / 21, 2. / 19, 2. / 17, 2. / 15, 2. / 13, 2. / 11,
                                                2. / 9, 2. / 7, 2. / 5, 2. / 3);
  constexpr double ln2_high = 0x1.62e42fefa39efp-1;
  constexpr double ln2_low = 0x1.abc9e3b39803fp-56;
  const double small = std::fma(s, std::fma(z, series, -f), e * ln2_low);
  const double large = std::fma(e, ln2_high, f);
  return static_cast<T>(large + ((std::fma(e, ln2_high, -large) + f) + small));
}

/// `-log(1 - x^2)`, which chooses among the polynomials.
template <class T>
KOKKOS_FORCEINLINE_FUNCTION T erfinv_depth(T x) {
  const T q = -rounded_product(x, x);
  const T s = q * q;
  const T ratio = horner(q, 4.52700008624452e-05, 0.49854102823193375, 6.578732594206104, 29.911919328553072,
                         60.94966798098779, 57.11296359058554, 20.039553499201283) /
                  horner(q, 1.0, 15.062909083469192, 83.04756596796722, 221.76239823732857, 309.09872225312057,
                         216.42788614495947, 60.11866049760384);
  const T near_zero = q + std::fma(T(-0.5), s, (q * s) * ratio);
  const T elsewhere = logarithm<T>(1 + q);
  return -(q > static_cast<T>(-0.41421356237309504880) ? near_zero : elsewhere);
}

/// The depth below which `erfinv_center` holds: for all but 0.3% of uniform draws.
template <class T>
inline constexpr T center_depth = sizeof(T) == 4 ? T(5) : T(6.25);

/// These give `erfinv(x) / x` from the depth.
KOKKOS_FORCEINLINE_FUNCTION float erfinv_center(float w) {
  return horner(w - 2.5F, 2.81022636e-08F, 3.43273939e-07F, -3.5233877e-06F, -4.39150654e-06F, 0.00021858087F,
                -0.00125372503F, -0.00417768164F, 0.246640727F, 1.50140941F);
}

KOKKOS_INLINE_FUNCTION float erfinv_tail(float w) {
  return horner(std::sqrt(w) - 3, -0.000200214257F, 0.000100950558F, 0.00134934322F, -0.00367342844F, 0.00573950773F,
                -0.0076224613F, 0.00943887047F, 1.00167406F, 2.83297682F);
}

KOKKOS_FORCEINLINE_FUNCTION double erfinv_center(double w) {
  return horner(w - 3.125, -3.64441206401782e-21, -1.6850591381820166e-19, 1.28584807152564e-18, 1.1157877678025181e-17,
                -1.333171662854621e-16, 2.0972767875968562e-17, 6.637638134358324e-15, -4.054566272975207e-14,
                -8.151934197605472e-14, 2.6335093153082323e-12, -1.2975133253453532e-11, -5.415412054294628e-11,
                1.0512122733215323e-09, -4.112633980346984e-09, -2.9070369957882005e-08, 4.2347877827932404e-07,
                -1.3654692000834679e-06, -1.3882523362786469e-05, 0.00018673420803405714, -0.000740702534166267,
                -0.006033670871430149, 0.24015818242558962, 1.6536545626831027);
}

KOKKOS_INLINE_FUNCTION double erfinv_tail(double w) {
  if (w < 16) {
    return horner(std::sqrt(w) - 3.25, 2.2137376921775787e-09, 9.075656193888539e-08, -2.7517406297064545e-07,
                  1.8239629214389228e-08, 1.5027403968909828e-06, -4.013867526981546e-06, 2.9234449089955446e-06,
                  1.2475304481671779e-05, -4.7318229009055734e-05, 6.828485145957318e-05, 2.4031110387097894e-05,
                  -0.0003550375203628475, 0.0009532893797373805, -0.0016882755560235047, 0.002491442096107851,
                  -0.003751208507569241, 0.005370914553590064, 1.0052589676941592, 3.0838856104922208);
  }
  return horner(std::sqrt(w) - 5, -2.7109920616438573e-11, -2.555641816996525e-10, 1.5076572693500548e-09,
                -3.789465440126737e-09, 7.61570120807834e-09, -1.496002662714924e-08, 2.914795345090108e-08,
                -6.771199775845234e-08, 2.2900482228026655e-07, -9.9298272942317e-07, 4.526062597223154e-06,
                -1.968177810553167e-05, 7.599527703001776e-05, -0.00021503011930044477, -0.00013871931833623122,
                1.0103004648645344, 4.849906401408584);
}

}  // namespace kshard::detail
