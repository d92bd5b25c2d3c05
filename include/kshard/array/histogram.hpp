#pragma once

#include <kshard/array/reduce.hpp>

#include <vector>

namespace kshard {

/// The bins of a histogram, at most 2^24. Bin `i` holds `edges[i] <= x < edges[i + 1]`, and the last its upper edge
/// too.
class Bins {
 public:
  /// Of equal width, from `lo` to `hi`.
  Bins(Index count, double lo, double hi);

  /// Throws unless the edges are finite and rise.
  explicit Bins(std::vector<double> edges);

  Index count() const { return static_cast<Index>(edges_.size()) - 1; }
  const std::vector<double>& edges() const { return edges_; }

 private:
  std::vector<double> edges_;
};

namespace detail {

struct Sample {
  double value;
  double weight;
};

struct MakeSample {
  template <class T, class W = double>
  KOKKOS_FORCEINLINE_FUNCTION Sample operator()(const T& value, const W& weight = 1) const {
    return {Convert<double>()(value), Convert<double>()(weight)};
  }
};

/// Several copies of a histogram in device memory, so that threads seldom meet in one counter.
struct Tally {
  const double* edges;
  double* sums;
  Index bins;
  Index copies;
  double bins_per_unit;

  /// The counter of a value in one of the copies, or null.
  KOKKOS_FUNCTION double* counter(double value, Index copy) const {
    if (!(value >= edges[0] && value <= edges[bins])) return nullptr;
    // The guess is right for equal bins, but for rounding. The edges have the last word.
    const double guess = (value - edges[0]) * bins_per_unit;
    Index bin = guess < static_cast<double>(bins) ? static_cast<Index>(guess) : bins - 1;
    if (value < edges[bin] || value >= edges[bin + 1]) {
      bin = 0;
      for (Index end = bins; end - bin > 1;) {
        const Index middle = (bin + end) / 2;
        (value < edges[middle] ? end : bin) = middle;
      }
    }
    return sums + copy * bins + bin;
  }
};

template <class Loop>
struct TallyAtomically {
  Tally tally;
  Loop loop;

  KOKKOS_FUNCTION void operator()(Index flat) const {
    const Sample sample = loop(flat);
    double* const counter = tally.counter(sample.value, flat & (tally.copies - 1));
    if (counter != nullptr) Kokkos::atomic_add(counter, sample.weight);
  }
};

/// Sets up a tally, lets `count` add to it unless this rank is a replica, and sums it over copies and ranks.
std::vector<double> tally_everywhere(const Mesh& mesh, const Layout& layout, const Bins& bins,
                                     FunctionRef<void(const Tally&)> count);

template <class Loop>
void tally_loop(const Tally& tally, const Loop& loop) {
  static const std::string label = "kshard::histogram";
  if (gpu_style() || loop.size() == 0) return launch_each(label, loop.size(), TallyAtomically<Loop>{tally, loop});
  if constexpr (!on_gpu) {
    on_rows(label, loop, [&](int thread, const auto& at, Index count) {
      for (Index j = 0; j < count; ++j) {
        const Sample sample = at(j);
        if (double* const counter = tally.counter(sample.value, thread)) *counter += sample.weight;
      }
    });
  }
}

template <class... T, int... Ranks>
std::vector<double> histogram(const Bins& bins, const Array<T, Ranks>&... arrays) {
  const auto count = [&](const Mesh& mesh, const Layout& layout, const auto& loop) {
    return tally_everywhere(mesh, layout, bins, [&](const Tally& tally) { tally_loop(tally, loop); });
  };
  return with_element_loop("histogram", count, MakeSample(), arrays...);
}

}  // namespace detail

/// How many values fall in each bin, on every rank. Values outside the bins, and NaN, are left out. Collective.
template <class T, int Rank>
std::vector<double> histogram(const Array<T, Rank>& values, const Bins& bins) {
  return detail::histogram(bins, values);
}

/// The sum of the weights of those values. The two arrays meet as in `map`.
template <class T, int Rank, class W, int WeightRank>
std::vector<double> histogram(const Array<T, Rank>& values, const Bins& bins, const Array<W, WeightRank>& weights) {
  return detail::histogram(bins, values, weights);
}

}  // namespace kshard
