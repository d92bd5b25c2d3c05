#include "common/text_file.hpp"
#include "ferro/material.hpp"
#include "support/geometry.hpp"

namespace kshard::test {
namespace {

using ferro::parse_material;

std::string sample() { return app::read_text(data_folder() + "/material.json"); }

std::string sample_with(const std::string& from, const std::string& to) {
  std::string text = sample();
  return text.replace(text.find(from), from.size(), to);
}

}  // namespace

TEST(Material, HasEveryParameterOfTheRecord) {
  const ferro::Material expected{{"lattice-constant", 4.02},
                                 {"born-charge", 9.5},
                                 {"epsilon-infinity", 5.5},
                                 {"b11", 120},
                                 {"b12", 45},
                                 {"b44", 50},
                                 {"b1xx", -200},
                                 {"b1yy", -20},
                                 {"b4yz", -8},
                                 {"k2", 6},
                                 {"alpha", 100},
                                 {"gamma", -150},
                                 {"j1", -2.5},
                                 {"j2", 4},
                                 {"j3", 0.9},
                                 {"j4", -0.8},
                                 {"j5", 0.6},
                                 {"j6", 0.4},
                                 {"j7", 0.2}};
  const std::string text = sample();
  EXPECT_EQ(parse_material(text), expected);
  EXPECT_EQ(parse_material("\uFEFF// a comment\n" + text), expected);
  EXPECT_EQ(parse_material(sample_with(R"("k2")", R"("offset": 0, "k2")")), expected);

  const std::size_t groups = text.find(R"("born")");
  const std::string flat = R"({"name": "flat", "lattice": {"a1": 4.02, "a2": 4.02, "a3": 4.02, "beta": 90}, )" +
                           text.substr(groups, text.find("\n  }") - groups);
  EXPECT_EQ(parse_material(flat + '}'), expected);
  EXPECT_ERROR(parse_material(flat + R"(, "tilt": {"k": 1}})"), "no term 'tilt'");
}

TEST(Material, NamesWhatIsWrong) {
  const char* const cases[][3] = {
      {R"("j5": 0.6, )", "", "parameters.short_range.j5 is missing"},
      {R"("units")", R"("unit")", "units is missing"},
      {R"("eV/cell")", R"("GPa")", R"(units.elastic must be "eV/cell", not '"GPa"')"},
      {"unique_undirected", "ordered", "conventions.short_range_bonds must be"},
      {"9.5", R"("9.5")", "parameters.born.Z_star must be a number"},
      {"9.5", "null", "Z_star must be a number"},
      {"9.5", "true", "Z_star must be a number"},
      {"9.5", "9,5", "line 6"},
      {"9.5", "1e999", "overflow"},
      {"5.5", "0", "epsilon_inf must be a number from 1e-09"},
      {R"({"Z_star": 9.5, "epsilon_inf": 5.5})", "[9.5, 5.5]", "parameters.born must be an object"},
      {R"("a3": 4.02)", R"("a3": 4.1)", "lattice.a3 must be 4.02"},
      {R"("a3")", R"("gamma": 120, "a3")", "lattice.gamma must be 0 or 90"},
      {R"("k2")", R"("k6": 3, "k2")", "no term 'parameters.onsite.k6'"},
      {R"("born")", R"("tilt": {}, "born")", "no term 'parameters.tilt'"},
      {R"("k2")", R"("alpha": 3, "k2")", "'alpha' comes twice"},
      {R"("schema_version": 1)", R"("schema_version": 2)", "schema_version must be 1"},
      {"ferroelectric_effective_hamiltonian", "heisenberg", "model.kind must be"}};
  for (const auto& edit : cases) EXPECT_ERROR(parse_material(sample_with(edit[0], edit[1])), edit[2]);
  EXPECT_ERROR(parse_material(""), "not JSON");
  EXPECT_ERROR(parse_material("[1]"), "the record must be an object");
  EXPECT_ERROR(parse_material(std::string(1000, '[')), "32 levels");
  EXPECT_ERROR(parse_material(std::string((1 << 20) + 1, ' ')), "1 MiB");
}

}  // namespace kshard::test
