#pragma once

// Functions of the elements of arrays and expressions. Each gives a lazy `Expression`. Where the result cannot be an
// integer, integers are taken as `double`.

#include <kshard/array/detail/elementwise.hpp>
#include <kshard/array/expression.hpp>

namespace kshard {

/// The exponential.
/// @param x Real or complex numbers.
template <class X, detail::IfArrays<X> = 0>
auto exp(X&& x) {
  return detail::apply<detail::elementwise::Exp>(std::forward<X>(x));
}

/// The natural logarithm.
/// @param x Real or complex numbers.
template <class X, detail::IfArrays<X> = 0>
auto log(X&& x) {
  return detail::apply<detail::elementwise::Log>(std::forward<X>(x));
}

/// The square root.
/// @param x Real or complex numbers.
template <class X, detail::IfArrays<X> = 0>
auto sqrt(X&& x) {
  return detail::apply<detail::elementwise::Sqrt>(std::forward<X>(x));
}

/// The sine.
/// @param x Real or complex numbers.
template <class X, detail::IfArrays<X> = 0>
auto sin(X&& x) {
  return detail::apply<detail::elementwise::Sin>(std::forward<X>(x));
}

/// The cosine.
/// @param x Real or complex numbers.
template <class X, detail::IfArrays<X> = 0>
auto cos(X&& x) {
  return detail::apply<detail::elementwise::Cos>(std::forward<X>(x));
}

/// The tangent.
/// @param x Real or complex numbers.
template <class X, detail::IfArrays<X> = 0>
auto tan(X&& x) {
  return detail::apply<detail::elementwise::Tan>(std::forward<X>(x));
}

/// The hyperbolic sine.
/// @param x Real or complex numbers.
template <class X, detail::IfArrays<X> = 0>
auto sinh(X&& x) {
  return detail::apply<detail::elementwise::Sinh>(std::forward<X>(x));
}

/// The hyperbolic cosine.
/// @param x Real or complex numbers.
template <class X, detail::IfArrays<X> = 0>
auto cosh(X&& x) {
  return detail::apply<detail::elementwise::Cosh>(std::forward<X>(x));
}

/// The hyperbolic tangent.
/// @param x Real or complex numbers.
template <class X, detail::IfArrays<X> = 0>
auto tanh(X&& x) {
  return detail::apply<detail::elementwise::Tanh>(std::forward<X>(x));
}

/// The inverse sine.
/// @param x Real numbers.
template <class X, detail::IfArrays<X> = 0>
auto asin(X&& x) {
  return detail::apply<detail::elementwise::Asin>(std::forward<X>(x));
}

/// The inverse cosine.
/// @param x Real numbers.
template <class X, detail::IfArrays<X> = 0>
auto acos(X&& x) {
  return detail::apply<detail::elementwise::Acos>(std::forward<X>(x));
}

/// The inverse tangent.
/// @param x Real numbers.
template <class X, detail::IfArrays<X> = 0>
auto atan(X&& x) {
  return detail::apply<detail::elementwise::Atan>(std::forward<X>(x));
}

/// The logarithm to base 2.
/// @param x Real numbers.
template <class X, detail::IfArrays<X> = 0>
auto log2(X&& x) {
  return detail::apply<detail::elementwise::Log2>(std::forward<X>(x));
}

/// The logarithm to base 10.
/// @param x Real numbers.
template <class X, detail::IfArrays<X> = 0>
auto log10(X&& x) {
  return detail::apply<detail::elementwise::Log10>(std::forward<X>(x));
}

/// `log(1 + x)`, accurate near 0.
/// @param x Real numbers.
template <class X, detail::IfArrays<X> = 0>
auto log1p(X&& x) {
  return detail::apply<detail::elementwise::Log1p>(std::forward<X>(x));
}

/// `exp(x) - 1`, accurate near 0.
/// @param x Real numbers.
template <class X, detail::IfArrays<X> = 0>
auto expm1(X&& x) {
  return detail::apply<detail::elementwise::Expm1>(std::forward<X>(x));
}

/// The cube root.
/// @param x Real numbers.
template <class X, detail::IfArrays<X> = 0>
auto cbrt(X&& x) {
  return detail::apply<detail::elementwise::Cbrt>(std::forward<X>(x));
}

/// The error function.
/// @param x Real numbers.
template <class X, detail::IfArrays<X> = 0>
auto erf(X&& x) {
  return detail::apply<detail::elementwise::Erf>(std::forward<X>(x));
}

/// Rounds down, to a real number.
/// @param x Real numbers.
template <class X, detail::IfArrays<X> = 0>
auto floor(X&& x) {
  return detail::apply<detail::elementwise::Floor>(std::forward<X>(x));
}

/// Rounds up, to a real number.
/// @param x Real numbers.
template <class X, detail::IfArrays<X> = 0>
auto ceil(X&& x) {
  return detail::apply<detail::elementwise::Ceil>(std::forward<X>(x));
}

/// Rounds to the nearest whole real number, and ties to the even one, as NumPy's `round` does.
/// @param x Real numbers.
template <class X, detail::IfArrays<X> = 0>
auto rint(X&& x) {
  return detail::apply<detail::elementwise::Rint>(std::forward<X>(x));
}

/// The magnitude, which is real.
/// @param x Real or complex numbers.
template <class X, detail::IfArrays<X> = 0>
auto abs(X&& x) {
  return detail::apply<detail::elementwise::Abs>(std::forward<X>(x));
}

/// `x * x`, which reads `x` once.
/// @param x Real or complex numbers.
template <class X, detail::IfArrays<X> = 0>
auto square(X&& x) {
  return detail::apply<detail::elementwise::Square>(std::forward<X>(x));
}

/// The real part.
/// @param x Real or complex numbers.
template <class X, detail::IfArrays<X> = 0>
auto real(X&& x) {
  return detail::apply<detail::elementwise::Real>(std::forward<X>(x));
}

/// The imaginary part.
/// @param x Real or complex numbers.
template <class X, detail::IfArrays<X> = 0>
auto imag(X&& x) {
  return detail::apply<detail::elementwise::Imag>(std::forward<X>(x));
}

/// The complex conjugate.
/// @param x Real or complex numbers.
template <class X, detail::IfArrays<X> = 0>
auto conj(X&& x) {
  return detail::apply<detail::elementwise::Conj>(std::forward<X>(x));
}

/// Where some part is NaN.
/// @param x Real or complex numbers.
template <class X, detail::IfArrays<X> = 0>
auto isnan(X&& x) {
  return detail::apply<detail::elementwise::Isnan>(std::forward<X>(x));
}

/// Where some part is infinite.
/// @param x Real or complex numbers.
template <class X, detail::IfArrays<X> = 0>
auto isinf(X&& x) {
  return detail::apply<detail::elementwise::Isinf>(std::forward<X>(x));
}

/// Where no part is infinite or NaN.
/// @param x Real or complex numbers.
template <class X, detail::IfArrays<X> = 0>
auto isfinite(X&& x) {
  return detail::apply<detail::elementwise::Isfinite>(std::forward<X>(x));
}

/// -1, 0 or 1, and NaN for NaN.
/// @param x Real numbers.
template <class X, detail::IfArrays<X> = 0>
auto sign(X&& x) {
  return detail::apply<detail::elementwise::Sign>(std::forward<X>(x));
}

/// `a` to the power of `b`. For a square, `square` is faster.
/// @param a,b Arrays, expressions, or one number.
template <class A, class B, detail::IfArrays<A, B> = 0>
auto pow(A&& a, B&& b) {
  return detail::apply_to_pair<detail::elementwise::Pow>(std::forward<A>(a), std::forward<B>(b));
}

/// The angle of the point (`b`, `a`), from -pi to pi.
/// @param a,b Arrays, expressions, or one number.
template <class A, class B, detail::IfArrays<A, B> = 0>
auto atan2(A&& a, B&& b) {
  return detail::apply_to_pair<detail::elementwise::Atan2>(std::forward<A>(a), std::forward<B>(b));
}

/// The length of (`a`, `b`), without overflow on the way.
/// @param a,b Arrays, expressions, or one number.
template <class A, class B, detail::IfArrays<A, B> = 0>
auto hypot(A&& a, B&& b) {
  return detail::apply_to_pair<detail::elementwise::Hypot>(std::forward<A>(a), std::forward<B>(b));
}

/// The lesser of the two, or NaN if either is.
/// @param a,b Arrays, expressions, or one number.
template <class A, class B, detail::IfArrays<A, B> = 0>
auto minimum(A&& a, B&& b) {
  return detail::apply_to_pair<detail::elementwise::Minimum>(std::forward<A>(a), std::forward<B>(b));
}

/// The greater of the two, or NaN if either is.
/// @param a,b Arrays, expressions, or one number.
template <class A, class B, detail::IfArrays<A, B> = 0>
auto maximum(A&& a, B&& b) {
  return detail::apply_to_pair<detail::elementwise::Maximum>(std::forward<A>(a), std::forward<B>(b));
}

/// The elements, brought within bounds.
/// @param x Real numbers.
/// @param low,high Arrays, expressions or numbers.
template <class X, class Low, class High, detail::IfArrays<X> = 0>
auto clip(X&& x, Low&& low, High&& high) {
  return minimum(maximum(std::forward<X>(x), std::forward<Low>(low)), std::forward<High>(high));
}

/// `a` where the mask is other than zero, and `b` elsewhere. Both are computed everywhere.
/// @param mask An array or an expression.
/// @param a,b Arrays, expressions or numbers.
template <class Mask, class A, class B, detail::IfArrays<Mask> = 0, detail::IfArrays<Mask, A, B> = 0>
auto where(Mask&& mask, A&& a, B&& b) {
  return detail::join(detail::elementwise::Where(), detail::operand_beside<bool>(std::forward<Mask>(mask)),
                      detail::operand_beside<B>(std::forward<A>(a)), detail::operand_beside<A>(std::forward<B>(b)));
}

/// The elements of an expression, converted as by `static_cast`.
/// @param x An expression. Of an array, `astype` makes a new one at once.
template <class R, class X, detail::IfExpression<X> = 0>
auto astype(X&& x) {
  return detail::apply<detail::Convert<R>>(std::forward<X>(x));
}

}  // namespace kshard
