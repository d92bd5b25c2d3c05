#include "io/fixture.hpp"

#include <sys/resource.h>

namespace kshard::test {
namespace {

const io::Attributes& every_kind() {
  static const io::Attributes attributes{{"steps", -3},
                                         {"huge", std::uint64_t{1} << 63U},
                                         {"dt", 0.1},
                                         {"größe", "=1 < \"µm\""},
                                         {"nothing", ""},
                                         {"key", random::key(-2)},
                                         {"cells", std::vector{1, 2, 3}},
                                         {"none", std::vector<double>()},
                                         {"units", std::vector<std::string>{"m", ""}}};
  return attributes;
}

}  // namespace

TEST_F(Files, KeepAttributesAndAxisNames) {
  io::File file(plane(), path(), io::Access::update);
  file.save("a/b", arange<short, 2>({3, 4}, partitioned(line())).with_names({"", "höhe"}));
  for (const char* object : {"a/b", "new/group"}) file.set_attributes(object, every_kind());
  file.set_attributes("a/b", {{"dt", "soon"}});
  file.save("a/b", file.load<short, 2>("a/b", partitioned(line())), {1000, io::Mode::gather, 1, Dims{2, 2}});
  file.close();

  file = io::File(line(), path());
  EXPECT_EQ(file.attributes("new/group"), every_kind());
  EXPECT_EQ(file.attributes("a/b").at("dt").text(), "soon");
  EXPECT_EQ(file.attributes().at("kshard_format").integer(), 1);
  EXPECT_EQ((file.load<int, 2>("a/b", partitioned(plane())).names()), (AxisNames{"", "höhe"}));
  EXPECT_EQ(file.datasets().size(), 1U);
  EXPECT_EQ(to_string(file.info("/a/b")), "'a/b' int16 (3, höhe=4)");
  EXPECT_TRUE(file.contains("new") && !file.contains("old/group"));
  EXPECT_IO_ERROR(not_found, file.attributes("a/c"), "has nothing named 'a/c'; it has 'a/b'");
  EXPECT_IO_ERROR(invalid_state, file.set_attributes("/", {{"a", 1}}), "open only for reading");
  EXPECT_ERROR(every_kind().at("dt").integer(), "the attribute is 0.1, and not a signed 64-bit integer");
  file.close();
  EXPECT_IO_ERROR(invalid_state, file.datasets(), "the file is closed");

  file = io::File(line(), path(), io::Access::update);
  EXPECT_ERROR(file.set_attributes("/", {{"a", 1}, {"b", std::vector<double>(5000)}}), "'b' takes 40000 bytes");
  EXPECT_ERROR(file.set_attributes("/", {{"a", std::string("a\0b", 3)}}), "null character");
  EXPECT_EQ(file.attributes().size(), 1U);
  file.set_attributes("/", {{"kshard_format", 2}});
  file.close();
  EXPECT_IO_ERROR(unsupported, (load<int, 2>("a/b")), "has format version 2, and this kshard reads up to 1");
}

TEST_F(Files, TakeAndGiveBoxes) {
  for (const io::SaveOptions& options : {io::SaveOptions{16}, io::SaveOptions{16, io::Mode::parallel, 3},
                                         io::SaveOptions{16, io::Mode::gather, 1, Dims{2, 3}, 1}}) {
    io::File file(line(), path(), io::Access::replace);
    file.create("a", element_type<int>(), {5, 4}, options);
    file.save_box("a", arange<int, 2>({2, 4}, partitioned(plane())), {3, 0}, options);
    file.save_box("a", full<int, 2>({3, 2}, partitioned(line()), 9), {1, 1}, options);
    EXPECT_EQ(values_of(file.load<int, 2>("a", partitioned(line()))),
              (std::vector{0, 0, 0, 0, 0, 9, 9, 0, 0, 9, 9, 0, 0, 9, 9, 3, 4, 5, 6, 7}));
    io::LoadOptions part{16, false, options.mode, 2, true};
    part.box = Region{{3, 2}, {5, 4}};
    EXPECT_EQ(values_of(file.load<int, 2>("a", partitioned(plane()), {}, part)), (std::vector{9, 6, 3, 7}));
    part.box = Region{{3, 2}, {6, 4}};
    EXPECT_IO_ERROR(invalid_argument, (file.load<int, 2>("a", partitioned(line()), {}, part)),
                    "box [3:6, 2:4] does not lie within its shape (5, 4)");
    EXPECT_IO_ERROR(invalid_argument, file.save_box("a", ones<int, 2>({2, 2}, partitioned(line())), {4, 0}),
                    "(2, 2) at (4, 0) does not lie within 'a' int32 (5, 4)");
    EXPECT_ERROR(file.save_box("a", ones<float, 2>({2, 2}, partitioned(line())), {0, 0}), "the array is of float32");
    EXPECT_ERROR(file.create("a", element_type<int>(), {1}), "has a dataset 'a' already");
    EXPECT_ERROR(file.load_into(ones<int, 2>({4, 5}, partitioned(line())), "a"),
                 "has shape (5, 4), but the target has (4, 5)");
    file.close();
  }
}

TEST_F(Files, KeepRowsOfNumbersUntilTheyAreRemoved) {
  io::File file(line(), path(), io::Access::update);
  file.keep_steps("log", 0);
  EXPECT_IO_ERROR(not_found, file.keep_steps("log", 1), "has no dataset 'log'");
  EXPECT_EQ(file.append("log", {0.5, 1.0 + world_rank()}), 0);
  EXPECT_EQ(file.append("log", {1.5, 2.0}), 1);
  const auto ones = full<double, 2>({2, 2}, partitioned(line()), 1);
  EXPECT_ERROR(file.save("log", ones), "has steps", "remove it first");
  EXPECT_EQ(values_of(file.load<double, 2>("log", partitioned(line()))), (std::vector{0.5, 1.0, 1.5, 2.0}));

  file.save("other", ones);
  file.remove("log");
  EXPECT_FALSE(file.contains("log"));
  EXPECT_EQ(sum(file.load<double, 2>("other", partitioned(line()))), 4);
  EXPECT_IO_ERROR(not_found, file.remove("log"), "remove", "has no dataset 'log'");
  file.set_attributes("other", {{"time", 1}});
  EXPECT_IO_ERROR(not_found, file.attributes("other").at("tiem"), "no attribute 'tiem'", "time");
}

TEST_F(Files, AReplacementAppearsOnlyWhenItIsClosed) {
  const auto a = arange<int, 1>({9}, partitioned(line()));
  io::save(path(), "old", a);
  const auto interrupted = [&] {
    io::File file(line(), path(), io::Access::replace);
    file.save("new", a);
    EXPECT_TRUE(is_arange(load<int, 1>("old")));
    throw Error("stop");
  };
  EXPECT_ERROR(interrupted(), "stop");
  EXPECT_TRUE(is_arange(load<int, 1>("old")));
  {
    io::File failed(line(), path(), io::Access::replace);
    failed.save("kept", a);
    EXPECT_IO_ERROR(invalid_argument, failed.save("new/", a), "cannot name a dataset");
    EXPECT_IO_ERROR(invalid_state, io::save(path("./file.h5"), "old", a), "is already open for writing");
  }
  EXPECT_TRUE(is_arange(load<int, 1>("kept"))) << "an error that is caught does not drop the file";
  io::File(line(), path(), io::Access::replace).save("new", a);
  EXPECT_ERROR((load<int, 1>("old")), "it has 'new'");
  expect_only({"file.h5"});
}

TEST_F(Files, StayUsableAfterACallFails) {
  io::File file(line(), path(), io::Access::update);
  const auto large = zeros<double, 1>({1000000}, partitioned(line()));
  file.save("a", arange<int, 1>({9}, partitioned(line())));
  file.append("steps", large);
  rlimit before{};
  getrlimit(RLIMIT_FSIZE, &before);
  const rlimit small{12000000, before.rlim_max};
  setrlimit(RLIMIT_FSIZE, &small);
  EXPECT_IO_ERROR(file_access, file.save("a", large, replacing({1 << 20, io::Mode::parallel})), "too large");
  EXPECT_IO_ERROR(file_access, file.append("steps", large), "too large");
  setrlimit(RLIMIT_FSIZE, &before);
  EXPECT_ERROR(file.save("b", large, {16, io::Mode::gather, 1, Dims{0}}), "chunks (0) need a positive extent");
  EXPECT_IO_ERROR(invalid_argument, file.save("b", large, {16, io::Mode::gather, 1, std::nullopt, 10}), "from 0 to 9");
  EXPECT_EQ(file.append("steps", large), 1);
  EXPECT_TRUE(is_arange(file.load<int, 1>("a", partitioned(line()))));
  file.close();
  expect_only({"file.h5"});
}

TEST_F(Files, ATransactionTakesEffectWholeOrNotAtAll) {
  const auto a = arange<int, 1>({90000}, partitioned(line()));
  io::File file(line(), path(), io::Access::update);
  file.save("a", a);
  const auto change = [&] {
    file.save("a", zeros_like(a));
    file.append("log", {1.0});
    EXPECT_EQ(max(file.load<int, 1>("a", a.sharding(), {}, {1000, false, io::Mode::parallel, 3})), 0);
  };
  const auto interrupted = [&] {
    change();
    file.remove("a");
    throw Error("stop");
  };
  const auto interrupted_on_one_rank = [&] {
    change();
    if (world_rank() == world_size() - 1) throw Error("stop here");
  };
  const auto with_caught_error = [&] {
    change();
    EXPECT_IO_ERROR(invalid_argument, file.save("b/", a), "cannot name a dataset");
  };
  EXPECT_ERROR(file.transaction(interrupted), "stop");
  EXPECT_ERROR(file.transaction(interrupted_on_one_rank), "stop here");
  EXPECT_IO_ERROR(invalid_state, file.transaction(with_caught_error), "an earlier call of the transaction has failed");
  EXPECT_TRUE(is_arange(load<int, 1>("a")));
  EXPECT_FALSE(file.contains("log"));
  file.transaction(change);
  EXPECT_EQ(max(load<int, 1>("a")), 0);
  EXPECT_EQ(file.info("log").shape[0], 1);
}

TEST_F(Files, ADamagedChunkFailsItsChecksum) {
  io::SaveOptions options;
  options.checksum = true;
  io::save(path(), "a", arange<int, 1>({90000}, partitioned(line())), options);
  on_rank_0([&] { std::fstream(path(), std::ios::in | std::ios::out).seekp(200000) << "damage"; });
  EXPECT_IO_ERROR(damaged_file, (load<int, 1>("a")), "cannot read dataset 'a'", "checksum");
}

TEST_F(Files, OfFormatVersion1OpenWithALogOrASeal) {
  on_rank_0([&] {
    fs::copy(data_file("format1/killed.h5"), path());
    fs::copy(data_file("format1/sealed"), path("run"));
  });
  EXPECT_EQ(values_of(load<float, 1>("y")), (std::vector{0.212523222F, -0.432540655F, 0.0810074806F}));

  const io::Checkpoints checkpoints(line(), path("run"));
  EXPECT_EQ(checkpoints.inspect(1).at("samples").shape, (Dims{1, 13}));
  on_rank_0([&] { std::fstream(checkpoints.path(1), std::ios::in | std::ios::out).seekp(100) << "damage"; });
  EXPECT_IO_ERROR(damaged_file, checkpoints.inspect(1), "its headers or compressed arrays differ from their checksum");
}

TEST_F(Files, OfFormatVersion1Open) {
  const io::File file(line(), data_file("format1/fields.h5"));
  const Sharding rows = partitioned(line());
  EXPECT_EQ(file.attributes("notes"), every_kind());
  EXPECT_EQ(to_string(file.info("plain/größe")), "'plain/größe' float32 (x=7, y=5, 3)");
  EXPECT_TRUE(is_arange(file.load<float, 3>("plain/größe", rows)));
  EXPECT_TRUE(is_arange(file.load<Kokkos::complex<double>, 1>("packed", rows)));
  EXPECT_EQ(values_of(file.load<bool, 2>("steps", rows)), (std::vector{false, true, true, true}));

  const io::Checkpoints checkpoints(line(), data_file("format1"));
  const AbstractTree like = checkpoints.inspect(12);
  EXPECT_EQ(like.paths(), (std::vector<std::string>{"z/field", "z/bytes", "a"}));
  const io::Checkpoint restored = checkpoints.restore(with_shardings(like, {{"z", rows}, {"a", rows}}), 12);
  EXPECT_TRUE(is_arange(restored.arrays.get<double, 2>("z/field")));
  EXPECT_TRUE(is_arange(restored.arrays.get<short, 1>("z/bytes")));
  EXPECT_TRUE(is_arange(restored.arrays.get<float, 1>("a")));
  EXPECT_EQ(restored.scalars, every_kind());
}

}  // namespace kshard::test
