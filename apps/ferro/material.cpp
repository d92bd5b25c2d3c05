#include "common/text.hpp"
#include "ferro/material.hpp"

#include <kshard/core/error.hpp>

#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include <cmath>
#include <set>

namespace kshard::ferro {
namespace {

using Json = nlohmann::json;
using Words = std::map<std::string, std::string>;

Json parse_json(const std::string& text) {
  if (text.size() > 1 << 20) throw Error("a record can have at most 1 MiB");
  std::vector<std::set<std::string>> keys;
  // Of two values for one key, the parser would keep the last.
  const auto check = [&](int depth, Json::parse_event_t event, const Json& parsed) {
    if (depth > 32) throw Error("a record can be at most 32 levels deep");
    if (event == Json::parse_event_t::object_start) keys.emplace_back();
    if (event == Json::parse_event_t::object_end) keys.pop_back();
    if (event == Json::parse_event_t::key && !keys.back().insert(parsed.get<std::string>()).second) {
      throw Error(fmt::format("the key {} comes twice", app::excerpt(parsed.get<std::string>())));
    }
    return true;
  };
  try {
    return Json::parse(text, check, /*allow_exceptions=*/true, /*ignore_comments=*/true);
  } catch (const Json::exception& error) {
    const std::string_view cause = error.what();  // it starts with an id in brackets
    throw Error(fmt::format("it is not JSON: {}", cause.substr(cause.find(' ') + 1, 300)));
  }
}

/// A value in the record, which knows its path.
struct Node {
  const Json& value;
  std::string path;

  [[noreturn]] void refuse(const std::string& expected) const {
    throw Error(
        fmt::format("{} must be {}, not {}", path.empty() ? "the record" : path, expected, app::excerpt(value.dump())));
  }

  bool has(const std::string& key) const { return value.contains(key); }
  std::string path_of(const std::string& key) const { return path.empty() ? key : path + '.' + key; }

  Node operator[](const std::string& key) const {
    if (!value.is_object()) refuse("an object");
    if (!has(key)) throw Error(fmt::format("{} is missing", path_of(key)));
    return {value.at(key), path_of(key)};
  }

  double number(double min_value = -1e9) const {
    if (!value.is_number() || value < min_value || value > 1e9)
      refuse(fmt::format("a number from {:g} to 1e9", min_value));
    return value.get<double>();
  }

  void expect(const std::string& word) const {
    if (!value.is_string() || app::lower_case(value.get<std::string>()) != app::lower_case(word))
      refuse('"' + word + '"');
  }

  /// A term that the model lacks would be dropped. One of 0, such as the `offset` of early records, does no harm.
  void expect_no_term() const {
    if (value != 0) throw Error(fmt::format("the model has no term {}", app::excerpt(path)));
  }
};

void check_units(const Node& units) {
  const Words expected{{"lattice", "angstrom"},
                       {"local_mode", "angstrom"},
                       {"energy", "eV"},
                       {"onsite_k2", "eV/angstrom^2"},
                       {"onsite_quartic", "eV/angstrom^4"},
                       {"short_range", "eV/angstrom^2"},
                       {"elastic", "eV/cell"},
                       {"elastic_dipole", "eV/angstrom^2"},
                       {"born_effective_charge", "elementary_charge"},
                       {"dielectric", "dimensionless"}};
  for (const auto& [key, unit] : expected) units[key].expect(unit);
}

void check_conventions(const Node& conventions) {
  const Words expected{{"local_mode", "soft_mode_displacement"},
                       {"strain_voigt", "(exx,eyy,ezz,2eyz,2exz,2exy)"},
                       {"short_range_bonds", "unique_undirected"},
                       {"pressure_volume", "determinant"},
                       {"ewald_geometry", "axis_aligned_orthogonal"}};
  if (!conventions.value.is_object()) conventions.refuse("an object");
  for (const auto& [key, convention] : expected) {
    if (conventions.has(key)) conventions[key].expect(convention);
  }
}

double cubic_constant(const Node& lattice) {
  const double side = lattice["a1"].number(1e-9);
  for (const char* key : {"a2", "a3"}) {
    if (lattice[key].number() != side) lattice[key].refuse(fmt::format("{}, as a1 is, since the cell is cubic", side));
  }
  // OpenFerro writes 0 for a right angle, and never reads it.
  for (const char* key : {"alpha", "beta", "gamma"}) {
    if (lattice.has(key) && lattice[key].number() != 0 && lattice[key].number() != 90) {
      lattice[key].refuse("0 or 90, since the cell is cubic");
    }
  }
  return side;
}

/// `options` has the option for each key.
Material read_group(const Node& group, const Words& options) {
  Material values;
  for (const auto& [key, option] : options) values[option] = group[key].number(key == "epsilon_inf" ? 1e-9 : -1e9);
  for (const auto& item : group.value.items()) {
    if (options.count(item.key()) == 0) group[item.key()].expect_no_term();
  }
  return values;
}

}  // namespace

Material parse_material(const std::string& text) {
  const std::map<std::string, Words> groups{
      {"onsite", {{"k2", "k2"}, {"alpha", "alpha"}, {"gamma", "gamma"}}},
      {"short_range",
       {{"j1", "j1"}, {"j2", "j2"}, {"j3", "j3"}, {"j4", "j4"}, {"j5", "j5"}, {"j6", "j6"}, {"j7", "j7"}}},
      {"elastic", {{"B11", "b11"}, {"B12", "b12"}, {"B44", "b44"}}},
      {"elastic_dipole", {{"B1xx", "b1xx"}, {"B1yy", "b1yy"}, {"B4yz", "b4yz"}}},
      {"born", {{"Z_star", "born-charge"}, {"epsilon_inf", "epsilon-infinity"}}}};
  const Json json = parse_json(text);
  const Node record{json, ""};

  // A record without a schema has its groups at the top, and need not state units.
  const bool has_schema = record.has("schema_version") || record.has("parameters");
  if (has_schema && record["schema_version"].value != 1) record["schema_version"].refuse("1");
  if (record.has("model") && record["model"].has("kind"))
    record["model"]["kind"].expect("ferroelectric_effective_hamiltonian");
  if (has_schema || record.has("units")) check_units(record["units"]);
  if (record.has("conventions")) check_conventions(record["conventions"]);

  Material material{{"lattice-constant", cubic_constant(record["lattice"])}};
  const Node parameters = has_schema ? record["parameters"] : record;
  for (const auto& [group, options] : groups) material.merge(read_group(parameters[group], options));
  const std::set<std::string> metadata{"lattice", "model", "units", "conventions", "reference_observable"};
  for (const auto& item : parameters.value.items()) {
    const bool is_term = has_schema || (item.value().is_object() && metadata.count(item.key()) == 0);
    if (is_term && groups.count(item.key()) == 0) parameters[item.key()].expect_no_term();
  }
  return material;
}

}  // namespace kshard::ferro
