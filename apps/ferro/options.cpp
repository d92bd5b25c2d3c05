#include "ferro/material.hpp"
#include "ferro/options.hpp"

#include <fmt/ranges.h>

#include <filesystem>

namespace kshard::ferro {
namespace {

constexpr app::Interval positive{1e-9, 1e9};
constexpr app::Interval any_size{-1e9, 1e9};

/// Calls `f(name, value, allowed, help)` for each number of the model and of the integrator.
template <class SomeOptions, class F>
void for_parameters(SomeOptions& options, const F& f) {
  auto& integrator = options.integrator;
  auto& model = options.model;
  f("pressure", model.pressure, any_size, "In kbar");
  f("dt", integrator.dt, positive, "The time step, in ps");
  f("tau-u", integrator.tau_u, positive, "The thermostat's time for u, in ps");
  f("tau-w", integrator.tau_w, positive, "The thermostat's time for w, in ps");
  f("tau-strain", integrator.tau_strain, positive, "The thermostat's time for the strain, in ps");
  f("mass-u", integrator.mass_u, positive, "In amu");
  f("mass-w", integrator.mass_w, positive, "In amu");
  f("mass-strain", integrator.mass_strain, positive, "In amu for each site");
  f("lattice-constant", model.lattice_constant, positive,
    "In angstrom; this and the rest are by default those of BaTiO3");
  f("born-charge", model.born_charge, any_size, "Of the soft mode, in elementary charges");
  f("epsilon-infinity", model.epsilon_infinity, positive, "The optical dielectric constant");
  for (const auto& [name, value] : {std::pair{"k2", &model.k2}, {"alpha", &model.alpha}, {"gamma", &model.gamma}}) {
    f(name, *value, any_size, "Onsite, in eV and angstrom");
  }
  int number = 0;
  for (auto* value : {&model.j1, &model.j2, &model.j3, &model.j4, &model.j5, &model.j6, &model.j7}) {
    f(fmt::format("j{}", ++number), *value, any_size, "Short range, in eV/angstrom^2");
  }
  for (const auto& [name, value] : {std::pair{"b11", &model.b11}, {"b12", &model.b12}, {"b44", &model.b44}}) {
    f(name, *value, any_size, "Elastic, in eV for each cell");
  }
  for (const auto& [name, value] : {std::pair{"b1xx", &model.b1xx}, {"b1yy", &model.b1yy}, {"b4yz", &model.b4yz}}) {
    f(name, *value, any_size, "Between strain and u, in eV/angstrom^2");
  }
}

/// A list, or "first:last:step".
std::vector<double> parse_temperatures(std::string text) {
  constexpr app::Interval allowed{0, 1e6};
  constexpr double max_count = 4000;
  const bool is_range = text.find(':') != std::string::npos;
  std::replace(text.begin(), text.end(), ':', ' ');
  std::vector<double> values = app::parse_reals(text, allowed, is_range ? 3 : 0);
  const double count = is_range ? std::floor(std::fabs(values[1] - values[0]) / values[2] + 1e-9) + 1
                                : static_cast<double>(values.size());
  if (!(count <= max_count)) throw Error(fmt::format("there can be at most {} temperatures", max_count));
  if (!is_range) return values;
  std::vector<double> range(static_cast<std::size_t>(count));
  const double step = std::copysign(values[2], values[1] - values[0]);
  for (std::size_t i = 0; i < range.size(); ++i) range[i] = std::max(0.0, values[0] + static_cast<double>(i) * step);
  return range;
}

template <int N>
Values<double, N> parse_values(const std::string& text, const app::Interval& allowed) {
  Values<double, N> values{};
  std::copy_n(app::parse_reals(text, allowed, N).begin(), N, values.values);
  return values;
}

}  // namespace

void Options::add_to(app::CommandLine& line) {
  line.add_parsed("--size", "N|AxBxC", "24", "Sites along each axis", [this](const std::string& text) {
    size = app::parse_counts(text, {1, 1 << 16}, 3);
  });
  line.add_parsed("--temperatures", "T,T,...|FIRST:LAST:STEP", "300", "In K, one after the other",
                  [this](const std::string& text) { schedule.temperatures = parse_temperatures(text); });
  line.add("--steps", schedule.steps, 0, "At each temperature or field; 0 only finds the energies and forces");
  line.add("--settle", settle_, 0, "How many of those the table of phases leaves out; by default half");
  line.add("--seed", seed, 0, "Of the first velocities and the thermostat");
  line.add("--from", from, "FILE", "Start from the datasets u and w (L1, L2, L3, 3) and strain (6) of an HDF5 file");
  line.add("--material", material_, "FILE", "The model, from a JSON record of OpenFerro; other options override it");
  line.add_choice("--ensemble", ensemble_, {"pressure", "strain"}, "Which of them is fixed");
  line.add_parsed("--strain", "XX,YY,ZZ,YZ,XZ,XY", "0.01,0.01,0.01,0,0,0", "At the start, in place of that of --from",
                  [this](const std::string& text) {
                    strain = parse_values<6>(text, {-0.5, 0.5});
                  });
  line.add_parsed("--electric-field", "X,Y,Z", "0,0,0", "In kV/cm",
                  [this](const std::string& text) { model.electric_field = parse_values<3>(text, any_size); });
  line.add_parsed("--field-sweep", "X,Y,Z", "",
                  "In kV/cm: add a field that goes from 0 to this, to its negative and back",
                  [this](const std::string& text) { schedule.sweep = parse_values<3>(text, any_size); });
  line.add("--sweep-points", schedule.sweep_points, 1, "The fields in each quarter of the loop");
  line.add("--png", png, "FILE", "The picture of the loop; by default the output's name with .png");
  line.add_switch("--minimize", minimizes, "In place of the dynamics, relax to a local minimum of the energy");
  line.add("--force-tolerance", relaxation.tolerance, positive,
           "In eV/angstrom: the root-mean-square force at which it has relaxed");
  line.add("--max-iterations", relaxation.max_iterations, 1, "Of each relaxation");
  line.add_choice("--thermostat", thermostat_, {"langevin", "none"}, "Without one, the energy is conserved");
  line.add_choice("--ewald", ewald_, {"converged", "openferro"}, "The whole dipole sum, or OpenFerro's cut one");
  line.add("--sample-every", sample_every, 1, "Steps between the rows of the time series");
  line.add("--snapshot-every", snapshot_every, 1, "Steps between snapshots of the fields; by default there are none");
  line.add("--polar-threshold", polar_threshold, positive, "In C/m^2: the least polarisation that names a phase");
  line.add("--strain-limit", strain_limit, positive, "The largest strain at which the model is trusted");
  run.add_to(line);
  for_parameters(*this, [&](const std::string& name, double& value, const app::Interval& allowed, const char* help) {
    line.add("--" + name, value, allowed, help);
  });
}

void Options::complete(app::CommandLine& line) {
  run.read_config(line);
  if (material_) adopt_material(line);
  model.cuts_ewald_sum = ewald_ == "openferro";
  integrator.moves_strain = ensemble_ == "pressure";
  integrator.has_thermostat = thermostat_ == "langevin";
  complete_minimization(line);
  complete_sweep(line);
  schedule.settling_steps = settle_.value_or(schedule.steps / 2);
  if (schedule.steps > std::numeric_limits<int>::max()) throw Error("--steps is at most 2147483647");
  if (schedule.steps > 0 && schedule.settling_steps >= schedule.steps)
    throw Error("--settle must be less than --steps");
  if (!integrator.has_thermostat && schedule.temperatures.size() > 1)
    throw Error("several --temperatures need a thermostat");
  if (schedule.total_steps() / sample_every > Record::max_samples) {
    throw Error(fmt::format("that would be more than {} samples; raise --sample-every", Record::max_samples));
  }
  app::expect_apart(png ? std::vector{run.output, *png} : std::vector{run.output}, {run.config, from, material_});
}

void Options::complete_minimization(const app::CommandLine& line) {
  if (!minimizes) return app::report_unused(line, "there is no --minimize", {"--force-tolerance", "--max-iterations"});
  app::report_unused(line, "--minimize takes the place of the dynamics",
                     {"--temperatures", "--steps", "--settle", "--thermostat", "--dt", "--tau-u", "--tau-w",
                      "--tau-strain", "--mass-u", "--mass-w", "--mass-strain"});
  settle_.reset();
  schedule.temperatures = {0};
  schedule.steps = 1;
  relaxation.moves_strain = integrator.moves_strain;
}

void Options::complete_sweep(const app::CommandLine& line) {
  if (!schedule.sweep) {
    if (png || line.is_given("--sweep-points")) throw Error("--png and --sweep-points need --field-sweep");
    return;
  }
  const Values<double, 3>& peak = *schedule.sweep;
  if (std::hypot(peak[0], peak[1], peak[2]) < positive.min) throw Error("--field-sweep must not be 0");
  if (schedule.sweep_points > 800) throw Error("--sweep-points is at most 800");
  if (schedule.temperatures.size() > 1) throw Error("--field-sweep is at one temperature");
  if (schedule.steps == 0) throw Error("--field-sweep needs some --steps at each field, or --minimize");
  if (!png) png = std::filesystem::path(run.output).replace_extension(".png");
}

void Options::adopt_material(const app::CommandLine& line) {
  const std::string text = app::shared_text(*material_);
  Material material;
  try {
    material = parse_material(text);
  } catch (const Error& error) {
    throw Error(fmt::format("{}: {}", *material_, error.what()));
  }
  bool is_built_in = true;
  for_parameters(*this,
                 [&](const std::string& name, double& value, const app::Interval& /*allowed*/, const char* /*help*/) {
                   const auto recorded = material.find(name);
                   if (recorded == material.end() || line.is_given("--" + name)) return;
                   is_built_in = is_built_in && (recorded->second == value || name == "lattice-constant");
                   value = recorded->second;
                 });
  // A record has no pressure, and the default corrects an error of the built-in parameters only.
  if (!is_built_in && !line.is_given("--pressure")) model.pressure = 0;
  app::say("{}: a lattice constant of {} angstrom, at {} kbar\n", *material_, model.lattice_constant, model.pressure);
}

void Options::adopt_start(const app::CommandLine& line, const Mesh& mesh) {
  if (!from) return;
  const io::File file(mesh, *from);
  const io::DatasetInfo u = file.info("u");
  if (u.shape.size() != 4 || u.shape[3] != 3 || std::count(u.shape.begin(), u.shape.end(), 0) > 0) {
    throw Error(fmt::format("{} has {}, and u must have the shape (L1, L2, L3, 3)", *from, to_string(u)));
  }
  const std::vector<Index> found(u.shape.begin(), u.shape.end() - 1);
  if (line.is_given("--size") && found != size) {
    throw Error(fmt::format("--size is {}, but {} has {} sites", fmt::join(size, "x"), *from, fmt::join(found, "x")));
  }
  size = found;
  if (!line.is_given("--dtype") && u.type == element_type<double>()) run.dtype = "f64";
}

io::Attributes Options::settings() const {
  io::Attributes all{{"size", size},
                     {"seed", seed},
                     {"steps", schedule.steps},
                     {"temperatures", schedule.temperatures},
                     {"ensemble", ensemble_},
                     {"thermostat", thermostat_},
                     {"ewald", ewald_},
                     {"electric_field", as_vector(model.electric_field)},
                     {"sample_every", sample_every},
                     {"snapshot_every", snapshot_every.value_or(0)}};
  if (minimizes) all["minimize"] = 1;
  if (schedule.sweep)
    all.insert({{"field_sweep", as_vector(*schedule.sweep)}, {"sweep_points", schedule.sweep_points}});
  if (from) all["from"] = *from;
  if (strain) all["start_strain"] = as_vector(*strain);
  for_parameters(*this, [&](std::string name, double value, const app::Interval& /*allowed*/, const char* /*help*/) {
    std::replace(name.begin(), name.end(), '-', '_');
    all[name] = value;
  });
  return all;
}

}  // namespace kshard::ferro
