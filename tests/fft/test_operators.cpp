#include "fft/reference.hpp"

namespace kshard::test {
namespace {

constexpr double pi = 3.14159265358979323846;

/// `amplitude * cos(k . x + phase)` on a mesh of (8, 6, 10) in a box of 2 x 3 x 5, for 1, -2 and 3 periods.
Whole ripple(double amplitude, double phase) {
  Whole whole{{8, 6, 10}, {}};
  for_each_index(whole_of(whole.shape), [&](const Dims& x) {
    const double turns =
        static_cast<double>(x[0]) / 8 - static_cast<double>(x[1]) / 3 + static_cast<double>(x[2]) * 0.3;
    whole.values.emplace_back(amplitude * std::cos(2 * pi * turns + phase));
  });
  return whole;
}

constexpr double ripple_k[] = {2 * pi / 2, -2 * 2 * pi / 3, 3 * 2 * pi / 5};

fft::Options in_ripple_box(fft::Norm norm = fft::Norm::backward) { return {{}, norm, {2, 3, 5}}; }

template <class T>
Array<T, 3> field_of(const Whole& whole, const Ghosts& ghosts = {}) {
  auto array = empty<T, 3>(whole.shape.as_shape<3>(), partitioned(plane()), ghosts);
  write(array.erased(), whole);
  return array;
}

struct WeightedSquare {
  template <int Rank>
  KOKKOS_FUNCTION double operator()(const fft::Mode<Rank>& mode, const Kokkos::complex<double>& z) const {
    return mode.weight * (z.real() * z.real() + z.imag() * z.imag());
  }
};

struct TimesWaveVector {
  KOKKOS_FUNCTION double operator()(const fft::Mode<3>& mode, double factor) const {
    return factor * (mode.index[2] == 0 ? mode.k[0] : mode.k[1]);
  }
};

struct PowerLaw {
  KOKKOS_FUNCTION double operator()(double k) const { return 5 / (k * k); }
};

}  // namespace

TEST(Modes, AreNumPysFrequencies) {
  fft::Options options{{0, 1, 2}};
  options.lengths = {2 * pi};
  const fft::Modes<4> modes = fft::RealPlan<float, 4>({4, 5, 6, 3}, partitioned(plane()), {}, options).modes();
  EXPECT_EQ(modes.shape(), (Shape<4>{4, 5, 4, 3}));
  const std::vector<std::vector<double>> expected{{0, 1, -2, -1}, {0, 1, 2, -2, -1}, {0, 1, 2, 3}, {0, 0, 0}};
  for (int d = 0; d < 4; ++d) {
    std::vector<double> k;
    k.reserve(static_cast<std::size_t>(modes.shape()[d]));
    for (Index i = 0; i < modes.shape()[d]; ++i) k.push_back(modes.k(d, i));
    EXPECT_EQ(k, expected[static_cast<std::size_t>(d)]);
  }
  const fft::Mode<4> corner = modes(2, 3, 3, 1);
  EXPECT_EQ(corner.k_squared(), 17);
  EXPECT_EQ(std::vector(corner.k_odd, corner.k_odd + 4), (std::vector<double>{0, -2, 0, 0}));
  EXPECT_EQ(corner.frequency, (Point<4>{-2, -2, 3, 0}));
  EXPECT_EQ(corner.weight, 1);
  EXPECT_EQ(modes(0, 0, 2, 0).weight, 2);
}

TEST(Modes, WeightsGiveParsevalsSum) {
  for (const Index n : {6, 7}) {
    const Whole whole = noise({5, 4, n}, false, 1);
    const auto field = field_of<double>(whole);
    const fft::RealPlan plan(field, {{}, fft::Norm::ortho});
    const auto spectrum = plan.make_spectrum(Ghosts(1));
    plan.forward_into(spectrum, field);
    double squares = 0;
    for (const Number& value : whole.values) squares += std::norm(value);
    in_both_styles(
        [&] { EXPECT_NEAR(sum(fft::map_spectrum(plan.modes(), WeightedSquare(), spectrum)), squares, 1e-12); });
  }
}

TEST(Modes, MapRepeatsAnInputAlongAxesOfExtentOne) {
  const fft::ComplexPlan<double, 3> plan({3, 4, 2}, partitioned(line()), {}, {{0, 1}, fft::Norm::backward, {2 * pi}});
  const auto out = empty<double, 3>({3, 4, 2}, partitioned(line()));
  const auto tens = full<double, 2>({3, 4}, partitioned(line()), 10);
  EXPECT_ERROR(fft::map_spectrum_into(out, plan.modes(), TimesWaveVector(), tens), "map_spectrum:", "expand_dims");
  fft::map_spectrum_into(out, plan.modes(), TimesWaveVector(), expand_dims(tens, 2));
  EXPECT_EQ(values_of(slice(out, 2)), (std::vector<double>{-10, 0, -10, 10, -10, -20, -10, -10}));
  EXPECT_ERROR(fft::map_spectrum_into(slice(out, Range{0, 2}), plan.modes(), TimesWaveVector(), out), "(2, 4, 2)",
               "the spectrum has (3, 4, 2)");
}

TEST(Poisson, InvertsTheLaplacianAndDropsTheMean) {
  const double k_squared = ripple_k[0] * ripple_k[0] + ripple_k[1] * ripple_k[1] + ripple_k[2] * ripple_k[2];
  Whole source = ripple(-k_squared, 0.3);
  for (Number& value : source.values) value += 4;
  EXPECT_TRUE(is_near(fft::solve_poisson(field_of<double>(source), in_ripple_box()).erased(), ripple(1, 0.3), 200));
  EXPECT_TRUE(is_near(fft::solve_poisson(field_of<Kokkos::complex<float>>(source), in_ripple_box()).erased(),
                      ripple(1, 0.3), 200));

  for (const fft::Norm norm : {fft::Norm::backward, fft::Norm::ortho, fft::Norm::forward, fft::Norm::none}) {
    const auto u = field_of<double>(source, Ghosts(2));
    fft::solve_poisson_into(u, u, fft::RealPlan(u, in_ripple_box(norm)));
    EXPECT_TRUE(is_near(u.erased(), ripple(1, 0.3), 200));
  }
}

TEST(Gradient, IsExactForAWave) {
  const auto field = field_of<double>(ripple(1, 0), Ghosts(1));
  const auto gradient = fft::gradient(field, in_ripple_box());
  EXPECT_EQ(gradient.shape(), (Shape<4>{8, 6, 10, 3}));
  for (const int d : {0, 1, 2}) {
    const Whole slope = ripple(ripple_k[d], pi / 2);
    EXPECT_TRUE(is_near(slice(gradient, whole, whole, whole, d).erased(), slope, 100));
    EXPECT_TRUE(
        is_near(fft::derivative(field, d, in_ripple_box().lengths[static_cast<std::size_t>(d)]).erased(), slope, 100));
  }
  const fft::RealPlan plan(field, {{0, 2}});
  EXPECT_ERROR(fft::gradient_into(gradient, field, plan), "must have shape (8, 6, 10, 2)");
  EXPECT_ERROR(fft::derivative_into(field, field, 1, plan), "axes 0, 2, and not 1");
}

TEST(Gradient, OfTheNyquistWaveIsZeroAlongItsAxisAlone) {
  Whole wave{{4, 6, 2}, {}};
  Whole slope = wave;
  for_each_index(whole_of(wave.shape), [&](const Dims& x) {
    const double sign = x[0] % 2 == 0 ? 1 : -1;
    wave.values.emplace_back(sign * std::sin(pi / 3 * static_cast<double>(x[1])));
    slope.values.emplace_back(sign * pi / 3 * std::cos(pi / 3 * static_cast<double>(x[1])));
  });
  const auto gradient = fft::gradient(field_of<Kokkos::complex<double>>(wave));
  for (const auto& value : values_of(slice(gradient, whole, whole, whole, 0))) EXPECT_LT(Kokkos::abs(value), 1e-14);
  EXPECT_TRUE(is_near(slice(gradient, whole, whole, whole, 1).erased(), slope, 100));
}

TEST(PowerSpectrum, IsTheShellMeanOfTheWholeSpectrum) {
  const Whole whole = noise({8, 6, 10}, false, 2);
  const Whole bins = defining_sum(whole, {0, 1, 2}, -1);
  const double lengths[] = {2, 3, 5};
  fft::PowerSpectrum expected{{0, 0, 0, 0, 0}, {0, 0, 0, 0, 0}, {0, 0, 0, 0, 0}};
  for_each_index(whole_of(whole.shape), [&](const Dims& i) {
    double squares = 0;
    for (int d = 0; d < 3; ++d)
      squares += std::pow(static_cast<double>(std::min(i[d], whole.shape[d] - i[d])) / lengths[d], 2);
    const auto shell = static_cast<std::size_t>(std::floor(5 * std::sqrt(squares) + 0.5 + 1e-9)) - 1;
    if (shell >= 5) return;
    expected.modes[shell] += 1;
    expected.k[shell] += 2 * pi * std::sqrt(squares);
    expected.power[shell] += std::norm(bins.values[static_cast<std::size_t>(flat(i, whole.shape))]) * 30 / (480 * 480);
  });
  in_both_styles([&] {
    for (const fft::Norm norm : {fft::Norm::backward, fft::Norm::ortho}) {
      const auto measured = fft::power_spectrum(field_of<double>(whole), in_ripple_box(norm));
      ASSERT_EQ(measured.modes, expected.modes);
      for (std::size_t s = 0; s < 5; ++s) {
        EXPECT_NEAR(measured.k[s], expected.k[s] / expected.modes[s], 1e-13);
        EXPECT_NEAR(measured.power[s], expected.power[s] / expected.modes[s], 1e-14);
      }
    }
  });
}

TEST(PowerSpectrum, AddsComponentsAndMarksAnEmptyShell) {
  const auto field = ones<float, 3>({4, 4, 3}, replicated(plane()));
  const auto measured = fft::power_spectrum(field, {{0, 1}}, Bins(2, 0, 1));
  EXPECT_EQ(measured.modes, (std::vector<double>{1, 0}));
  EXPECT_EQ(measured.k, (std::vector<double>{0, 0.75}));
  EXPECT_EQ(measured.power, (std::vector<double>{3 * 16, 0}));
}

TEST(GaussianField, HasItsSpectrumOnAnySharding) {
  const fft::Options box{{}, fft::Norm::backward, {100}};
  const auto field =
      fft::gaussian_field<double, 3>(random::key(7), {32, 32, 32}, partitioned(plane()), PowerLaw(), {}, box);
  EXPECT_NEAR(mean(field), 0, 1e-15);
  const auto measured = fft::power_spectrum(field, box);
  for (std::size_t s = 3; s < measured.k.size(); ++s) {
    EXPECT_NEAR(measured.power[s] / PowerLaw()(measured.k[s]), 1, 4 * std::sqrt(2 / measured.modes[s])) << s;
  }
  const std::vector<double> values = values_of(field);
  const auto copy =
      fft::gaussian_field<double, 3>(random::key(7), {32, 32, 32}, replicated(line()), PowerLaw(), Ghosts(1), box);
  EXPECT_TRUE(is_near(copy.erased(), {{32, 32, 32}, {values.begin(), values.end()}}, 40, 0));
}

TEST(Operators, PutNoAxisUnderAnotherName) {
  const auto field = zeros<double, 2>({4, 4}, partitioned(line())).with_names({"x", "y"});
  const auto swapped = field.clone().with_names({"y", "x"});
  const fft::Plan<double, 2> plan(field);
  EXPECT_ERROR(fft::solve_poisson_into(swapped, field, plan), "solve_poisson: 'y' is axis 0", "transpose");
  EXPECT_ERROR(fft::solve_poisson_into(swapped, swapped, plan), "'y' is axis 0");
}

TEST(Power, PutsAModeOnAnEdgeInTheShellAboveIt) {
  const auto field = zeros<double, 1>({60}, replicated(line()));
  for (const double length : {0.7, 1.0, 3.0, 100.0, 256.0}) {
    fft::Options options;
    options.lengths = {length};
    std::vector<double> modes(30, 2);
    modes.front() = 1;
    modes.back() = 3;  // with the Nyquist mode
    EXPECT_EQ(fft::power_spectrum(field, options, Bins(30, 0, pi * 60 / length)).modes, modes) << length;
  }
}

}  // namespace kshard::test
