// Adding each value to a `FixedPoint` would be ten times slower than reading it. So a CPU first peels a batch of values
// in layers: adding and subtracting a large power of two splits off their leading bits, which sum without rounding. Two
// layers take all the bits of most batches. (Rump, Ogita and Oishi call this step ExtractVector.) A GPU thread has too
// few registers for a batch, and keeps an `Expansion`, as in Collange et al., Parallel Computing 49, 83 (2015).

#include "array/fixed_point.hpp"
#include "comm/mesh_state.hpp"
#include "core/dispatch.hpp"
#include "core/strided.hpp"

#include <kshard/array/detail/assign.hpp>
#include <kshard/array/statistics.hpp>
#include <kshard/core/detail/instruction_sets.hpp>

#ifdef __FAST_MATH__
#error "kshard: exact_sum needs IEEE arithmetic; build the library without -ffast-math"
#endif

#if KSHARD_GPU_COMPILER
#define KSHARD_SUM_IN_ANY_ORDER(...)
#else
#define KSHARD_PRAGMA(...) _Pragma(#__VA_ARGS__)
#define KSHARD_SUM_IN_ANY_ORDER(...) KSHARD_PRAGMA(omp simd reduction(+ : __VA_ARGS__))
#endif

namespace kshard::detail {

/// The sum of two doubles, left unevaluated.
struct Expansion {
  double high;
  double low;
};

template <>
struct Convert<Expansion> {
  KOKKOS_FORCEINLINE_FUNCTION Expansion operator()(double value) const { return {value, 0}; }
  KOKKOS_FORCEINLINE_FUNCTION Expansion operator()(const Expansion& value) const { return value; }
};

namespace {

/// Adds expansions without loss: what two doubles cannot hold goes to one of several `FixedPoint`s in device memory.
/// That is rare unless the values span more than about 15 orders of magnitude.
struct AddExactly {
  using Value = Expansion;
  static constexpr unsigned copies = 64;

  Expansion identity;
  FixedPoint* overflow;

  KOKKOS_FORCEINLINE_FUNCTION Expansion combine(Expansion sum, const Expansion& other) const {
    add(sum, other.high);
    if (other.low != 0) add(sum, other.low);
    return sum;
  }

 private:
  /// Knuth's TwoSum: the rounded sum, and its error. That is not finite if the sum overflows, or a term is not.
  KOKKOS_FORCEINLINE_FUNCTION static Expansion two_sum(double a, double b) {
    const double sum = a + b;
    const double taken = sum - a;
    return {sum, (a - (sum - taken)) + (b - taken)};
  }

  KOKKOS_FORCEINLINE_FUNCTION void add(Expansion& sum, double term) const {
    const Expansion next = two_sum(sum.high, term);
    if (next.low == 0) {  // as nearly always, where the terms are floats
      sum.high = next.high;
      return;
    }
    const Expansion errors = two_sum(sum.low, next.low);
    const bool is_finite = std::fabs(errors.low) < HUGE_VAL;
    if (is_finite) sum = {next.high, errors.high};
    if (errors.low == 0) return;
    const double rest = is_finite ? errors.low : term;
    const std::uint64_t hash = bit_cast<std::uint64_t>(rest) * 0x9E3779B97F4A7C15U;
    overflow[(hash >> 32U) % copies].add<true>(rest);
  }
};

/// Unused places hold zero.
template <int Size>
struct Batch {
  static constexpr int size = Size;

  double values[Size];

  /// Adds the values to `total`, and destroys them. The order of the sums here makes no difference.
  void drain(FixedPoint& total) {
    // The sum of the magnitudes bounds every value and every partial sum, and shows NaN and infinity too.
    double bound = 0;
    KSHARD_SUM_IN_ANY_ORDER(bound)
    for (int i = 0; i < Size; ++i) bound += std::fabs(values[i]);
    if (!(bound < 0x1p1020)) return add_singly(total);
    // A layer takes some 38 of a double's 2098 places, as long as the processor rounds to nearest.
    for (int layers = 0; bound != 0; ++layers) {
      if (layers == 64) return add_singly(total);
      const double pivot = power_of_two_above(4 * bound);
      double layer = 0;
      bound = 0;
      KSHARD_SUM_IN_ANY_ORDER(layer, bound)
      for (int i = 0; i < Size; ++i) {
        const double leading = (pivot + values[i]) - pivot;
        values[i] -= leading;
        layer += leading;
        bound += std::fabs(values[i]);
      }
      total.add<false>(layer);
    }
  }

