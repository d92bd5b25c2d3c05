#include "io/fixture.hpp"

#include <regex>

namespace kshard::test {

class Xdmf : public Files {
 protected:
  using Texts = std::vector<std::string>;

  io::File open(const std::string& name = "file.h5") const { return {line(), path(name), io::Access::update}; }

  std::string described(const io::File& file, const Texts& names, const io::XdmfOptions& options = {}) const {
    io::write_xdmf(file, names, options);
    std::string text = bytes_of(path("file.xdmf"));
    MPI_Barrier(MPI_COMM_WORLD);
    return text;
  }

  void overwrite(const std::string& text) const {
    on_rank_0([&] { std::ofstream(path("file.xdmf"), std::ios::binary) << text; });
  }

  std::string described_anew(const io::File& file, const Texts& names, const io::XdmfOptions& options = {}) const {
    overwrite("");
    return described(file, names, options);
  }

  static void add_steps(io::File& file, const std::string& name, int count) {
    for (int i = 0; i < count; ++i) file.append(name, full<double, 2>({3, 5}, partitioned(line()), 1.0));
  }

  static void add_fields(io::File& file, const std::map<std::string, Dims>& shapes) {
    for (const auto& [name, shape] : shapes) file.create(name, element_type<double>(), shape);
  }

  static Texts matches(const std::string& text, const char* pattern, const char* format = "$1") {
    const std::regex expression(pattern);
    Texts found;
    for (std::sregex_iterator match(text.begin(), text.end(), expression), end; match != end; ++match)
      found.push_back(match->format(format));
    return found;
  }

  static Texts times_in(const std::string& text) { return matches(text, "<Time Value=\"(.*?)\""); }

