#include "pm/options.hpp"

#include <fmt/ranges.h>

#include <filesystem>

namespace kshard::pm {
namespace {

void expect_cubic_cells(const Options& options) {
  std::vector<double> cubic;
  bool is_cubic = true;
  for (std::size_t d = 0; d < 3; ++d) {
    cubic.push_back(options.cell() * static_cast<double>(options.size[d]));
    is_cubic = is_cubic && std::fabs(cubic[d] / options.box[d] - 1) < 1e-6;
  }
  if (is_cubic) return;
  throw Error(fmt::format("cells must be cubic, and --size {} in --box {} does not make them so; try --box {:.9g}",
                          fmt::join(options.size, "x"), fmt::join(options.box, "x"), fmt::join(cubic, "x")));
}

Columns parse_columns(const std::string& text) {
  const std::vector<std::string> cells = app::split(text, text.find(';') == std::string::npos ? ',' : ';');
  if (cells.size() != 2 || cells[0].empty())
    throw Error("expected two columns, as in k,P or 2,3, not " + app::excerpt(text));
  for (const std::string& cell : cells) {
    if (app::to_real(cell)) app::parse_counts(cell, {1, 1e5}, 1);
  }
  return {cells[0], cells[1]};
}

void describe(const std::string& path, const SpectrumTable& table) {
  const auto label = [&](std::size_t column) {
    return fmt::format("column {}{}", column + 1, table.names.empty() ? "" : ", " + app::excerpt(table.names[column]));
  };
  const std::vector<double>& k = table.spectrum.k;
  for (const std::string& title : table.titles) app::say("{}: taking {} for a title\n", path, app::excerpt(title));
  app::say("{}: k is {}; P is {}; {} rows, k from {:.6g} to {:.6g} h/Mpc, sigma8 = {:.4g}\n", path,
           label(table.columns[0]), label(table.columns[1]), k.size(), k.front(), k.back(), sigma8_of(table.spectrum));
}

Spectrum read_spectrum(const std::string& path, const Columns& columns) {
  const std::string text = app::shared_text(path);
  try {
    const SpectrumTable table = parse_spectrum(text, columns);
    describe(path, table);
    return table.spectrum;
  } catch (const Error& error) {
    throw Error(fmt::format("{}, {}", path, error.what()));
  }
}

}  // namespace

void Options::add_to(app::CommandLine& line) {
  const app::Interval times{2 * earliest_time, 10};
  line.add_parsed("--size", "N|AxBxC", "128", "Nodes along each axis; there is a particle for each node",
                  [this](const std::string& text) {
                    size = app::parse_counts(text, {1, 1 << 16}, 3);
                  });
  line.add_parsed("--box", "L|AxBxC", "", "The sides in Mpc/h; by default a cell has 1 Mpc/h",
                  [this](const std::string& text) {
                    box = app::parse_extents(text, {1e-3, 1e6}, 3);
                  });
  line.add("--seed", seed, 0, "Of the white noise");
  line.add("--steps", steps, 0, "Equal steps in a; 0 stops at the start");
  line.add("--a-start", a_start, times, "The scale factor of the start");
  line.add("--a-end", a_end, times, "The scale factor of the end");
  line.add("--lpt-order", lpt_order, 1, "1 or 2");
  line.add("--omega-m", cosmology.omega_m, {0.01, 1}, "The density of all matter");
  line.add("--omega-b", cosmology.omega_b, {0, 1}, "The density of baryons, for the built-in spectrum");
  line.add("--hubble", cosmology.h, {0.1, 2}, "H0 in 100 km/s/Mpc, for the built-in spectrum");
  line.add("--n-s", cosmology.n_s, {0, 2}, "The primordial slope, for the built-in spectrum");
  line.add("--sigma8", cosmology.sigma8, {0, 100}, "The amplitude; a table is scaled only if this is given");
  line.add("--power-spectrum", spectrum_file, "FILE",
           "A table of k in h/Mpc and the linear P(k) at a = 1 in (Mpc/h)^3");
  line.add_parsed("--columns", "K,P", "", "The table's columns of k and P(k), by name or by number from 1",
                  [this](const std::string& text) { columns = parse_columns(text); });
  line.add_parsed("--snapshots", "A,B,...", "", "Scale factors to write the fields at, besides the end",
                  [this, times](const std::string& text) { snapshots = app::parse_reals(text, times); });
  line.add("--png", png, "FILE", "The picture of the density; by default the output's name with .png");
  run.add_to(line);
}

void Options::complete(app::CommandLine& line) {
  run.read_config(line);
  if (box.empty()) box.assign(size.begin(), size.end());
  expect_cubic_cells(*this);
  if (lpt_order > 2) throw Error("--lpt-order is 1 or 2");
  if (steps > 1'000'000) throw Error("--steps is at most 1000000");
  if (steps == 0) a_end = a_start;
  if (steps > 0 && a_end <= a_start) throw Error("--a-end must come after --a-start");
  std::sort(snapshots.begin(), snapshots.end());
  snapshots.erase(std::unique(snapshots.begin(), snapshots.end()), snapshots.end());
  if (snapshots.size() > 1000) throw Error("there can be at most 1000 --snapshots");
  for (const double a : snapshots) {
    if (a < a_start || a > a_end) {
      throw Error(fmt::format("--snapshots: {} is outside the run, which goes from a = {} to {}", a, a_start, a_end));
    }
  }
  if (!png) png = std::filesystem::path(run.output).replace_extension(".png");
  app::expect_apart({run.output, *png}, {run.config, spectrum_file});

  if (!spectrum_file && line.is_given("--columns")) throw Error("--columns needs --power-spectrum");
  spectrum = spectrum_file ? read_spectrum(*spectrum_file, columns) : eisenstein_hu(cosmology);
  // Only the start needs the spectrum.
  if (!run.restarts || !app::is_there(run.folder())) expect_covered(spectrum, size, cell());
  if (spectrum_file && line.is_given("--sigma8")) {
    spectrum = with_sigma8(spectrum, cosmology.sigma8);
    app::say("Scaled to sigma8 = {}\n", cosmology.sigma8);
  }
}

io::Attributes Options::settings(const Mesh& mesh) const {
  io::Attributes all{{"size", size},
                     {"box", box},
                     {"seed", seed},
                     {"steps", steps},
                     {"a_start", a_start},
                     {"a_end", a_end},
                     {"lpt_order", lpt_order},
                     {"omega_m", cosmology.omega_m},
                     {"sigma8", spectrum_file ? sigma8_of(spectrum) : cosmology.sigma8},
                     {"spectrum", spectrum_file ? "table" : "Eisenstein-Hu"}};
  if (!spectrum_file) all.insert({{"omega_b", cosmology.omega_b}, {"hubble", cosmology.h}, {"n_s", cosmology.n_s}});
  if (spectrum_file) {
    all["spectrum_checksum"] =
        io::checksum(stack({app::array_of(mesh, spectrum.k), app::array_of(mesh, spectrum.power)}));
  }
  if (!snapshots.empty()) all["snapshots"] = snapshots;
  return all;
}

double Options::time_after(Index step) const {
  return step == steps ? a_end : a_start + (a_end - a_start) * static_cast<double>(step) / static_cast<double>(steps);
}

}  // namespace kshard::pm
