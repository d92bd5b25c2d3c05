#pragma once

// Running sums and products along an axis, which may be cut. All are collective.

#include <kshard/array/statistics.hpp>

namespace kshard {
namespace detail {

enum class Scan { sum, product };

AnyArray scan(Scan kind, const AnyArray& array, const Axis& axis);
void scan_into(Scan kind, const AnyArray& out, const AnyArray& array, const Axis& axis);

}  // namespace detail

/// A new array whose element `i` along the axis is the sum of those up to `i`: as `T`, or in 64 bits for integers.
/// Reals accumulate in double. It is cut and named as the source is. Collective.
/// @param array Real or complex numbers.
/// @param axis By number or name.
template <class T, int Rank>
Array<detail::SumOf<T>, Rank> cumsum(const Array<T, Rank>& array, const Axis& axis) {
  return Array<detail::SumOf<T>, Rank>(detail::scan(detail::Scan::sum, detail::numbers(array), axis));
}

/// The same for a vector. Collective.
/// @param vector Its only axis is meant.
template <class T>
Array<detail::SumOf<T>, 1> cumsum(const Array<T, 1>& vector) {
  return cumsum(vector, 0);
}

/// `cumsum` into an array that exists. Collective.
/// @param out With the source's shape and cuts, and the type that `cumsum` gives. It may be the source.
/// @param array Real or complex numbers.
/// @param axis By number or name.
template <class R, int OutRank, class T, int Rank>
void cumsum_into(const Array<R, OutRank>& out, const Array<T, Rank>& array, const Axis& axis) {
  detail::scan_into(detail::Scan::sum, detail::writable_as<detail::SumOf<T>, Rank>(out), detail::numbers(array), axis);
}

/// The same as `cumsum`, with products. Collective.
/// @param array Real or complex numbers.
/// @param axis By number or name.
template <class T, int Rank>
Array<detail::SumOf<T>, Rank> cumprod(const Array<T, Rank>& array, const Axis& axis) {
  return Array<detail::SumOf<T>, Rank>(detail::scan(detail::Scan::product, detail::numbers(array), axis));
}

/// The same for a vector. Collective.
/// @param vector Its only axis is meant.
template <class T>
Array<detail::SumOf<T>, 1> cumprod(const Array<T, 1>& vector) {
  return cumprod(vector, 0);
}

/// `cumprod` into an array that exists. Collective.
/// @param out With the source's shape and cuts, and the type that `cumprod` gives. It may be the source.
/// @param array Real or complex numbers.
/// @param axis By number or name.
template <class R, int OutRank, class T, int Rank>
void cumprod_into(const Array<R, OutRank>& out, const Array<T, Rank>& array, const Axis& axis) {
  detail::scan_into(detail::Scan::product, detail::writable_as<detail::SumOf<T>, Rank>(out), detail::numbers(array),
                    axis);
}

}  // namespace kshard