  static Texts grids_in(const std::string& text) {
    return matches(text, "Name=\"(.*)\" GridType=\"Uniform.*\n.*Dimensions=\"(.*)\".*\n.*\n.*>(.*)<", "$1: $2 from $3");
  }
};

TEST_F(Files, GrowBySteps) {
  const auto field = [](double value) {
    return full<double, 2>({3, 5}, partitioned(plane()), value).with_names({"y", "x"});
  };
  for (const Index step : {0, 1, 2}) {
    io::File file(line(), path(), io::Access::update);
    EXPECT_EQ(file.append("u", field(static_cast<double>(step))), step);
    file.close();
  }
  io::File file(line(), path(), io::Access::update);
  file.keep_steps("u", 1);
  EXPECT_EQ(file.append("u", field(7)), 1);
  io::LoadOptions last;
  last.step = -1;
  const auto loaded = file.load<double, 2>("u", partitioned(line()), {}, last);
  EXPECT_EQ(values_of(loaded), values_of(field(7)));
  EXPECT_EQ(loaded.names(), field(0).names());
  EXPECT_EQ(sum(file.load<double, 3>("u", partitioned(line()))), 7 * 15);

  file.save("other", transpose(field(1)));
  EXPECT_ERROR(file.append("u", transpose(field(0)).with_names({"", ""})),
               "shape (5, 3) is not that of a step of 'u' float64 (2, y=3, x=5)");
  EXPECT_ERROR(file.append("other", field(0)), "has no steps");
  EXPECT_ERROR(file.keep_steps("u", 3), "cannot keep 3 steps");
}

TEST_F(Xdmf, SelectsEachStepForBothGenerationsOfReaders) {
  io::File file = open();
  add_steps(file, "u<&>", 2);
  add_steps(file, "longer", 3);
  add_fields(file, {{"mask", {3, 5}}});
  const std::string text = described(file, {"u<&>", "longer", "mask"}, {{1, 2}, {0.5, 0.25}, {0, 1.5}});
  EXPECT_EQ(times_in(text), (Texts{"0", "1.5"}));
  EXPECT_EQ(grids_in(text), Texts(2, "u&lt;&amp;&gt;, longer, mask: 1 3 5 from 0 1 2"));
  EXPECT_EQ(matches(text, "Type=\"HyperSlab\">file.h5:/u&lt;&amp;&gt;\\|(.*?)<.*?>(.*?)<", "$1, $2"),
            (Texts{"0 0 0:1 1 1:1 3 5:1 3 5, 0 0 0 1 1 1 1 3 5", "1 0 0:1 1 1:1 3 5:2 3 5, 1 0 0 1 1 1 1 3 5"}));
  EXPECT_EQ(matches(text, "mask\\|(.*?)<"), Texts(2, "0 0:1 1:3 5:3 5"));
  EXPECT_EQ(matches(text, "(ItemType|>1 0.5 0.25<)"), Texts(2, ">1 0.5 0.25<"));

  const io::Checkpoints checkpoints(line(), path("run"));
  checkpoints.rewind(-1);
  file.keep_steps("longer", 0);
  EXPECT_EQ(matches(described(file, {"longer", "mask"}), "(Temporal|Attribute Name=\"\\w+)"),
            Texts{"Attribute Name=\"mask"});
  file.close();
  expect_only({".kshard-run.lock", "file.h5", "file.xdmf"});
}

TEST_F(Xdmf, OfAReplacementAppearsWithIt) {
  io::File file(line(), path(), io::Access::replace);
  add_fields(file, {{"u", {2, 3}}});
  io::write_xdmf(file, {"u"});
  EXPECT_FALSE(fs::exists(path("file.xdmf")));
  MPI_Barrier(MPI_COMM_WORLD);
  file.close();
  expect_only({"file.h5", "file.xdmf"});
}

TEST_F(Xdmf, NamesATypeThatHoldsTheValues) {
  io::File file = open();
  const std::pair<ElementType, std::string> types[] = {
      {element_type<bool>(), "Char 1"},           {element_type<std::int8_t>(), "Char 1"},
      {element_type<std::uint8_t>(), "UChar 1"},  {element_type<std::uint16_t>(), "UInt 2"},
      {element_type<std::uint32_t>(), "UInt 4"},  {element_type<std::int64_t>(), "Int 8"},
      {element_type<std::uint64_t>(), "Float 8"}, {element_type<float>(), "Float 4"}};
  for (const auto& [type, expected] : types) {
    file.create(to_string(type), type, {2, 3, 4});
    EXPECT_EQ(matches(described(file, {to_string(type)}), "Type=\"(\\w+)\" Precision=\"(.)\" Format=\"HDF", "$1 $2"),
              Texts{expected});
  }
  file.create("complex", element_type<Kokkos::complex<float>>(), {2, 3});
  EXPECT_IO_ERROR(unsupported, io::write_xdmf(file, {"complex"}), "one integer or real", "'complex'");
  file.set_attributes("uint16", {{"scale_factor", 0.1}});
  EXPECT_IO_ERROR(unsupported, io::write_xdmf(file, {"uint16"}), "cannot apply the scale_factor of 'uint16'");
}

TEST_F(Xdmf, TellsComponentsFromAxes) {
  io::File file = open();
  add_fields(file,
             {{"plane", {4, 5}}, {"pairs", {4, 5, 2}}, {"deep", {4, 5, 10}}, {"flow", {4, 5, 2, 3}}, {"row", {4}}});
  const auto kinds = [&](const Texts& names, const io::XdmfOptions& options) {
    return matches(described(file, names, options), "AttributeType=\"(\\w+).*\n.*?\"(.*?)\"", "$1 $2");
  };
  EXPECT_EQ(kinds({"pairs", "flow"}, {}), (Texts{"Scalar 4 5 2", "Vector 4 5 2 3"}));
  EXPECT_EQ(kinds({"pairs", "plane"}, {}), (Texts{"Matrix 1 4 5 2", "Scalar 1 4 5"}));
  EXPECT_EQ(kinds({"pairs"}, {{0, 0}}), Texts{"Matrix 1 4 5 2"});
  EXPECT_ERROR(io::write_xdmf(file, {"plane", "deep"}), "are not on one grid");
  EXPECT_ERROR(io::write_xdmf(file, {"deep"}, {{0, 0}}), "has 3 axes, but its origin has 2 numbers");
  EXPECT_ERROR(io::write_xdmf(file, {"plane"}, {{}, {1, NAN}}), "its spacing is (1, nan)");
  EXPECT_ERROR(io::write_xdmf(file, {"row"}), "2 or 3 axes, and not 'row'");
  EXPECT_ERROR(io::write_xdmf(file, {}), "no datasets");
}

TEST_F(Xdmf, PlacesCellsFacesAndNodes) {
  io::File file = open();
  add_fields(
      file,
      {{"p", {2, 3, 4}}, {"q", {2, 3, 4}}, {"u", {3, 3, 4}}, {"w", {2, 3, 5}}, {"n", {3, 4, 5}}, {"far", {4, 3, 4}}});
  io::XdmfOptions options{{10, 20, 30}, {1, 2, 4}};
  EXPECT_EQ(grids_in(described(file, {"p", "u", "q", "w", "n"}, options)),
            (Texts{"p, q: 2 3 4 from 10.5 21 32", "u: 3 3 4 from 10 21 32", "w: 2 3 5 from 10.5 21 30",
                   "n: 3 4 5 from 10 20 30"}));
  EXPECT_EQ(grids_in(described(file, {"p", "u"}, options)),
            (Texts{"p: 2 3 4 from 10.5 21 32", "u: 3 3 4 from 10 21 32"}));
  EXPECT_EQ(grids_in(described(file, {"p", "q"}, options)), Texts{"p, q: 2 3 4 from 10 20 30"});
  EXPECT_ERROR(io::write_xdmf(file, {"u", "n"}), "do not tell whether 'n'", "along axis 0", "offsets");
  EXPECT_ERROR(io::write_xdmf(file, {"p", "far"}), "are not on one grid", "offsets");

  options.offsets = {{"p", {0.5, 0.5, 0.5}}, {"q", {1, 0.5, 0.5}}};
  EXPECT_EQ(grids_in(described(file, {"p", "q"}, options)),
            (Texts{"p: 2 3 4 from 10.5 21 32", "q: 2 3 4 from 11 21 32"}));
  EXPECT_ERROR(io::write_xdmf(file, {"p", "u"}, options), "none for 'u'");

  const auto field = full<double, 2>({3, 4}, partitioned(line()), 1.0).with_names({"y", "x"});
  file.save("a", field);
  file.save("b", transpose(field));
  EXPECT_ERROR(io::write_xdmf(file, {"a", "b"}), "are not on one grid: 'x' is another axis");
}

TEST_F(Xdmf, NeitherReadsNorWritesEarlierSteps) {
  io::XdmfOptions options{{}, {}, {0, 1, 2, 3, 4, 5, 6}};
  // Marks that any rewriting would erase, and any reading would take for damage.
  const auto marked = [](std::string text) {
    const std::size_t count = text.find("<Time Value=\"2\"") - 100;
    return text.replace(0, count, count, '#');
  };
  const auto expect_marks_stay = [&] {
    const io::File file(line(), path());
    const std::string text = described(file, {"u"}, options);
    EXPECT_EQ(text, marked(described_anew(file, {"u"}, options)));
    overwrite(text);
  };
  const auto restart_from = [&](Index kept, int added) {
    io::File file = open();
    file.keep_steps("u", kept);
    add_steps(file, "u", added);
    file.close();
  };
  restart_from(0, 4);
  overwrite(marked(described(open(), {"u"}, options)));
  expect_marks_stay();
  restart_from(4, 3);
  expect_marks_stay();
  restart_from(5, 0);
  expect_marks_stay();
  restart_from(3, 3);
  options.times[3] = 3.25;
  expect_marks_stay();
}

TEST_F(Xdmf, FollowsEveryChange) {
  io::File file = open();
  add_steps(file, "u", 4);
  add_steps(file, "v", 4);
  const std::pair<Texts, io::XdmfOptions> calls[] = {{{"u"}, {}},
                                                     {{"v"}, {}},
                                                     {{"v", "u"}, {}},
                                                     {{"v", "u"}, {{1, 1}}},
                                                     {{"v", "u"}, {{1, 1}, {2, 2}}},
                                                     {{"u"}, {{}, {}, {-1, 1, 2, 3}}},
                                                     {{"u"}, {{}, {}, {-1, 0, 2, 3}}},
                                                     {{"u"}, {{}, {}, {-2, 0, 2, 3}}},
                                                     {{"u"}, {{}, {}, {-9, -8, -7, 3}}},
                                                     {{"u"}, {}}};
  overwrite(std::string(100000, 'x'));
  for (const auto& [names, options] : calls) {
    const std::string text = described(file, names, options);
    EXPECT_EQ(text, described_anew(file, names, options));
  }

  const std::string before = described(file, {"u"}, {{}, {}, {0, 1, 2, 3}});
  EXPECT_ERROR(io::write_xdmf(file, {"u"}, {{}, {}, {0, 1, 2}}), "4 steps, but 3 times");
  EXPECT_ERROR(io::write_xdmf(file, {"u"}, {{}, {}, {0, 1, 1, 2}}), "step 1 is at 1 and step 2 at 1");
  EXPECT_ERROR(io::write_xdmf(file, {"u"}, {{}, {}, {3, 2, 1, 0}}), "times must rise");
  EXPECT_ERROR(io::write_xdmf(file, {"u"}, {{}, {}, {0, 1, 2, INFINITY}}), "the time of step 3 is inf");
  EXPECT_EQ(bytes_of(path("file.xdmf")), before);
}

TEST_F(Xdmf, RepairsAWriteThatWasCutShort) {
  io::File file = open();
  add_steps(file, "u", 1);
  const std::string before = described(file, {"u"});
  add_steps(file, "u", 2);
  const std::string whole = described(file, {"u"});
  for (std::size_t cut = 0; cut<whole.size(); cut += whole.size() - cut> 40 ? 97 : 7) {
    overwrite(whole.substr(0, cut) + before.substr(std::min(cut, before.size())));
    EXPECT_EQ(described(file, {"u"}), whole) << cut;
  }
}

TEST_F(Xdmf, RefersToANameOrRefusesIt) {
  io::File file = open();
  const std::pair<std::string, std::string> refused[] = {{"gr\xF6sse", "UTF-8, and one has the byte 0xF6 after 'gr'"},
                                                         {"cut\xC3", "0xC3 after 'cut'"},
                                                         {"surrogate\xED\xA0\x80", "0xED"},
                                                         {"\xEF\xBF\xBF", "XML does not allow U+FFFF"},
                                                         {"a\tb", "control character"},
                                                         {"a:b", "colon"},
                                                         {"a|b", "vertical bar"},
                                                         {std::string(1001, 'x'), "longer than 1000 bytes"}};
  for (const auto& entry : refused) {
    add_fields(file, {{entry.first, {2, 3, 4}}});
    EXPECT_ERROR(io::write_xdmf(file, {entry.first}), entry.second);
  }
  file.close();
  expect_only({"file.h5"});

  io::File other = open("été.h5");
  add_fields(other, {{"gas/ρ", {2, 3, 4}}, {"\"a\" ", {2, 3, 4}}});
  io::write_xdmf(other, {"/gas/ρ", "\"a\" "});
  EXPECT_EQ(matches(bytes_of(path("été.xdmf")), "Attribute Name=\"(.*?)\".*\n.*>(.*)<", "$1 in $2"),
            (Texts{"gas/ρ in ./été.h5:/gas/ρ/", "&quot;a&quot;  in ./été.h5:/&quot;a&quot; /"}));
}

}  // namespace kshard::test
