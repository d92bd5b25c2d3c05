#pragma once

// FFTW's record of the kernels that it has measured, with which a later job plans at once. Both functions are
// collective, and only rank 0 touches the file. cuFFT has no wisdom, so a CUDA build loads and saves nothing.

#include <kshard/comm/mesh.hpp>

#include <string>

namespace kshard::fft {

/// The library of the local transforms and its release, as in "fftw-3.3.10-avx" or "cuFFT 12000".
std::string library_version();

/// Gives every rank the wisdom in a file. Returns false if there is no such file, or another build of FFTW wrote it.
/// Throws if it holds something else. Collective.
/// @param mesh The ranks that are to learn it.
/// @param path A file of up to 64 MiB, from `save_wisdom` or from FFTW's own tools.
bool load_wisdom(const Mesh& mesh, const std::string& path);

/// Replaces a file by the wisdom of all ranks, in both precisions. Collective.
/// @param mesh The ranks whose wisdom is merged.
/// @param path If it holds anything but wisdom, the call throws and leaves it.
void save_wisdom(const Mesh& mesh, const std::string& path);

}  // namespace kshard::fft
