#include "io/fixture.hpp"
#include "io/hdf5.hpp"

#include <sys/resource.h>

#include <cmath>
#include <numeric>

namespace kshard::test {
namespace {

using detail::h5::Id;

constexpr std::uint64_t past_int64 = (std::uint64_t{1} << 63) + 5;

/// The elements of a dataset, which must be the same in both modes and in slabs of any size.
template <class T, int Rank = 1>
std::vector<T> loaded(const io::File& file, const std::string& name, io::LoadOptions options = {}) {
  const auto load = [&] { return values_of(file.load<T, Rank>(name, partitioned(line()), {}, options)); };
  std::vector<T> values = load();
  options.mode = io::Mode::parallel;
  options.readers = 2;
  for (const Index slab_bytes : {1, 40}) {
    options.slab_bytes = slab_bytes;
    EXPECT_EQ(testing::PrintToString(load()), testing::PrintToString(values)) << name;  // as text, for NaN
  }
  return values;
}

io::LoadOptions with_narrowing() {
  io::LoadOptions options;
  options.allow_narrowing = true;
  return options;
}

io::LoadOptions as_stored() {
  io::LoadOptions options;
  options.raw = true;
  return options;
}

io::LoadOptions in_box(const Dims& lo, const Dims& hi) {
  io::LoadOptions options;
  options.box = {lo, hi};
  return options;
}

template <class T>
std::vector<T> counting(std::size_t count) {
  std::vector<T> values(count);
  std::iota(values.begin(), values.end(), T{0});
  return values;
}

/// With -1 for each NaN.
template <class T>
std::vector<T> comparable(std::vector<T> values) {
  std::replace_if(
      values.begin(), values.end(), [](T value) { return std::isnan(value); }, T{-1});
  return values;
}

template <class Real>
void expect_pairs(const io::File& file, const std::string& name) {
  std::vector<Kokkos::complex<Real>> pairs;
  for (const Real k : counting<Real>(30)) pairs.emplace_back(k, -k);
  EXPECT_EQ((loaded<Kokkos::complex<Real>, 2>(file, name)), pairs) << name;
}

}  // namespace

/// Makes, by HDF5 alone, datasets of doubles on one axis whose elements lie elsewhere.
class Sources : public Files {
 protected:
  struct Mapping {
    std::string file;
    std::string name;
    hsize_t start = 0;
    hsize_t length = 3;
  };

  static Id space_of(hsize_t extent, hsize_t limit) { return Id(H5Screate_simple(1, &extent, &limit)); }

  static Id selection(Id space, hsize_t start, hsize_t stride, hsize_t count, hsize_t block) {
    H5Sselect_hyperslab(space, H5S_SELECT_SET, &start, &stride, &count, &block);
    return space;
  }

  void add(const std::string& file, const std::string& name, hsize_t extent, hsize_t limit,
           const std::function<void(hid_t)>& set_properties) const {
    on_rank_0([&] {
      const Id opened(fs::exists(path(file)) ? H5Fopen(path(file).c_str(), H5F_ACC_RDWR, H5P_DEFAULT)
                                             : H5Fcreate(path(file).c_str(), H5F_ACC_EXCL, H5P_DEFAULT, H5P_DEFAULT));
      const Id properties(H5Pcreate(H5P_DATASET_CREATE));
      set_properties(properties);
      const Id dataset(H5Dcreate2(opened, name.c_str(), H5T_NATIVE_DOUBLE, space_of(extent, limit), H5P_DEFAULT,
                                  properties, H5P_DEFAULT));
    });
  }

  void add_virtual(const std::string& file, const std::string& name, const std::vector<Mapping>& mappings) const {
    const hsize_t extent = mappings.back().start + mappings.back().length;
    add(file, name, extent, extent, [&](hid_t properties) {
      for (const Mapping& m : mappings) {
        H5Pset_virtual(properties, selection(space_of(extent, extent), m.start, 1, 1, m.length), m.file.c_str(),
                       m.name.c_str(), selection(space_of(m.length, m.length), 0, 1, 1, m.length));
      }
    });
  }

  void add_source(const std::string& file, const std::vector<double>& values, const std::string& name = "u") const {
    io::save(path(file), name,
             from_values<double, 1>({static_cast<Index>(values.size())}, partitioned(line()), values));
  }

