#pragma once

// LAPACK on one rank's matrices, which are column-major, in device memory and not empty. The contracts are those of the
// routines in `vendor`. Where the device has no LAPACK, the host factors a panel at a time, and so waits for the queue,
// while products on the device do the rest.

#include "linalg/local/submatrix.hpp"

namespace kshard::detail {

/// May change the upper triangle too.
void herk(Queue& queue, const Strided& a, const Strided& c);

/// These two take `a` as one panel.
void potrf(Queue& queue, const Strided& a, int* failed_minor);
void getrf(Queue& queue, const Strided& a, int* pivots);

Memory geqrf(Queue& queue, const Strided& a);

/// `c = q c`, or `c = q^H c`.
void unmqr(Queue& queue, bool is_adjoint, const Strided& a, const Memory& factors, const Strided& c);

/// Sets all of `t`, whose order is the lesser extent of `a`.
void geqrt(Queue& queue, const Strided& a, const Strided& t);

/// Sets `v` to the reflectors that a QR factorisation has left below the diagonal of `a`, with their ones and zeros.
void unpack_reflectors(Queue& queue, const Strided& v, const Strided& a);

/// The largest orders whose workspace the vendor can count in an `int`.
inline constexpr Index max_heevd_order = gpu_vendor == GpuVendor::nvidia ? 23000 : 32000;
inline constexpr Index max_gesvd_order = 20000;

/// These two wait, and return whether they have converged. `values` is a dense vector of reals. Without `u` and `vh`,
/// which are then empty, only the values are found.
bool heevd(Queue& queue, const Strided& a, bool wants_vectors, const Strided& values);
bool gesvd(Queue& queue, const Strided& a, const Strided& values, const Strided& u, const Strided& vh);

}  // namespace kshard::detail
