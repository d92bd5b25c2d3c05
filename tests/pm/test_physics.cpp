#include "particles/helpers.hpp"
#include "pm/motion.hpp"
#include "pm/start.hpp"
#include "support/probes.hpp"

#include <map>
#include <numeric>

namespace kshard::test {
namespace {

using Set = particles::Set<double>;

struct LptCase {
  static constexpr Shape<3> shape{6, 8, 8};
  static constexpr double cell = 10;
  static constexpr double omega_m = 0.2986;
  std::vector<pm::Growth> growths;
  pm::Spectrum spectrum;
  std::vector<double> delta, first_order, second_order, momentum, last;

  LptCase() {
    const Reference reference("lpt_pm.txt");
    for (const auto& r : reference.rows("growth")) growths.push_back({r[0], r[1], r[2], r[3], r[4], r[5]});
    spectrum = {reference.columns("pk", 0, 1), reference.columns("pk", 1, 1)};
    delta = reference.columns("site", 3, 1);
    first_order = reference.columns("site", 4, 3);
    second_order = reference.columns("site", 7, 3);
    momentum = reference.columns("site", 10, 3);
    last = reference.columns("site", 13, 3);
  }
};

std::vector<double> at_nodes(const Set& set, const char* field) { return values_of(pm::by_starting_node(set, field)); }

/// The classical Runge-Kutta step that the references were made with.
void runge_kutta_step(const pm::Gravity<double>& gravity, const Set& set, double omega_m, double a, double h) {
  app::Phases phases;
  for (const char* name : {"dx", "dp", "next dx", "sum dx", "sum dp"}) {
    if (!set.contains(name)) set.add_field<double>(name, 3);
  }
  const auto move = [&](double factor, const char* dx, const char* dp) {
    for (const char* field : {"position", "displacement"}) pm::add_scaled(set, field, factor, dx);
    pm::add_scaled(set, "momentum", factor, dp);
  };
  for (const auto& [part, weight] : {std::pair{0.0, 1}, {0.5, 2}, {0.5, 2}, {1.0, 1}}) {
    const double now = a + part * h;
    const double e = std::sqrt(omega_m / std::pow(now, 3) + 1 - omega_m);
    move(part * h, "dx", "dp");
    gravity.find_forces(set, phases);
    pm::add_scaled(set, "next dx", 1 / (std::pow(now, 3) * e), "momentum");
    move(-part * h, "dx", "dp");
    for (const char* name : {"dx", "dp"}) pm::add_scaled(set, name, -1, name);
    pm::add_scaled(set, "dx", 1, "next dx");
    pm::add_scaled(set, "dp", 1.5 * omega_m / (now * now * e), "force");
    pm::add_scaled(set, "next dx", -1, "next dx");
    pm::add_scaled(set, "sum dx", weight, "dx");
    pm::add_scaled(set, "sum dp", weight, "dp");
  }
  move(h / 6, "sum dx", "sum dp");
  for (const char* name : {"dx", "dp", "sum dx", "sum dp"}) pm::add_scaled(set, name, -1, name);
}

void leap(const pm::Gravity<double>& gravity, const Set& set, double from, double to, int steps) {
  app::Phases phases;
  gravity.find_forces(set, phases);
  for (int step = 0; step < steps; ++step) {
    const pm::Leap one(LptCase::omega_m, from + (to - from) * step / steps, from + (to - from) * (step + 1) / steps);
    one.run(gravity, set, phases);
  }
}

}  // namespace

TEST(Gravity, GivesJaxPmsDensityAndForces) {
  const Reference reference("pm_forces.txt");
  std::vector<Position> positions;
  for (const auto& row : reference.rows("particle")) positions.push_back({row[1], row[2], row[3]});
  for (const Sharding& sharding : some_grids()) {
    const Set set = distributed<double>({8, 12, 16}, sharding, positions);
    set.add_field<double>("force", 3);
    const pm::Gravity<double> gravity(set.shape(), sharding);
    EXPECT_TRUE(are_near(values_of(gravity.paint(set)), reference.columns("rho", 2, 16), 1e-12));
    app::Phases phases;
    gravity.find_forces(set, phases);
    EXPECT_TRUE(are_near(by_id<double, 2>(set, "force"), reference.columns("particle", 4, 3), 1e-12));
  }
}

TEST(Universe, StartsAndEndsAsJaxPms) {
  LptCase c;
  const double mean = std::accumulate(c.delta.begin(), c.delta.end(), 0.0) / static_cast<double>(c.delta.size());
  for (double& value : c.delta) value -= mean;  // JaxPM gives the mode k = 0 power too, which moves nothing
  const std::vector<Sharding> grids = some_grids();
  for (const Sharding& sharding : grids) {
    const pm::Gravity<double> gravity(LptCase::shape, sharding);
    const auto delta = pm::linear_field(gravity, c.spectrum, LptCase::cell, random::key(0));
    EXPECT_TRUE(are_near(values_of(delta), c.delta, 1e-9));
    EXPECT_TRUE(are_near(at_nodes(pm::perturbed_lattice(gravity, delta, c.growths[0], 1), "displacement"),
                         c.first_order, 1e-9));
    const Set set = pm::perturbed_lattice(gravity, delta, c.growths[0], 2);
    EXPECT_TRUE(are_near(at_nodes(set, "displacement"), c.second_order, 1e-9));
    EXPECT_TRUE(are_near(at_nodes(set, "momentum"), c.momentum, 1e-9));
    if (&sharding != &grids.back()) continue;  // the program's own grid will do for 72 more forces
    for (int step = 0; step < 18; ++step) runge_kutta_step(gravity, set, LptCase::omega_m, 0.1 + 0.05 * step, 0.05);
    EXPECT_TRUE(are_near(at_nodes(set, "displacement"), c.last, 1e-9));
  }
}

TEST(Universe, LeapsToTheSameEndAndKeepsMassAndMomentum) {
  const LptCase c;
  const pm::Gravity<double> gravity(LptCase::shape, partitioned(plane()));
  const auto delta = pm::linear_field(gravity, c.spectrum, LptCase::cell, random::key(0));
  const Set set = pm::perturbed_lattice(gravity, delta, pm::growth_at(LptCase::omega_m, 0.1), 2);
  leap(gravity, set, 0.1, 1, 60);
  EXPECT_TRUE(are_near(at_nodes(set, "displacement"), c.last, 2e-3));
  EXPECT_NEAR(sum(gravity.paint(set)), 6 * 8 * 8, 1e-11);
  EXPECT_TRUE(are_near(values_of(sum(pm::by_starting_node(set, "momentum"), 0, 1, 2)), {0, 0, 0}, 1e-12));
}

// Measured with JaxPM: P / (D1^2 P of the linear field) in the shells 1, 2, 3, 4, 6 and 8.
TEST(Universe, HasJaxPmsSpectrum) {
  struct Case {
    Index n;
    double box;
    std::map<int, std::vector<double>> ratios_after_steps;
  };
  std::vector<Case> cases{{32, 256, {{0, {0.9858, 0.9647, 0.9488, 0.8745, 0.7637, 0.5983}}}}};
  if (world_size() == 2) {  // these take seconds
    cases[0].ratios_after_steps[16] = {0.9750, 0.9388, 0.8833, 0.7586, 0.5911, 0.4148};
    cases[0].ratios_after_steps[36] = {0.9710, 0.9374, 0.8549, 0.7215, 0.5679, 0.4163};
    cases.push_back({32, 1024, {{36, {0.9566, 0.8836, 0.8331, 0.7034, 0.4953, 0.3299}}}});
    cases.push_back({64, 1024, {{0, {0.9923, 0.9922, 0.9798, 0.9709, 0.9237, 0.8805}}}});
  }
  const LptCase c;
  for (const auto& [n, box, ratios_after_steps] : cases) {
    const pm::Gravity<double> gravity({n, n, n}, partitioned(plane()));
    const auto delta = pm::linear_field(gravity, c.spectrum, box / static_cast<double>(n), random::key(0));
    const Set set = pm::perturbed_lattice(gravity, delta, c.growths[0], 2);
    const auto before = fft::power_spectrum(delta, gravity.plan()).power;
    int step = 0;
    for (const auto& [steps, expected] : ratios_after_steps) {
      for (; step < steps; ++step) runge_kutta_step(gravity, set, LptCase::omega_m, 0.1 + 0.025 * step, 0.025);
      const auto after = fft::power_spectrum(gravity.paint(set), gravity.plan()).power;
      const double d1 = c.growths[steps == 0 ? 0 : steps == 16 ? 2 : 3].d1;
      std::vector<double> ratios;
      for (const std::size_t shell : {0U, 1U, 2U, 3U, 5U, 7U})
        ratios.push_back(after[shell] / (d1 * d1 * before[shell]));
      EXPECT_TRUE(are_near(ratios, expected, 1e-4)) << n << ' ' << box << ' ' << steps;
    }
  }
}

TEST(WarmSteps, NeitherFenceNorAllocateAndWaitOnlyForMessagesAndCounts) {
  const ScopedGpu gpu;
  const ScopedVariable check("KSHARD_CHECK", "0");  // which would make a paint wait
  const LptCase c;
  const pm::Gravity<float> gravity({8, 14, 14}, partitioned(Mesh::zy(MPI_COMM_WORLD)));
  const auto set = pm::perturbed_lattice(gravity, pm::linear_field(gravity, c.spectrum, 4, random::key(0)),
                                         pm::growth_at(LptCase::omega_m, 0.3), 2);
  app::Phases phases;
  gravity.find_forces(set, phases);
  double a = 0.3;
  Index steps_with_traffic = 0;
  const auto until_a_sort = [&] {
    for (Index step = 0; step < pm::steps_between_sorts; ++step, a += 0.02) {
      const Index before = set.local_size();
      pm::Leap(LptCase::omega_m, a, a + 0.02).run(gravity, set, phases);
      steps_with_traffic += set.local_size() != before ? 1 : 0;
    }
    particles::sort_by_cell(set);
  };
  for (int round = 0; round < 2; ++round) until_a_sort();  // the first sort reshapes the pool of workspace
  steps_with_traffic = 0;
  const KokkosEvents events = kokkos_events_of(until_a_sort);
  EXPECT_EQ(events.allocations, std::vector<std::string>());
  EXPECT_EQ(events.fences, std::vector<std::string>());
  EXPECT_EQ(events.waits_for_results + events.other_waits, 0);
  // The number of leavers, how far they go, and how many go to each peer.
  EXPECT_LE(events.waits_for_counts, (world_size() == 1 ? 1 : 3) * pm::steps_between_sorts);
  MPI_Allreduce(MPI_IN_PLACE, &steps_with_traffic, 1, MPI_INT64_T, MPI_MAX, MPI_COMM_WORLD);
  EXPECT_EQ(steps_with_traffic > 0, world_size() > 1);
}

TEST(Cosmology, GrowsAsJaxCosmos) {
  for (const pm::Growth& g : LptCase().growths) {
    const pm::Growth own = pm::growth_at(LptCase::omega_m, g.a);
    EXPECT_TRUE(are_near<double>({own.e / g.e, own.d1 / g.d1, own.f1 / g.f1, own.d2 / g.d2, own.f2 / g.f2},
                                 std::vector(5, 1.0), 2e-3));
  }
  EXPECT_NEAR(pm::growth_at(LptCase::omega_m, 0.5).d1, 0.612292, 1e-6);
  EXPECT_NEAR(pm::growth_at(1, 0.3).d2, 0.09, 1e-8);
}

TEST(Cosmology, HasEisensteinAndHusSpectrum) {
  const pm::Spectrum table = LptCase().spectrum;
  const pm::Spectrum own = pm::eisenstein_hu({});
  EXPECT_NEAR(pm::sigma8_of(own), 0.8, 1e-12);
  EXPECT_NEAR(pm::sigma8_of(table), 0.8026, 1e-4);
  std::vector<double> ratios;
  for (std::size_t i = 0; i < table.k.size(); ++i) {
    const auto j = static_cast<std::size_t>(std::upper_bound(own.k.begin(), own.k.end(), table.k[i]) - own.k.begin());
    const double t = (table.k[i] - own.k[j - 1]) / (own.k[j] - own.k[j - 1]);
    ratios.push_back(((1 - t) * own.power[j - 1] + t * own.power[j]) / table.power[i]);
  }
  EXPECT_NEAR(ratios[0], 1, 0.01);
  EXPECT_TRUE(are_near(ratios, std::vector(ratios.size(), ratios[0]), 1e-4));
}

}  // namespace kshard::test
