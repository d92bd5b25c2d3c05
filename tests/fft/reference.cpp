#include "core/dispatch.hpp"
#include "core/strided.hpp"
#include "fft/reference.hpp"

#if KSHARD_TEST_FFTW
#include <fftw3.h>
#endif

namespace kshard::test {
namespace {

Number& at(Whole& array, const Dims& index) { return array.values[static_cast<std::size_t>(flat(index, array.shape))]; }

Number at(const Whole& array, const Dims& index) {
  return array.values[static_cast<std::size_t>(flat(index, array.shape))];
}

Whole tabulate(const Dims& shape, const std::function<Number(const Dims&)>& f) {
  Whole array{shape, std::vector<Number>(static_cast<std::size_t>(shape.size()))};
  for_each_index(whole_of(shape), [&](const Dims& index) { at(array, index) = f(index); });
  return array;
}

/// Calls `f(index, parts)` for each cell of a host copy of the shard, whose parts are of the array's precision.
template <class F>
void with_cells(const AnyArray& array, bool writes, const F& f) {
  const detail::Strided& storage = array.state().storage;
  const bool is_complex = detail::real_part(storage.type) != storage.type;
  const auto visit = [&](auto zero) {
    std::vector<decltype(zero)> parts(static_cast<std::size_t>(2 * storage.extents.size()));
    const detail::Strided cells = detail::dense(parts.data(), detail::Space::host, storage.type, storage.extents);
    if (!writes) detail::copy(detail::queue_of(array), cells, storage);
    auto* part = parts.data();
    for_each_index(grown(array.box(), array.state().ghosts), [&](const Dims& index) {
      Number value(part[0], is_complex ? part[1] : 0);
      f(index, value);
      *part++ = static_cast<decltype(zero)>(value.real());
      if (is_complex) *part++ = static_cast<decltype(zero)>(value.imag());
    });
    if (writes) detail::copy(detail::queue_of(array), storage, cells);
  };
  detail::real_part(storage.type).scalar == Scalar::f32 ? visit(float{}) : visit(double{});
}

}  // namespace

Whole defining_sum(Whole array, const std::vector<int>& axes, int sign) {
  for (const int axis : axes) {
    const auto n = static_cast<std::size_t>(array.shape[axis]);
    const auto stride = static_cast<std::size_t>(detail::row_major_strides(array.shape)[axis]);
    std::vector<Number> roots(n);
    for (std::size_t j = 0; j < n; ++j) {
      roots[j] = std::polar(1.0, sign * 2 * M_PI * static_cast<double>(j) / static_cast<double>(n));
    }
    std::vector<Number> sums(array.values.size());
    for (std::size_t cell = 0; cell < sums.size(); ++cell) {
      const std::size_t k = cell / stride % n;
      for (std::size_t j = 0; j < n; ++j) sums[cell] += array.values[cell - k * stride + j * stride] * roots[j * k % n];
    }
    array.values = std::move(sums);
  }
  return array;
}

#if KSHARD_TEST_FFTW
Whole serial_fftw(Whole array, const std::vector<int>& axes, int sign) {
  if (array.values.empty()) return array;
  const Dims strides = detail::row_major_strides(array.shape);
  std::vector<fftw_iodim64> transformed;
  std::vector<fftw_iodim64> batches;
  for (int d = 0; d < strides.rank(); ++d) {
    (std::count(axes.begin(), axes.end(), d) > 0 ? transformed : batches)
        .push_back({array.shape[d], strides[d], strides[d]});
  }
  auto* const data = reinterpret_cast<fftw_complex*>(array.values.data());
  fftw_plan plan =
      fftw_plan_guru64_dft(static_cast<int>(transformed.size()), transformed.data(), static_cast<int>(batches.size()),
                           batches.data(), data, data, sign, FFTW_ESTIMATE);
  fftw_execute(plan);
  fftw_destroy_plan(plan);
  return array;
}
#endif

Whole halved(const Whole& spectrum, int axis) {
  Dims shape = spectrum.shape;
  shape[axis] = shape[axis] / 2 + 1;
  return tabulate(shape, [&](const Dims& index) { return at(spectrum, index); });
}

Whole real_inverse_sum(Whole half, const std::vector<int>& axes, Index n) {
  const int axis = axes.back();
  half = defining_sum(half, {axes.begin(), axes.end() - 1}, 1);
  Dims shape = half.shape;
  shape[axis] = n;
  const Whole mirrored = tabulate(shape, [&](Dims index) {
    if (2 * index[axis] <= n) return at(half, index);
    index[axis] = n - index[axis];
    return std::conj(at(half, index));
  });
  Whole field = defining_sum(mirrored, {axis}, 1);
  for (Number& value : field.values) value.imag(0);
  return field;
}

Whole scaled(Whole array, double factor) {
  for (Number& value : array.values) value *= factor;
  return array;
}

Whole noise(const Dims& shape, bool is_complex, unsigned seed) {
  std::mt19937 engine(seed);
  const auto draw = [&] { return static_cast<double>(engine() % 65536) / 32768 - 1; };
  return tabulate(shape, [&](const Dims&) { return Number{draw(), is_complex ? draw() : 0}; });
}

void write(const AnyArray& array, const Whole& whole) {
  with_cells(array, true, [&](const Dims& index, Number& value) {
    value = holds(array.box(), index) ? at(whole, index) : Number(unwritten);
  });
}

testing::AssertionResult is_near(const AnyArray& array, const Whole& whole, double epsilons, double in_ghosts) {
  if (array.shape() != whole.shape) return testing::AssertionFailure() << array.shape() << " is not " << whole.shape;
  double largest = 0;
  for (const Number& value : whole.values) largest = std::max(largest, std::abs(value));
  const bool is_single = detail::real_part(array.element_type()).scalar == Scalar::f32;
  const double tolerance = epsilons * largest * (is_single ? 0x1p-23 : 0x1p-52);
  testing::AssertionResult result = testing::AssertionSuccess();
  with_cells(array, false, [&](const Dims& index, const Number& value) {
    const bool is_owned = holds(array.box(), index);
    const Number expected = is_owned ? at(whole, index) : Number(in_ghosts);
    if (!result || std::abs(value - expected) <= (is_owned ? tolerance : 0)) return;
    result = testing::AssertionFailure() << "cell " << index << " of " << to_string(array) << " with "
                                         << to_string(array.ghosts()) << " is " << value << ", not " << expected;
  });
  return result;
}

}  // namespace kshard::test
