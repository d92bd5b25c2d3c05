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

}  // namespace kshard::detail
