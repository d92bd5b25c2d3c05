#include "vendor/fft/kernel.hpp"

#include <kshard/core/detail/divisor.hpp>
#include <kshard/core/detail/launch.hpp>

namespace kshard::detail::fourier {
namespace {

/// Only the bins at 0 and at the Nyquist frequency of the halved axis have their mirror images in the half spectrum.
template <class Real>
struct AverageMirrorImages {
  Kokkos::complex<Real>* spectra;
  Divisor planes;  // 1, or 2 with a Nyquist frequency
  Divisor columns;
  Divisor rows;
  Index half;

  KOKKOS_FUNCTION void operator()(Index number) const {
    const Index bin = planes.divide(number) * (half - 1);
    const Index j = columns.divide(number);
    const Index i = rows.divide(number);
    const Index here = i * columns.value() + j;
    const Index mirror = (i == 0 ? 0 : rows.value() - i) * columns.value() + (j == 0 ? 0 : columns.value() - j);
    if (here > mirror) return;
    Kokkos::complex<Real>* const plane = spectra + number * rows.value() * columns.value() * half + bin;
    const Kokkos::complex<Real> a = plane[here * half];
    const Kokkos::complex<Real> b = plane[mirror * half];
    plane[mirror * half] = Kokkos::complex<Real>(a.real() / 2 + b.real() / 2, b.imag() / 2 - a.imag() / 2);
    plane[here * half] = Kokkos::complex<Real>(a.real() / 2 + b.real() / 2, a.imag() / 2 - b.imag() / 2);
  }
};

template <class Real>
void average_mirror_images(Queue& queue, std::byte* spectra, const Batch& batch) {
  static const std::string label = "kshard::fft::make_hermitian";
  const int last = batch.lengths.rank() - 1;
  const Index planes = batch.lengths[last] % 2 == 0 ? 2 : 1;
  const Index columns = last >= 1 ? batch.lengths[last - 1] : 1;
  const Index rows = last >= 2 ? batch.lengths[last - 2] : 1;
  const Index count = batch.count * rows * columns * planes;
  launch_each(queue, label, count,
              AverageMirrorImages<Real>{reinterpret_cast<Kokkos::complex<Real>*>(spectra), Divisor(planes, count),
                                        Divisor(columns, count), Divisor(rows, count), batch.lengths[last] / 2 + 1});
}

}  // namespace

void make_hermitian(Queue& queue, std::byte* spectra, const Batch& batch) {
  (batch.is_single ? average_mirror_images<float> : average_mirror_images<double>)(queue, spectra, batch);
}

}  // namespace kshard::detail::fourier
