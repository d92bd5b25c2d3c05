#include "bench/benchmark.hpp"
#include "bench/fftw_peers.hpp"

namespace kshard::bench {
namespace {

template <class T>
KOKKOS_FUNCTION T field_at(Index flat) {
  if constexpr (std::is_floating_point_v<T>) {
    return random::normal_at<T>(random::key(0), flat);
  } else {
    using Real = typename T::value_type;
    return {random::normal_at<Real>(random::key(0), flat), random::normal_at<Real>(random::key(1), flat)};
  }
}

template <class T>
struct Draw {
  Index n;

  KOKKOS_FUNCTION T operator()(Index i, Index j, Index k) const { return field_at<T>((i * n + j) * n + k); }
};

template <class T>
struct Distance {
  KOKKOS_FUNCTION double operator()(const T& a, const T& b) const {
    const Kokkos::complex<double> difference(a - b);
    return std::fabs(difference.real()) + std::fabs(difference.imag());
  }
};

/// One term of the defining sum for a bin, by which the spectrum is checked without a second transform.
template <class T>
struct Term {
  Index n;
  Point<3> bin;

  KOKKOS_FUNCTION Kokkos::complex<double> operator()(Index i, Index j, Index k) const {
    const double angle =
        -6.283185307179586 * static_cast<double>((i * bin[0] + j * bin[1] + k * bin[2]) % n) / static_cast<double>(n);
    return Kokkos::complex<double>(Draw<T>{n}(i, j, k)) * Kokkos::complex<double>(std::cos(angle), std::sin(angle));
  }
};

template <class T>
Outcome there_and_back(const Options& options, Index n, const char* name) {
  constexpr bool is_real = std::is_floating_point_v<T>;
  constexpr double tolerance = std::is_same_v<T, float> ? 1e-4 : 1e-12;
  const Mesh mesh = Mesh::xy(MPI_COMM_WORLD);
  const auto field = from_function<T, 3>({n, n, n}, partitioned(mesh), Draw<T>{n});
  const auto back = empty_like(field);
  const fft::Plan plan(field);
  const auto spectrum = plan.make_spectrum();

  const Point<3> bin{1 % n, 2 % n, 3 % (n / 2 + 1)};
  const Kokkos::complex<double> expected = reduce_indices(Sum(), Term<T>{n, bin}, field);
  const auto is_right = [&] {
    const Kokkos::complex<double> found(sum(slice(spectrum, bin[0], bin[1], Range{bin[2], bin[2] + 1})));
    return reduce(Max(), Distance<T>(), field, back) < tolerance &&
           Kokkos::abs(found - expected) < tolerance * std::pow(n, 1.5);
  };
  Benchmark benchmark(
      options, fmt::format("{} {}^3 {}, there and back, with {} of workspace", std::is_same_v<T, float> ? "f32" : "f64",
                           n, is_real ? "real" : "complex",
                           bytes_text(app::largest_of_ranks(static_cast<double>(plan.cost().workspace_bytes)))));
  benchmark.enter(
      "kshard", Role::kshard,
      [&] {
        plan.forward_into(spectrum, field);
        plan.inverse_into(back, spectrum);
      },
      is_right, [&] { fill(back, 0); });
  const double total = Kokkos::complex<double>(sum(field)).real();
  benchmark.enter_jax(name, n, total, tolerance * std::pow(n, 2.5));
#if KSHARD_BENCH_FFTW_MPI
  if (benchmark.has_host_peers() && n > 1) {
    benchmark.enter_best(fftw_mpi_round_trips<T>(n, field_at<T>), 0, tolerance);
  }
#endif
  return {benchmark.work(), benchmark.run()};
}

}  // namespace

Outcome fft_case(const Options& options, Index n) { return there_and_back<double>(options, n, "fft"); }
Outcome fft_f32_case(const Options& options, Index n) { return there_and_back<float>(options, n, "fft_f32"); }

Outcome fft_complex_case(const Options& options, Index n) {
  return there_and_back<Kokkos::complex<double>>(options, n, "fft_complex");
}

Outcome fft_components_case(const Options& options, Index n) {
  const Mesh mesh = Mesh::xy(MPI_COMM_WORLD);
  Benchmark benchmark(options, fmt::format("three f64 {}^3 real fields, there and back", n));
  const auto enter = [&](const char* name, const Shape<4>& shape, const PartitionSpec& spec, int first_axis) {
    const auto field = random::normal<double, 4>(random::key(0), shape, {mesh, spec});
    const auto back = empty_like(field);
    const auto plan =
        std::make_shared<fft::Plan<double, 4>>(field, fft::Options{{first_axis, first_axis + 1, first_axis + 2}});
    const auto work = [=, spectrum = plan->make_spectrum()] {
      plan->forward_into(spectrum, field);
      plan->inverse_into(back, spectrum);
    };
    benchmark.enter(name, Role::kshard, work, [&] { return reduce(Max(), Distance<double>(), field, back) < 1e-12; });
  };
  enter("kshard (3, n, n, n)", {3, n, n, n}, P(none, "x", "y"), 1);
  enter("kshard (n, n, n, 3)", {n, n, n, 3}, P("x", "y"), 0);
  return {benchmark.work(), benchmark.run()};
}

}  // namespace kshard::bench
