// The texts that `<<` writes.

#include "layout/record.hpp"

#include <kshard/fft/options.hpp>
#include <kshard/fft/power.hpp>

namespace kshard::fft {

std::string to_string(Norm norm) { return detail::enumerator(norm, {"backward", "ortho", "forward", "none"}); }

std::string to_string(Effort effort) { return detail::enumerator(effort, {"estimate", "measure", "patient"}); }

std::string to_string(const Options& options) {
  return detail::record(
      "Options",
      {"axes", "norm", "lengths", "spectrum", "effort", "overwrite_field", "overwrite_spectrum", "chunk_bytes"},
      options.axes, options.norm, options.lengths, options.spectrum, options.effort, options.overwrite_field,
      options.overwrite_spectrum, options.chunk_bytes);
}

std::string to_string(const PowerSpectrum& spectrum) {
  return detail::record("PowerSpectrum", {"k", "power", "modes"}, spectrum.k, spectrum.power, spectrum.modes);
}

}  // namespace kshard::fft
