#pragma once

// Transforms of whole arrays on the host, by other means than the library's.

#include "support/ranks.hpp"

#include <complex>

namespace kshard::test {

using Number = std::complex<double>;

/// A whole array, in row-major order.
struct Whole {
  Dims shape;
  std::vector<Number> values;
};

/// The defining sum along each axis, with `exp(sign * 2 pi i j k / n)`.
Whole defining_sum(Whole array, const std::vector<int>& axes, int sign);

/// The same by one call to serial FFTW.
Whole serial_fftw(Whole array, const std::vector<int>& axes, int sign);

/// The first `n / 2 + 1` bins along an axis.
Whole halved(const Whole& spectrum, int axis);

/// NumPy's `irfftn` without its scaling, which is defined for any half spectrum.
Whole real_inverse_sum(Whole half, const std::vector<int>& axes, Index n);

Whole scaled(Whole array, double factor);

/// Values of size 1 that differ everywhere and are exact in float.
Whole noise(const Dims& shape, bool is_complex, unsigned seed);

/// Sets the owned cells, and leaves the ghosts `unwritten`.
void write(const AnyArray& array, const Whole& whole);

/// Whether the owned cells are within so many machine epsilons of the largest value, and the ghosts hold `in_ghosts`.
testing::AssertionResult is_near(const AnyArray& array, const Whole& whole, double epsilons,
                                 double in_ghosts = unwritten);

}  // namespace kshard::test
