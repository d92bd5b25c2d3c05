#include "support/probes.hpp"
#include "support/ranks.hpp"

// Outside kshard's namespace, so that only the arguments can lead to the operator.
namespace {

namespace ks = kshard;

template <class... T>
std::string printed(const T&... values) {
  std::ostringstream out;
  const char* separator = "";
  ((out << std::exchange(separator, " | ") << values), ...);
  return out.str();
}

}  // namespace

TEST(Print, ShowsGeometryAndOptions) {
  const ks::Grid grid({{"x", 2}, {"y", 3}});
  EXPECT_EQ(printed(grid, grid.axes()[1], ks::P("x", ks::none), ks::axes("x", "y"), ks::none),
            "x=2,y=3 | y=3 | P(x,None) | (x,y) | None");
  EXPECT_EQ(
      printed(ks::Partition(grid, ks::P("y")), ks::Range(2, ks::none), ks::Range(ks::none, 0, -1), ks::Shape<2>(1, 2)),
      "P(y) on x=2,y=3 | 2: | :0:-1 | (1, 2)");
  EXPECT_EQ(
      printed(ks::Axis("t"), ks::Axis(-1), ks::Boundary::constant(1.5), ks::Boundary::odd(), ks::keepdims, ks::Ddof(1)),
      "\"t\" | -1 | constant(1.5) | odd | keepdims | Ddof(1)");
  EXPECT_EQ(
      printed(ks::Tolerance(), ks::Values<int, 2>{1, 2}, ks::Bins(4, 0, 1), ks::random::key(42), ks::Scalar::c128),
      "Tolerance{relative=1e-05, absolute=1e-08, equal_nan=false} | (1, 2) | 4 bins from 0 to 1 | Key(0, 42) | c128");
  EXPECT_EQ(printed(ks::HaloOptions(), ks::Rules{{"batch", "x"}}, ks::init::Distribution::uniform, ks::Error("no")),
            "HaloOptions{widths=none, corners=true, boundaries=[]} | Rules{\"batch\": x} | uniform | no");
}

TEST(Print, NeverCommunicates) {
  const auto a = ks::zeros<double, 2>({8, 6}, ks::partitioned(ks::test::line()), ks::Ghosts(1));
  const ks::HaloPlan halo(a);
  std::string text;
  const auto print = [&] {
    text = printed(a, a.sharding(), a.mesh(), a.ghosts(), a.erased().layout(), halo, halo.cost());
  };
  const ks::test::MpiCounts calls = ks::test::mpi_calls_of(print);
  EXPECT_EQ(calls.sends + calls.all_reduces + calls.all_gathers, 0);
  EXPECT_EQ(text.find("float64 (8, 6) as P(x) on x="), 0);
  EXPECT_NE(text.find("a plan of fill_halo for float64 (8, 6)"), std::string::npos) << text;
}

#if KSHARD_ENABLE_LINALG && KSHARD_ENABLE_FFT && KSHARD_ENABLE_IO && KSHARD_ENABLE_PARTICLES
TEST(Print, ShowsTheTypesOfEveryPart) {
  const ks::Sharding whole = ks::replicated(ks::Mesh(MPI_COMM_SELF, {{"x", 1}}));
  const auto one = ks::ones<double, 2>({1, 1}, whole);
  EXPECT_EQ(printed(ks::CgResult{3, 0.5, true, ks::StopReason::converged_absolute}, ks::Form::adjoint,
                    ks::Norm::infinity, ks::lu(one)),
            "CgResult{iterations=3, residual=0.5, converged=true, reason=converged_absolute} | adjoint | infinity | "
            "the LU factors of a float64 "
            "matrix of order 1");
  EXPECT_EQ(printed(ks::fft::Norm::none, ks::fft::Plan(one).modes(), ks::nn::LinearOptions()),
            "none | the modes of a spectrum of shape (1, 1) | LinearOptions{bias=true, names=[\"out\", \"in\"]}");
  EXPECT_EQ(printed(ks::io::Access::replace, ks::io::RestoreOptions(), ks::particles::Window::cloud_in_cell),
            "replace | RestoreOptions{allow_partial=false} | cloud_in_cell");
  EXPECT_EQ(printed(ks::particles::lattice<float>({1, 1, 2}, whole)),
            "particles in (1, 1, 2) as P(None) on x=1, 2 on this rank, with the fields [\"position\", \"id\"]");
}
#endif
