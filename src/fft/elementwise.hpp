#pragma once

#include "fft/vendor.hpp"

namespace kshard::detail::fourier {

/// Reads memory into the caches of the host's threads.
void prefetch(Queue& queue, const std::byte* data, Index bytes);

/// Leaves the part of half spectra that real fields could have, as NumPy's `irfftn` does. cuFFT's result for any other
/// input is undefined.
void make_hermitian(Queue& queue, std::byte* spectra, const Batch& batch);

}  // namespace kshard::detail::fourier
