#include "comm/mismatch.hpp"

#include <filesystem>

namespace kshard::test {

TEST(Mismatch, OfTransformsIsAnError) {
  const Twins t;
  EXPECT_ERROR(fft::rfftn(t.first), different);
  fft::RealPlan<double, 2> plan(t.a);
  const auto spectrum = plan.make_spectrum();
  EXPECT_ERROR((plan.forward_into(spectrum, t.first), sum(t.a)), different);
}

TEST(Mismatch, OfProductsIsAnError) {
  const Twins t;
  EXPECT_ERROR(matmul(t.first, t.second), different);
  EXPECT_ERROR(dot(t.first, t.a), different);
  const auto c = zeros_like(t.a);
  EXPECT_ERROR((matmul_into(c, t.first, t.second), sum(c)), different);
}

TEST(Mismatch, OfProductsWithVectorsOfOtherLengthsIsAnError) {
  for (const bool is_scattered : {false, true}) {
    const Twins t;
    const auto x = ones<double, 1>({16}, t.rows);
    const auto product = [&](Index rows) {
      const auto a = ones<double, 2>({rows, 16}, {t.mesh, P(none, "x")});
      const auto y = empty<double, 1>({rows}, is_scattered ? t.rows : replicated(t.mesh));
      return [=] { matmul_into(y, a, x); };
    };
    const auto of_few = product(9);
    const auto of_many = product(20000);
    EXPECT_ERROR((t.odd ? of_many() : of_few(), sum(x)), different, "matmul");
  }
}

TEST(Mismatch, InAUsersFunctionIsAnError) {
  const Twins t;
  const auto on_one_rank = [&](const Array<double, 2>& out, const Array<double, 2>& in) {
    reshard_into(out, in);
    if (t.odd) sum(in);
  };
  EXPECT_ERROR(cg(on_one_rank, t.a, t.b), different, ": the end of your function", odd_rank() + ": sum of");
  const Twins u;
  const auto but_on_one_rank = [&](const Array<double, 2>& out, const Array<double, 2>& in) {
    reshard_into(out, in);
    if (!u.odd) fill_halo(out);
  };
  EXPECT_ERROR(cg(but_on_one_rank, u.a, u.b), different, ": fill_halo of", ": the end of your function");
}

TEST(Matching, AFunctionThatThrowsBeforeCallsWithoutMessagesLeavesTheMeshWorking) {
  const Twins t;
  const auto failing = [&](const Array<double, 2>& out, const Array<double, 2>& in) {
    if (t.odd) throw Error("no table");
    map_into(out, Itself(), in);
  };
  EXPECT_ERROR(cg(failing, t.a, t.b), "no table");
  EXPECT_EQ(sum(t.a), 256);
}

TEST(Mismatch, OfSavesIsAnErrorAndLeavesNoFile) {
  const Twins t;
  const std::string path = "mismatch_on_" + std::to_string(world_size()) + ".h5";
  EXPECT_ERROR(io::save(path, "a", t.first), different);
  EXPECT_EQ(sum(t.a), 256);
  EXPECT_FALSE(std::filesystem::exists(path));
}

TEST(Mismatch, OfSetsOfParticlesIsAnError) {
  const Twins t;
  auto p = particles::lattice<float>({8, 2, 2}, t.rows);
  auto q = particles::lattice<float>({8, 2, 2}, t.rows);
  EXPECT_ERROR(particles::migrate(t.odd ? p : q), different, "migrate");
  EXPECT_EQ(p.count(), 32);
}

}  // namespace kshard::test
