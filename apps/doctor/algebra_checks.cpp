#include "doctor/checks.hpp"

#include <dlfcn.h>

#include <filesystem>

namespace kshard::doctor {
namespace {

/// Symmetric, and positive definite by its heavy diagonal.
struct Entry {
  KOKKOS_FUNCTION double operator()(Index i, Index j) const {
    return i == j ? 12 : std::cos(static_cast<double>(i * j)) / static_cast<double>(1 + (i < j ? j - i : i - j));
  }
};

constexpr Index order = 150;

double solution(Index i) { return std::sin(static_cast<double>(i)); }

template <class Column>
double row_times(Index row, const Column& column) {
  double total = 0;
  for (Index k = 0; k < order; ++k) total += Entry()(row, k) * column(k);
  return total;
}

template <class T>
void expect_products(const Mesh& mesh, double tolerance) {
  const auto a = from_function<T, 2>({order, order}, partitioned(mesh), Entry());
  expect("matmul", matmul(a, a), tolerance,
         [](const Point<2>& index) { return row_times(index[0], [&](Index k) { return Entry()(k, index[1]); }); });
  expect("matvec", matmul(a, ones<T, 1>({order}, {mesh, P("y")})), tolerance,
         [](const Point<1>& index) { return row_times(index[0], [](Index /*k*/) { return 1; }); });
}

/// Names the library that multiplies, since a system may quietly link the reference BLAS in place of a tuned one.
std::string describe_blas() {
  if (!std::is_same_v<MemorySpace, Kokkos::HostSpace>) return "cuBLAS";
  Dl_info library{};
  const void* const gemm = dlsym(RTLD_DEFAULT, "dgemm_");
  if (gemm == nullptr || dladdr(gemm, &library) == 0) return "a BLAS that is linked statically";
  std::error_code unknown;
  std::string path = std::filesystem::weakly_canonical(library.dli_fname, unknown);
  for (const char* const tuned : {"openblas", "mkl", "blis", "libsci", "armpl", "nvpl", "essl", "flexiblas", "atlas"}) {
    if (path.find(tuned) != std::string::npos) return path;
  }
  return path + ", which may be the slow reference BLAS; link a tuned one, such as OpenBLAS";
}

std::string check_products(const Setup& setup) {
  expect_products<float>(setup.mesh, 1e-3);
  expect_products<double>(setup.mesh, 1e-11);
  const Index n = std::llround(std::cbrt(500 * setup.cells()));  // the same work per rank in a job of any size
  const auto a = from_function<double, 2>({n, n}, partitioned(setup.mesh), Entry());
  const auto c = empty_like(a);
  return fmt::format("{:.0f} GFLOP/s per rank in float64, by {}",
                     rate_of(2 * std::pow(n, 3) / setup.mesh.size(), [&] { matmul_into(c, a, a); }), describe_blas());
}

std::string check_solvers(const Setup& setup) {
  const auto a = from_function<double, 2>({order, order}, partitioned(setup.mesh), Entry());
  const auto b = from_host_callback<double, 1>({order}, {setup.mesh, P("x")}, [](const Box<1>& box, const auto& cells) {
    for (Index i = 0; i < box.size(); ++i) cells(i) = row_times(box.lo[0] + i, solution);
  });
  const auto reference = [](const Point<1>& index) { return solution(index[0]); };
  FactorOptions small_blocks;
  small_blocks.block = 32;
  expect("cholesky", cholesky(a, small_blocks).solve(b), 1e-12, reference);
  expect("lu", lu(a, small_blocks).solve(b), 1e-12, reference);
  expect("solve", solve(a, b), 1e-12, reference);
  expect("lstsq", lstsq(a, b), 1e-12, reference);
  const auto x = zeros_like(b);
  cg(a, b, x, CgOptions{1e-13});
  expect("cg", x, 1e-11, reference);
  return "cholesky, lu, solve, lstsq and cg";
}

template <class T>
void expect_transforms(const Mesh& mesh, double tolerance) {
  const Shape<3> shape{12, 7, 9};
  const random::Key key = random::key(2);
  const auto value = [&](const Point<3>& index) { return random::normal_at<T>(key, flat_index(index, shape)); };
  const auto field = random::normal<T, 3>(key, shape, partitioned(mesh));
  const auto spectrum = fft::rfftn(field);
  expect("rfftn", spectrum, tolerance, [&](const Point<3>& bin) {
    Kokkos::complex<double> total = 0;
    for (Index flat = 0; flat < shape.size(); ++flat) {
      const Point<3> index = unravel_index(flat, shape);
      double turns = 0;
      for (int d = 0; d < 3; ++d) turns += static_cast<double>(index[d] * bin[d]) / static_cast<double>(shape[d]);
      total += Kokkos::polar(1.0, -2 * M_PI * turns) * static_cast<double>(value(index));
    }
    return total;
  });
  expect("irfftn", fft::irfftn(spectrum, shape, field.sharding()), tolerance, value);
}

std::string check_transforms(const Setup& setup) {
  expect_transforms<float>(setup.mesh, 1e-4);
  expect_transforms<double>(setup.mesh, 1e-11);
  const Index n = Index{1} << std::ilogb(setup.cube_side());
  const auto field = random::normal<double, 3>(random::key(3), {n, n, n}, partitioned(setup.mesh));
  const fft::RealPlan<double, 3> plan(field);
  const auto spectrum = plan.make_spectrum();
  return fmt::format("{}^3 at {:.1f} GB/s per rank", n,
                     rate_of(8 * std::pow(n, 3) / setup.mesh.size(), [&] { plan.forward_into(spectrum, field); }));
}

}  // namespace

std::vector<Check> algebra_checks(const Setup& setup) {
  return {{"products", [&] { return check_products(setup); }},
          {"solvers", [&] { return check_solvers(setup); }},
          {"FFT", [&] { return check_transforms(setup); }}};
}

}  // namespace kshard::doctor
