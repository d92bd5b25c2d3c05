#include "doctor/checks.hpp"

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
  std::string path = blas_library();
  if (!on_host || path.front() != '/') return path;
  for (const char* const tuned : {"openblas", "mkl", "blis", "libsci", "armpl", "nvpl", "essl", "flexiblas", "atlas"}) {
    if (path.find(tuned) != std::string::npos) return path;
  }
  return path + ", which may be the slow reference BLAS; link a tuned one, such as OpenBLAS";
}

}  // namespace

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
  fill(x, 0);
  gmres(a, b, x, CgOptions{1e-13});
  expect("gmres", x, 1e-11, reference);

  // An ELPA that was built with another MPI shows here.
  const auto solvable = reshard(a, KSHARD_ELPA != 0 ? a.sharding() : replicated(setup.mesh));
  const auto [w, v] = eigh(solvable);
  expect("eigh", matmul(v, evaluate(matmul(b, v, w.sharding()) / w)), 1e-11, reference);
  const auto [u, s, vh] = svd(solvable);
  expect("svd", matmul(evaluate(matmul(b, u, s.sharding()) / s), vh), 1e-11, reference);
  return fmt::format("cholesky, lu, solve, lstsq, cg and gmres; eigh and svd {} ELPA",
                     KSHARD_ELPA != 0 ? "with" : "without");
}

}  // namespace kshard::doctor
