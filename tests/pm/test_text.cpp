#include "common/command_line.hpp"
#include "common/text_file.hpp"
#include "io/fixture.hpp"

namespace kshard::test {
namespace {

/// Some options of each kind, after a config and a command line.
struct Settings {
  explicit Settings(const std::string& config, std::vector<std::string> words = {}) {
    app::CommandLine line("program", "");
    line.add("--omega-m", omega_m, {0, 1}, "");
    line.add("--omega-b", omega_b, {0, 1}, "");
    line.add("--pressure", pressure, {}, "In kbar");
    line.add("--steps", steps, 0, "");
    line.add("--output", output, "FILE", "");
    line.add_choice("--ensemble", ensemble, {"pressure", "strain"}, "");
    line.add_switch("--restart", restarts, "");
    line.add_parsed("--size", "", "", "", [&](const std::string& text) { size = app::parse_counts(text, {1, 99}, 3); });
    line.add_parsed("--snapshots", "", "", "", [&](const std::string& text) { snapshots = app::parse_reals(text); });
    words.insert(words.begin(), "program");
    std::vector<char*> argv(words.size());
    std::transform(words.begin(), words.end(), argv.begin(), [](std::string& word) { return word.data(); });
    line.parse(static_cast<int>(argv.size()), argv.data());
    line.configure("run.cfg", config);
  }

