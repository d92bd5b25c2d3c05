#include "bench/benchmark.hpp"
#include "common/together.hpp"
#include "ferro/dynamics.hpp"
#include "pm/motion.hpp"
#include "pm/start.hpp"

#include <filesystem>
#include <fstream>

namespace kshard::bench {
namespace {

struct Size {
  KOKKOS_FUNCTION double operator()(float value) const { return std::fabs(value); }
};

void write_bytes(const std::string& path, const Array<float, 4>& array) {
  const auto whole = gather(array);
  if (array.mesh().rank() != 0) return;
  std::ofstream(path, std::ios::binary)
      .write(reinterpret_cast<const char*>(whole.data()), static_cast<std::streamsize>(whole.size() * sizeof(float)));
}

/// The force evaluation of one of the 20 steps of kshard-pm's default run.
Outcome force_in_step(const Options& options, Index n, Index last_step) {
  const pm::Cosmology cosmology;
  const auto time_after = [](Index step) { return 0.1 + 0.045 * static_cast<double>(step); };
  const pm::Gravity<float> gravity({n, n, n}, partitioned(Mesh::zy(MPI_COMM_WORLD)));
  const auto set =
      pm::perturbed_lattice(gravity, pm::linear_field(gravity, eisenstein_hu(cosmology), 1, random::key(0)),
                            pm::growth_at(cosmology.omega_m, time_after(0)), 2);
  app::Phases phases;
  gravity.find_forces(set, phases);
  for (Index step = 1; step < last_step; ++step) {
    pm::Leap(cosmology.omega_m, time_after(step - 1), time_after(step)).run(gravity, set, phases);
    if (step % pm::steps_between_sorts == 0) particles::sort_by_cell(set);
  }
  const particles::Set<float> drifted = set.clone();
  const pm::Leap last(cosmology.omega_m, time_after(last_step - 1), time_after(last_step));
  for_each("drift", drifted.mesh().execution_space(), drifted.indices(), last.kick_and_drift(drifted));

  particles::Set<float> moving = set;
  double total = 0;
  const auto is_right = [&] {
    const auto forces = pm::by_starting_node(moving, "force");
    const auto cells = static_cast<double>(n * n * n);
    total = reduce(Sum(), Size(), forces);
    return std::fabs(sum(forces)) <= 1e-5 * total && (total > 0 || n < 3) &&
           std::fabs(sum(gravity.paint(moving)) - cells) < 1e-5 * cells;
  };
  Benchmark benchmark(
      options, fmt::format("f32 {}^3 mesh and particles, one force evaluation with its migration, at a = {:.3g}", n,
                           time_after(last_step)));
  benchmark.enter(
      "kshard", Role::kshard, [&] { gravity.find_forces(moving, phases); }, is_right,
      [&] { moving = drifted.clone(); });
  if (options.python) {
    const app::ScratchFile displacements(set.mesh(), std::filesystem::temp_directory_path());
    write_bytes(displacements.path(), pm::by_starting_node(drifted, "displacement"));
    benchmark.enter_python("JaxPM", {"pm", n, displacements.path()}, total, 1e-3 * total);
  }
  return {benchmark.work(), benchmark.run()};
}

/// A random state of BaTiO3 at 300 K.
class WarmCrystal {
 public:
  static constexpr Index steps = 10;

  WarmCrystal(const ferro::Model& model, Index n, const Mesh& mesh)
      : crystal_(model, {n, n, n}, mesh), dynamics_(crystal_, {}, random::key(42)) {
    const auto scramble = [&](const ferro::Field<float>& field, Index seed, float size) {
      transpose_into(field, random::uniform<float, 4>(random::key(seed), {n, n, n, 3}, partitioned(mesh), -size, size),
                     {3, 0, 1, 2});
    };
    scramble(crystal_.positions.u, 0, 0.1F);
    scramble(crystal_.positions.w, 1, 0.01F);
    crystal_.positions.strain = {0.01, 0.01, 0.01, 0, 0, 0};
    crystal_.find_forces(phases_);
    dynamics_.heat(300);
  }

  void advance() {
    for (Index i = 0; i < steps; ++i) dynamics_.advance(++step_, 300, phases_);
  }

  double total_force() const {
    return reduce(Sum(), Size(), crystal_.forces.u) + reduce(Sum(), Size(), crystal_.forces.w);
  }

  void enter(Benchmark& benchmark) {
    const double energy = dynamics_.sample().total_energy;
    benchmark.enter(
        "kshard", Role::kshard, [this] { advance(); },
        [&] { return crystal_.is_sound() && std::fabs(dynamics_.sample().total_energy - energy) < 0.1; });
  }

  static std::string work(Index n) {
    return fmt::format("f32 {}^3 sites of BaTiO3, {} Langevin steps at fixed pressure", n, steps);
  }

 private:
  ferro::Crystal<float> crystal_;
  ferro::Dynamics<float> dynamics_;
  app::Phases phases_;
  Index step_ = 0;
};

}  // namespace

Outcome pm_case(const Options& options, Index n) { return force_in_step(options, n, 1); }
Outcome pm_clustered_case(const Options& options, Index n) { return force_in_step(options, n, 20); }

Outcome ferro_case(const Options& options, Index n) {
  ferro::Model model;
  model.cuts_ewald_sum = true;  // as the peer does; a step takes the same time either way
  WarmCrystal crystal(model, n, Mesh::xy(MPI_COMM_WORLD));
  const double total = crystal.total_force();
  Benchmark benchmark(options, WarmCrystal::work(n));
  crystal.enter(benchmark);
  benchmark.enter_python("OpenFerro", {"ferro", n, ""}, total, 1e-3 * total);
  return {benchmark.work(), benchmark.run()};
}

Outcome ferro_scaling_case(const Options& options, Index n) {
  const Mesh mesh = Mesh::xy(MPI_COMM_WORLD);
  WarmCrystal crystal({}, n, mesh);
  std::optional<WarmCrystal> whole;
  app::on_first_rank([&] { whole.emplace(ferro::Model(), n, Mesh::xy(MPI_COMM_SELF)); });
  const double total = crystal.total_force();
  app::on_first_rank([&] {
    if (!(std::fabs(whole->total_force() - total) <= 1e-4 * total)) throw Error("one rank finds other forces than all");
  });
  Benchmark benchmark(options, WarmCrystal::work(n));
  crystal.enter(benchmark);
  benchmark.enter_alone("kshard on one rank", [&] { whole->advance(); });
  return {benchmark.work(), benchmark.run()};
}

}  // namespace kshard::bench