 private:
  static double power_of_two_above(double x) {
    return bit_cast<double>(((bit_cast<std::uint64_t>(x) >> 52U) + 1) << 52U);
  }

  void add_singly(FixedPoint& total) const {
    for (const double value : values) total.add<false>(value);
  }
};

template <class Loop>
void drain_range(const Loop& loop, Index begin, Index end, FixedPoint& total) {
  Batch<2048> batch;
  double* const values = batch.values;
  for (; begin < end; begin += batch.size) {
    const Index count = std::min<Index>(batch.size, end - begin);
    for_each_in_range(loop, begin, begin + count, [&](Index j, double value) { values[j] = value; });
    std::fill(values + count, values + batch.size, 0.0);
    batch.drain(total);
  }
}

template <class Real>
FixedPoint sum_of_shard(Queue& queue, const Strided& cells) {
  static const std::string label = "kshard::exact_sum";
  const auto loop = element_loop(cells.extents, Convert<double>(), operand<const Real>(cells));
  const bool as_gpu = queue.tuning().gpu_kernels;
  std::vector<FixedPoint> totals(as_gpu ? AddExactly::copies : static_cast<std::size_t>(queue.tuning().host_threads));
  if (as_gpu) {
    const Index bytes = AddExactly::copies * Index{sizeof(FixedPoint)};
    const Memory overflow = queue.borrow(Space::device, bytes);
    const Memory result = queue.borrow(Space::pinned, sizeof(Expansion));
    clear(queue, dense(overflow.data(), Space::device, {}, {bytes}));
    reduce_as_gpu(queue, label, AddExactly{{}, overflow.as<FixedPoint>()}, loop, result.as<Expansion>());
    queue.copy(totals.data(), overflow.data(), bytes);
    queue.synchronize(WaitFor::result);
    totals[0].add<false>(result.as<Expansion>()->high);
    totals[0].add<false>(result.as<Expansion>()->low);
  } else if constexpr (!on_gpu) {
    on_threads(queue, label, loop.size(), [&](int thread, Index begin, Index end) {
      with_best_instructions([&] { drain_range(loop, begin, end, totals[static_cast<std::size_t>(thread)]); });
    });
  }
  FixedPoint sum{};
  for (const FixedPoint& total : totals) {
    for (int word = 0; word < FixedPoint::size; ++word) sum.words[word] += total.words[word];
  }
  sum.normalize();
  return sum;
}

template <class Real>
void exact_sum_of(const AnyArray& array, Real* result) {
  const int parts = static_cast<int>(array.element_type().bytes / Index{sizeof(Real)});
  FixedPoint totals[2] = {};
  Strided cells = array.state().interior;
  for (int d = 0; d < array.rank(); ++d) cells.strides[d] *= parts;
  enter_call("exact_sum", {&array});
  if (array.layout().replica(array.mesh().rank()) == 0 && cells.extents.size() > 0) {
    for (int part = 0; part < parts; ++part, cells.data += sizeof(Real))
      totals[part] = sum_of_shard<Real>(queue_of(array), cells);
  }
  network_of(array.mesh()).all().sum(reinterpret_cast<Index*>(totals), Index{parts} * FixedPoint::size);
  using Limits = std::numeric_limits<Real>;
  for (int part = 0; part < parts; ++part) {
    result[part] = static_cast<Real>(totals[part].rounded(Limits::digits, Limits::min_exponent - Limits::digits));
  }
}

}  // namespace

void exact_sum(const AnyArray& array, void* result) {
  const ProfilingRegion region("exact_sum");
  const Scalar real = real_part(array.element_type()).scalar;
  if (real == Scalar::f32) return exact_sum_of(array, static_cast<float*>(result));
  if (real == Scalar::f64) return exact_sum_of(array, static_cast<double*>(result));
  sum(array, result);
}

}  // namespace kshard::detail