  double omega_m = 0, omega_b = 0, pressure = 0;
  Index steps = 0;
  std::string output, ensemble;
  bool restarts = false;
  std::vector<Index> size;
  std::vector<double> snapshots;
};

}  // namespace

TEST(Config, ReadsAsPeopleSaveIt) {
  for (const char* text :
       {"omega-m = 0.3\nsize=8x6x6\noutput = \"a #1.h5\"\nensemble = STRAIN\nsnapshots = 0.25, 0.5\nrestart",
        "My first run\n[cosmology]\n; note\nOmega_m: 0.3 # matter\n\n--size 8 6 6\noutput 'a "
        "#1.h5'\n--ensemble=Strain\nsnapshots 0.25 0.5\n--restart\n",
        "name,value,\nomega_m,0.3,\nsize,8,6,6\n\"output\",\"a "
        "#1.h5\"\nensemble,strain\nsnapshots,\"0.25,0.5\"\nrestart,TRUE\n",
        "omega-m\t0.3\t\nsize;8x6x6\nsize;8x6x6\noutput = \u201Ca "
        "#1.h5\u201D;\nensemble;strain\nsnapshots;0.25;0.5\nrestart = yes\n",
        "---\nomega_m: 0.3\nsize: [8, 6, 6]\noutput: 'a #1.h5'\nsnapshots: [0.25, 0.5]\nensemble: "
        "strain\nrestart: true\n"}) {
    SCOPED_TRACE(text);
    const Settings settings(text);
    EXPECT_EQ(settings.omega_m, 0.3);
    EXPECT_EQ(settings.size, (std::vector<Index>{8, 6, 6}));
    EXPECT_EQ(settings.output, "a #1.h5");
    EXPECT_EQ(settings.ensemble, "strain");
    EXPECT_EQ(settings.snapshots, (std::vector{0.25, 0.5}));
    EXPECT_TRUE(settings.restarts);
  }
  EXPECT_EQ(Settings("steps = 2", {"--steps", "3"}).steps, 3);
}

TEST(Config, DropsNothing) {
  for (const char* text : {"size = 4; steps = 2", "size = 4;steps=2", "output = a.h5, steps = 2",
                           "--output a.h5 --steps 2", "output=a.h5,steps=2"}) {
    EXPECT_ERROR(Settings{text}, "line 1", "second setting");
  }
  for (const char* text : {"pressure,-4.8,GPa", "pressure = -4.8 GPa", "pressure\t-4.8\tGPa", "pressure: -4.8GPa"}) {
    EXPECT_ERROR(Settings{text}, "line 1", "GPa", "kbar");
  }
  EXPECT_ERROR(Settings("output = a.h5; stesp = 2"), "one value", "stesp");
  EXPECT_ERROR(Settings("omega-m,0,3"), "one value", "point");
  EXPECT_ERROR(Settings("snapshots:\n  - 0.25\n  - 0.5\n"), "line 2", "'name = 1, 2, 3'");
  EXPECT_ERROR(Settings("snapshots;0,25;0,5"), "ambiguous");
  EXPECT_ERROR(Settings("snapshots = 0,25 0,5"), "'25 0'");
  EXPECT_ERROR(Settings("snapshots = 0.25,\n  0.5\n"), "line 2", "on one line");
  EXPECT_ERROR(Settings("snapshots = 0.25\n[0.5]\n"), "line 2", "on one line");
  EXPECT_ERROR(Settings("matter density = 0.3\nsteps = 2"), "line 1", "no option 'matter'");
  EXPECT_ERROR(Settings("matter density,0.3\nsteps,2"), "line 1", "no option 'matter'");
  EXPECT_ERROR(Settings("\n"), "no settings");
  EXPECT_ERROR(Settings("name,value\n"), "no settings");
  EXPECT_ERROR(Settings("steps =\n"), "no value");
  EXPECT_ERROR(Settings("size = 8\n\nsize = 9\n"), "line 3", "line 1");
  EXPECT_ERROR(Settings("{\"steps\": 2}"), "JSON", "--material");
}

TEST(Options, NameTheNearestToAnUnknownOne) {
  EXPECT_ERROR(Settings("size = 8\nomega-n = 0.3\n"), "line 2", "is it 'omega-b' or 'omega-m'");
  EXPECT_ERROR(Settings("sise 8\n"), "line 1", "is it 'size'");
  EXPECT_ERROR(Settings("redshift,49,start\n"), "no option 'redshift'");
  EXPECT_ERROR(Settings("#", {"--omega-c", "0.25"}), "no option '--omega-c'; is it '--omega-b' or '--omega-m'?");
  EXPECT_ERROR(Settings("#", {"--Omega_M=0.25"}), "no option '--Omega_M'; is it '--omega-m'?");
  EXPECT_ERROR(Settings("#", {"--stpes", "1"}), "is it '--steps'");
  EXPECT_ERROR(Settings("#", {"--snap", "1"}), "is it '--snapshots'");
  EXPECT_ERROR(Settings("#", {"-steps", "1"}), "is it '--steps'");
  EXPECT_ERROR(Settings("#", {"--quiet"}), "no option '--quiet'; see --help");
}

using TextFiles = Files;

TEST_F(TextFiles, ReadAlikeInAnyEncoding) {
  using namespace std::string_literals;
  on_rank_0([&] {
    const auto lines_in = [&](const std::string& bytes) {
      std::ofstream(path(), std::ios::binary) << bytes;
      std::string text;
      for (const app::Line& line : app::lines_of(app::read_text(path())))
        text += std::to_string(line.number) + ':' + line.content + ' ';
      return text;
    };
    for (const std::string& bytes : {"\xEF\xBB\xBFk\r\n\u22121\u00E9"s, "k\r-1\u00E9\x1A"s,
                                     "\xFF\xFEk\0\n\0-\0001\0\xE9\0"s, "\xFE\xFF\0k\0\n\0-\0001\0\xE9"s}) {
      EXPECT_EQ(lines_in(bytes), "1:k 2:-1\u00E9 ");
    }
    EXPECT_ERROR(lines_in("a\0b"s), "is not text");
    EXPECT_ERROR(lines_in("\xFF\xFEk\0\n"s), "not valid UTF-16 at byte 4");
    fs::resize_file(path(), (64 << 20) + 1);
    EXPECT_ERROR(app::read_text(path()), "larger than 64 MiB");
    EXPECT_ERROR(app::read_text(path("none")), "No such file");
  });
}

}  // namespace kshard::test