  void remove(const std::string& file) const {
    on_rank_0([&] { fs::remove(path(file)); });
  }

  std::vector<double> values(const std::string& name = "v", const io::LoadOptions& options = {}) const {
    return loaded<double>(io::File(line(), path()), name, options);
  }
};

TEST_F(Files, OfOtherProgramsLoad) {
  const io::File file(line(), data_file("h5py.h5"));
  const Sharding rows = partitioned(line());
  for (const char* name : {"big_endian", "packed", "half"})
    EXPECT_TRUE(is_arange(file.load<double, 2>(name, rows))) << name;
  EXPECT_EQ((file.load<int, 2>("big_endian", rows).names()), (AxisNames{"row", ""}));
  EXPECT_EQ(values_of(file.load<Kokkos::complex<double>, 1>("complex", rows))[0], Kokkos::complex<double>(1, 2));
  EXPECT_EQ(values_of(file.load<float, 1>("flags", rows)), (std::vector<float>{1, 0}));
  EXPECT_EQ(file.attributes(),
            (io::Attributes{{"fixed", "abc"}, {"flag", 1}, {"small", std::vector{0.5, 2.0}}, {"title", "größe"}}));
  EXPECT_ERROR((file.load<int, 1>("words", rows)), "holds text or records", "'big_endian' int16 (row=6, 5)");
  EXPECT_ERROR((file.load<Index, 2>("scalar", rows)), "has 0 axes, not 2");
  EXPECT_ERROR((file.load<Index, 1>("lzf", rows)), "through lzf");
  EXPECT_ERROR((file.load<double, 2>("vast", rows)), "load: ", "cannot allocate");

  const io::File netcdf(line(), data_file("netcdf4.nc"));
  EXPECT_TRUE(is_arange(netcdf.load<float, 3>("ocean/temperature", rows)));
  EXPECT_EQ(netcdf.attributes("ocean/temperature").at("units").text(), "K");
}

TEST(ForeignFiles, HoldScalars) {
  const io::File file(line(), data_file("types.h5"));
  EXPECT_EQ(file.load_scalar("time"), 12.5);
  EXPECT_EQ(file.load_scalar("count"), past_int64);
  EXPECT_EQ(file.load_scalar("title"), "größe");
  EXPECT_EQ(file.load_scalar("fixed"), "abc");
  EXPECT_EQ(loaded<double>(file, "time"), std::vector{12.5});
  EXPECT_EQ(loaded<Kokkos::complex<double>>(file, "time"), std::vector{Kokkos::complex<double>(12.5, 0)});
  EXPECT_EQ(loaded<Kokkos::complex<double>>(file, "phase"), std::vector{Kokkos::complex<double>(1, -2)});
  EXPECT_EQ(loaded<double>(file, "third", with_narrowing()), std::vector{1.0 / 3});
  EXPECT_ERROR(file.load_scalar("third"), "float80", "load it as an array");
  EXPECT_ERROR(file.load_scalar("phase"), "complex128", "load it as an array");
  EXPECT_ERROR(file.load_scalar("one_cell"), "has shape (3), and not one element");
  EXPECT_ERROR(file.load_scalar("null"), "'null'", "null dataspace");
  EXPECT_ERROR(loaded<double>(file, "null"), "'null'", "null dataspace");
  EXPECT_EQ(to_string(file.info("null")), "'null' float64 with a null dataspace");
}

TEST(ForeignFiles, HoldEnums) {
  const io::File file(line(), data_file("types.h5"));
  EXPECT_EQ(to_string(file.info("enum")), "'enum' uint8 (4) stored as enum of uint8");
  EXPECT_EQ(loaded<std::uint8_t>(file, "enum"), (std::vector<std::uint8_t>{0, 1, 2, 2}));
  EXPECT_EQ(loaded<int>(file, "wide_enum"), (std::vector{0, 1, 2, 2}));
  EXPECT_EQ(loaded<double>(file, "wide_enum"), (std::vector<double>{0, 1, 2, 2}));
  EXPECT_ERROR(loaded<std::int8_t>(file, "wide_enum"), "enum of int32", "load it as int32, or set allow_narrowing");
  EXPECT_ERROR((file.load<bool, 1>("enum", partitioned(line()))), "cannot be read as bool");
}

TEST(ForeignFiles, HoldArraysInCells) {
  const io::File file(line(), data_file("types.h5"));
  EXPECT_EQ(to_string(file.info("vectors")), "'vectors' float64 (y=4, 4, 3) stored as array cells of float64");
  EXPECT_EQ(file.info("chunked_vectors").chunks, (std::vector<Index>{3, 2, 3}));
  EXPECT_EQ(loaded<float>(file, "one_cell"), counting<float>(3));
  EXPECT_ERROR((loaded<double, 2>(file, "vectors")), "has 3 axes, not 2");
  for (const char* name : {"vectors", "chunked_vectors", "nested"}) {
    SCOPED_TRACE(name);
    EXPECT_EQ((loaded<double, 3>(file, name)), counting<double>(48));
    EXPECT_TRUE(is_arange(file.load<double, 3>(name, partitioned(plane()), Ghosts(1))));
    EXPECT_EQ((loaded<double, 3>(file, name, in_box({2, 1, 1}, {4, 3, 2}))), (std::vector<double>{28, 31, 40, 43}));
    EXPECT_EQ((loaded<double, 3>(file, name, in_box({0, 0, 1}, {4, 4, 1}))), std::vector<double>());
    io::LoadOptions options = in_box({2, 1}, {4, 3});
    options.step = -1;
    options.reverse_axes = true;
    EXPECT_EQ((loaded<double, 2>(file, name, options)), (std::vector<double>{43, 46, 44, 47}));
  }
}

TEST(ForeignFiles, HoldNumbersOfOtherWidths) {
  const io::File file(line(), data_file("types.h5"));
  EXPECT_ERROR(loaded<double>(file, "long_double"), "float80, which float64 cannot hold exactly; set allow_narrowing");
  EXPECT_EQ(comparable(loaded<double>(file, "long_double", with_narrowing())),
            (std::vector{1.0 / 3, -HUGE_VAL, -1.0, HUGE_VAL}));
  EXPECT_EQ(loaded<std::uint16_t>(file, "bitfield"), (std::vector<std::uint16_t>{1, 0x8002}));
  EXPECT_EQ(loaded<float>(file, "bitfield"), (std::vector<float>{1, 0x8002}));
  EXPECT_ERROR(loaded<std::int16_t>(file, "bitfield"), "bitfield of uint16", "allow_narrowing");
  EXPECT_EQ(loaded<std::int16_t>(file, "int12"), (std::vector<std::int16_t>{2047, -2048}));
  EXPECT_EQ(loaded<float>(file, "bfloat16"), (std::vector{1.5F, 0x1p126F}));
  EXPECT_ERROR(loaded<Index>(file, "int128"), "int128", "allow_narrowing");
  EXPECT_EQ(loaded<double>(file, "int128", with_narrowing()), (std::vector{7.0, 0x1p64}));
}

TEST(ForeignFiles, HoldComplexNumbers) {
  const io::File file(line(), data_file("types.h5"));
  expect_pairs<float>(file, "re_im");
  expect_pairs<double>(file, "re_im");
  expect_pairs<double>(file, "Imag_Real");
  expect_pairs<float>(file, "R_I");
  EXPECT_ERROR(expect_pairs<float>(file, "Imag_Real"), "load it as complex128");
  EXPECT_ERROR((loaded<double, 2>(file, "re_im", with_narrowing())), "cannot be read as float64");
  EXPECT_EQ(to_string(file.info("points")), "'points' records (2)");
  EXPECT_EQ(to_string(file.info("log")), "'log' records (2)");

  const io::File matlab(line(), data_file("matlab.mat"));
  expect_pairs<double>(matlab, "z");
  EXPECT_EQ((loaded<double, 2>(matlab, "x")), counting<double>(30));

  const io::File newest(line(), data_file("hdf5_2.h5"));
#if H5_VERSION_GE(2, 0, 0)
  expect_pairs<float>(newest, "z");
  expect_pairs<double>(newest, "z");
#else
  EXPECT_ERROR(expect_pairs<float>(newest, "z"), "'z' cannot be opened", "complex numbers of HDF5 2");
  EXPECT_EQ(io::links(newest).size(), 1U);
#endif
}

TEST(ForeignFiles, HoldAttributesThatAreExactOrLeftOut) {
  const io::Attributes attributes = io::File(line(), data_file("types.h5")).attributes();
  EXPECT_EQ(attributes, (io::Attributes{{"half", 0.5},
                                        {"large", std::vector<std::uint64_t>{1, past_int64}},
                                        {"small", std::vector{1, 2}},
                                        {"state", past_int64}}));
  EXPECT_EQ(to_string(attributes.at("large")), "[1, 9223372036854775813]");
  EXPECT_ERROR(attributes.at("large").integers(), "9223372036854775813", "cannot hold");
}

TEST_F(Files, KeepVectorsOfLargeIntegers) {
  const io::Attributes seeds{{"seeds", std::vector<std::uint64_t>{1, past_int64}}};
  io::File(line(), path(), io::Access::update).set_attributes("group", seeds);
  EXPECT_EQ(io::File(line(), path()).attributes("group"), seeds);
}

TEST(ForeignFiles, HoldPackedVariables) {
  const io::File file(line(), data_file("packed.nc"));
  EXPECT_EQ(to_string(file.info("packed")), "'packed' float64 (4) stored as packed int16");
  EXPECT_EQ(comparable(loaded<double>(file, "packed")), (std::vector<double>{300, 301.5, -1, 298}));
  EXPECT_EQ(comparable(loaded<float>(file, "packed", with_narrowing())), (std::vector<float>{300, 301.5, -1, 298}));
  EXPECT_ERROR(loaded<float>(file, "packed"), "load it as float64, or set allow_narrowing");
  EXPECT_ERROR(loaded<std::int16_t>(file, "packed", with_narrowing()), "scale_factor 0.01", "option raw");
  EXPECT_EQ(loaded<std::int16_t>(file, "packed", as_stored()), (std::vector<std::int16_t>{0, 150, -32767, -200}));
  EXPECT_EQ(loaded<double>(file, "packed", as_stored()), (std::vector<double>{0, 150, -32767, -200}));
  EXPECT_EQ(comparable(loaded<float>(file, "bytes")), (std::vector<float>{0.5, 127, -1, 64}));
  EXPECT_EQ(loaded<int>(file, "bytes", as_stored()), (std::vector{1, -2, -1, -128}));
  EXPECT_EQ(loaded<float>(file, "scaled"), (std::vector<float>{0, 2, 4, 6}));
  EXPECT_EQ(file.load_scalar("level"), 301.5);

  EXPECT_EQ(comparable(loaded<float>(file, "masked")), (std::vector<float>{1, -1, 3, -1}));
  EXPECT_EQ(comparable(loaded<double>(file, "counts")), (std::vector<double>{1, -1, -1, 4}));
  EXPECT_EQ(loaded<int>(file, "counts"), (std::vector{1, -1, -2, 4}));
}

TEST_F(Files, AreUnpackedOnlyWithoutDoubt) {
  const auto save = [&](const std::string& target) {
    io::File file(line(), target, io::Access::update);
    file.save("reals", from_values<double, 1>({3}, partitioned(line()), {0, 1, 2}));
    file.save("integers", from_values<int, 1>({3}, partitioned(line()), {0, 1, 2}));
    for (const char* name : {"reals", "integers"})
      file.set_attributes(name, {{"scale_factor", 0.5}, {"_FillValue", 1}});
  };
  save(path());
  {
    const io::File own(line(), path());
    EXPECT_EQ(loaded<double>(own, "reals"), counting<double>(3));
    EXPECT_EQ(loaded<int>(own, "integers"), counting<int>(3));
    EXPECT_ERROR(loaded<double>(own, "integers"), "scale_factor", "option raw");
    EXPECT_EQ(loaded<double>(own, "integers", as_stored()), counting<double>(3));
  }
  on_rank_0([&] { H5Adelete(Id(H5Fopen(path().c_str(), H5F_ACC_RDWR, H5P_DEFAULT)), "kshard_format"); });
  io::File file(line(), path(), io::Access::update);
  EXPECT_EQ(comparable(loaded<double>(file, "integers")), (std::vector<double>{0, -1, 1}));
  EXPECT_ERROR(loaded<double>(file, "reals"), "need not mean that they are packed", "option raw");
  file.set_attributes("reals", {{"add_offset", 10}});
  EXPECT_EQ(comparable(loaded<double>(file, "reals")), (std::vector<double>{10, -1, 11}));
  file.set_attributes("reals", {{"kshard_format", io::format_version}});
  EXPECT_EQ(loaded<double>(file, "reals"), counting<double>(3));
  file.set_attributes("integers", {{"scale_factor", "0.5"}});
  EXPECT_ERROR(loaded<double>(file, "integers"), "scale_factor is not one finite number");
  file.set_attributes("integers", {{"scale_factor", 1}});
  EXPECT_EQ(loaded<int>(file, "integers"), counting<int>(3));
}

TEST(ForeignFiles, HoldLinks) {
  const io::File file(line(), data_file("links.h5"));
  std::vector<std::string> lines;
  for (const io::LinkInfo& link : io::links(file)) {
    const std::string text = to_string(link);
    lines.push_back(text.substr(0, text.find(':')) + (link.is_dataset ? ", a dataset" : ""));
  }
  EXPECT_EQ(lines, (std::vector<std::string>{
                       "'dangling' -> '/nowhere' cannot be opened", "'external' -> '/time' in 'types.h5', a dataset",
                       "'group/up' -> '/'", "'loop' -> '/loop' cannot be opened",
                       "'lost' -> '/u' in 'absent.h5' cannot be opened", "'soft' -> '/group/u', a dataset"}));
  EXPECT_EQ(file.datasets().size(), 1U);
  EXPECT_EQ(loaded<Index>(file, "group/up/soft"), counting<Index>(3));
  EXPECT_EQ(file.load_scalar("external"), 12.5);
  EXPECT_ERROR(loaded<Index>(file, "lost"), "'lost' -> '/u' in 'absent.h5' cannot be opened");
  EXPECT_ERROR(file.load_scalar("dangling/u"), "'dangling' -> '/nowhere' cannot be opened");
}

TEST_F(Sources, OfAVirtualDatasetMustBeThere) {
  add_source("a%.h5", {0, 1, 2});
  add_source("b.h5", {3, 4, 5});
  add_source("file.h5", {6, 7, 8});
  add_virtual("file.h5", "v", {{"a%%.h5", "u", 0}, {"/moved/since/b.h5", "u", 3}, {".", "u", 6}});
  add_virtual("file.h5", "own", {{".", "w"}});
  add_virtual("file.h5", "one", {{"b.h5", "u", 0, 1}});
  EXPECT_EQ(values(), counting<double>(9));
  EXPECT_EQ(loaded<double>(io::File(line(), path(), io::Access::update), "v"), counting<double>(9));
  EXPECT_ERROR(values("own"), "cannot open its source dataset 'w' in '.'");
  remove("b.h5");
  EXPECT_ERROR(values(), "dataset 'v'", "source file '/moved/since/b.h5' is missing");
  EXPECT_ERROR(io::File(line(), path()).load_scalar("one"), "source file 'b.h5' is missing");
  EXPECT_EQ(values("v", in_box({0}, {3})), counting<double>(3));
  on_rank_0([&] { std::ofstream(path("b.h5")) << "text"; });
  EXPECT_ERROR(values(), "b.h5", "not an HDF5 file");
  remove("b.h5");
  add_source("b.h5", {3, 4, 5}, "renamed");
  EXPECT_ERROR(values(), "source dataset 'u' in '/moved/since/b.h5'");
  add_source("b.h5", {3, 4});
  EXPECT_ERROR(values(), "b.h5' has shape (2), which does not fit");
}

TEST_F(Sources, AreFoundAtEveryLevel) {
  on_rank_0([&] { fs::create_directory(path("parts")); });
  add_source("parts/a.h5", {0, 1, 2});
  add_virtual("parts/middle.h5", "m", {{"a.h5", "u"}});
  add_virtual("file.h5", "v", {{"parts/middle.h5", "m"}});
  add_virtual("file.h5", "by_prefix", {{"a.h5", "u"}});
  add_virtual("file.h5", "cycle", {{".", "cycle"}});
  EXPECT_EQ(values(), counting<double>(3));
  EXPECT_ERROR(values("cycle"), "form a cycle");
  EXPECT_ERROR(values("by_prefix"), "source file 'a.h5' is missing");
  {
    const ScopedVariable prefix("HDF5_VDS_PREFIX", "nowhere:" + path("parts"));
    EXPECT_EQ(values("by_prefix"), counting<double>(3));
  }
  remove("parts/a.h5");
  EXPECT_ERROR(values(), "'m' in 'parts/middle.h5'", "source file 'a.h5' is missing");
}

TEST_F(Sources, AreNotLostForLackOfDescriptors) {
  constexpr hsize_t count = 100;
  std::vector<Mapping> mappings;
  add_source("0.h5", {1});
  for (hsize_t i = 0; i < count; ++i) mappings.push_back({std::to_string(i) + ".h5", "u", i, 1});
  on_rank_0([&] {
    for (hsize_t i = 1; i < count; ++i) fs::copy_file(path("0.h5"), path(mappings[i].file));
  });
  add_virtual("file.h5", "v", mappings);
  const auto in_use = static_cast<rlim_t>(std::distance(fs::directory_iterator("/dev/fd"), {}));
  rlimit before{};
  getrlimit(RLIMIT_NOFILE, &before);
  const auto allow = [&](rlim_t more) {
    const rlimit limit{in_use + more, before.rlim_max};
    setrlimit(RLIMIT_NOFILE, &limit);
  };
  allow(count / 2);
  EXPECT_ERROR((load<double, 1>("v")), "cannot open its source file");
  allow(count * 3 / 2);
  EXPECT_EQ(values_of(load<double, 1>("v")), std::vector<double>(count, 1));
  setrlimit(RLIMIT_NOFILE, &before);
}

TEST_F(Sources, InANumberedSeriesHaveNoGap) {
  add("file.h5", "v", 0, H5S_UNLIMITED, [](hid_t properties) {
    H5Pset_virtual(properties, selection(space_of(0, H5S_UNLIMITED), 0, 2, H5S_UNLIMITED, 2), "part%b.h5", "u",
                   space_of(2, 2));
  });
  EXPECT_ERROR(values(), "source file 'part0.h5' is missing");
  for (const int part : {0, 1, 2}) add_source("part" + std::to_string(part) + ".h5", {2. * part, 2. * part + 1});
  EXPECT_EQ(values(), counting<double>(6));
  remove("part1.h5");
  EXPECT_ERROR(values(), "source file 'part1.h5' is missing", "later source dataset 'u' in 'part2.h5'");
  add_source("part1.h5", {2});
  EXPECT_ERROR(values(), "'part1.h5' has shape (1), which does not fit");
  remove("part1.h5");
  add_source("part1.h5", {2, 3, 4});
  EXPECT_ERROR(values(), "'part1.h5' has shape (3), which does not fit");
}

TEST_F(Sources, WithoutALimitAreAsLongAsEachOther) {
  add("file.h5", "v", 0, H5S_UNLIMITED, [](hid_t properties) {
    for (const hsize_t start : {0U, 1U}) {
      H5Pset_virtual(properties, selection(space_of(0, H5S_UNLIMITED), start, 2, H5S_UNLIMITED, 1),
                     start == 0 ? "even.h5" : "odd.h5", "u",
                     selection(space_of(0, H5S_UNLIMITED), 0, 1, 1, H5S_UNLIMITED));
    }
  });
  EXPECT_ERROR(values(), "source file 'even.h5' is missing");
  add_source("even.h5", {0, 2, 4});
  add_source("odd.h5", {1, 3});
  EXPECT_EQ(values(), counting<double>(5));
  remove("odd.h5");
  add_source("odd.h5", {1});
  EXPECT_ERROR(values(), "'odd.h5' has shape (1), which does not fit");
  EXPECT_EQ(values("v", in_box({0}, {3})), counting<double>(3));
}

TEST_F(Sources, InExternalStorageMustBeWhole) {
  const std::vector<double> stored{-1, 0, 1, 2};
  on_rank_0([&] { std::ofstream(path("u.bin")).write(reinterpret_cast<const char*>(stored.data()), 32); });
  add("file.h5", "v", 3, 3,
      [&](hid_t properties) { H5Pset_external(properties, path("u.bin").c_str(), 8, H5F_UNLIMITED); });
  add_virtual("file.h5", "above", {{".", "v"}});
  EXPECT_EQ(values(), counting<double>(3));
  on_rank_0([&] { fs::resize_file(path("u.bin"), 31); });
  for (const char* name : {"v", "above"}) EXPECT_ERROR(values(name), "u.bin' has 31 bytes, and needs 32");
  remove("u.bin");
  EXPECT_ERROR(values(), "external file", "u.bin': No such file");
}

}  // namespace kshard::test
