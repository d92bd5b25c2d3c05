#include "io/fixture.hpp"
#include "io/system_calls.hpp"

#include <sys/resource.h>

namespace kshard::test {
namespace {

using Steps = std::vector<Index>;

Tree state_at(Index step) {
  return {{"u", full<double, 3>({70, 50, 3}, partitioned(plane()), static_cast<double>(step), Ghosts(1))
                    .with_names({"x", "y", ""})},
          {"ids/all", arange<Index, 1>({5}, partitioned(line()))}};
}

void flip_bit(const std::string& path, Index bit) {
  std::fstream file(path, std::ios::in | std::ios::out | std::ios::binary);
  const int byte = file.seekg(bit / 8).get();
  file.seekp(bit / 8).put(static_cast<char>(byte ^ 1 << bit % 8));
}

io::CheckpointOptions with_output(const std::string& path) {
  io::CheckpointOptions options;
  options.outputs = {path};
  return options;
}

}  // namespace

TEST(Checksum, FollowsTheElementsAndNotTheSharding) {
  Dice dice;
  const std::vector<Mesh> meshes = random_meshes(dice).front();
  for (const ElementType& type : {element_type<short>(), element_type<float>(), element_type<Kokkos::complex<double>>(),
                                  ElementType{Scalar::opaque, 12}}) {
    const auto checksum_of = [&](const CellValue& value) {
      const AnyArray a = random_array(dice, meshes, type, {7, 5});
      write_cells(a, owned(a, value));
      return io::checksum(a);
    };
    const std::uint64_t expected = checksum_of(numbered({7, 5}));
    EXPECT_EQ(checksum_of(numbered({7, 5})), expected);
    EXPECT_NE(checksum_of([](const Dims& at) { return 34 - flat(at, {7, 5}); }), expected);
  }
}

TEST_F(Files, CheckpointsKeepTheLastFewAndRestoreOnAnyMesh) {
  const io::Checkpoints checkpoints(plane(), path("run"), {2, {1000, io::Mode::parallel, 3}});
  EXPECT_FALSE(checkpoints.restore_latest(abstract(state_at(0))));
  for (const Index step : {5, 9, 10, 100})
    checkpoints.save(step, state_at(step), {{"time", 0.1}, {"key", random::key(step)}});
  EXPECT_EQ(checkpoints.steps(), (Steps{10, 100}));

  const Reordered reversed(-world_rank());
  const Mesh mesh(reversed.comm(), {{"y", automatic}});
  const AbstractTree stored = checkpoints.inspect(100);
  const io::Checkpoint restored =
      checkpoints
          .restore_latest(with_shardings(stored, {{"u", Sharding(mesh, P(none, "y"))}, {"ids", replicated(mesh)}}))
          .value();
  EXPECT_EQ(restored.step, 100);
  EXPECT_EQ(restored.scalars, (io::Attributes{{"time", 0.1}, {"key", random::key(100)}}));
  EXPECT_EQ(mean(restored.arrays.get<double, 3>("u")), 100);
  EXPECT_EQ(restored.arrays.at("u").names(), (AxisNames{"x", "y", ""}));
  EXPECT_TRUE(is_arange(restored.arrays.get<Index, 1>("ids/all")));
  EXPECT_TRUE(checkpoints.restore(abstract(state_at(0)), 10).arrays.at("u").ghosts() == Ghosts(1));

  const Mesh alone(MPI_COMM_SELF, {{"x", 1}});
  const AbstractTree part{{"ids/all", abstract<Index>({5}, {}, replicated(alone))}};
  EXPECT_TRUE(is_arange(io::Checkpoints(alone, path("run")).restore(part, 10, {true}).arrays.get<Index, 1>("ids/all")));
}

TEST_F(Files, RestoringPassesOverDamagedCheckpoints) {
  const io::Checkpoints checkpoints(line(), path("run"));
  const AbstractTree like = abstract(state_at(0));
  for (const Index step : {1, 2, 3}) checkpoints.save(step, state_at(step));
  on_rank_0([&] {
    fs::resize_file(checkpoints.path(3), 50000);
    std::fstream(checkpoints.path(2), std::ios::in | std::ios::out).seekp(50000) << "x";
  });
  EXPECT_IO_ERROR(damaged_file, checkpoints.restore(like, 3), "truncated");
  EXPECT_IO_ERROR(damaged_file, checkpoints.restore(like, 2), "leaf 'u'", "its checksum differs");
  const io::Checkpoint restored = checkpoints.restore_latest(like).value();
  EXPECT_EQ(restored.step, 1);
  EXPECT_EQ(restored.skipped.size(), 2U);
  const auto only_ids = [&](const AbstractTree& stored) {
    return AbstractTree{{"ids/all", abstract<Index>(stored.at("ids/all").shape, {}, replicated(line()))}};
  };
  EXPECT_EQ(checkpoints.restore_latest_as(only_ids).value().step, 2) << "whose damage is in another leaf";
  on_rank_0([&] { std::ofstream(checkpoints.path(1)) << "no HDF5"; });
  EXPECT_IO_ERROR(damaged_file, checkpoints.restore_latest(like), "is whole", "not an HDF5 file");
}

TEST_F(Files, AChoiceOfLeavesThatThrowsOnOneRankThrowsOnAll) {
  const io::Checkpoints checkpoints(line(), path("run"));
  checkpoints.save(1, state_at(1));
  const auto choose = [](const AbstractTree& /*stored*/) {
    if (world_rank() == world_size() - 1) throw std::out_of_range("no such field");
    return AbstractTree();
  };
  EXPECT_IO_ERROR(external, checkpoints.restore_latest_as(choose), "restore", "no such field");
  EXPECT_EQ(checkpoints.restore_latest(abstract(state_at(0))).value().step, 1);
}

TEST_F(Files, AChangedScalarIsDamageAndALaterFormatIsNot) {
  const io::Checkpoints checkpoints(line(), path(""));
  for (const Index step : {1, 2}) checkpoints.save(step, {}, {{"time", 0.5}});
  io::File(line(), checkpoints.path(2), io::Access::update).set_attributes("scalars", {{"time", 0.25}});
  EXPECT_EQ(checkpoints.restore_latest({}).value().step, 1);
  io::File(line(), checkpoints.path(2), io::Access::update).set_attributes("/", {{"kshard_format", 2}});
  EXPECT_IO_ERROR(unsupported, checkpoints.restore_latest({}), "use a later release");
}

TEST_F(Files, ACheckpointThatFailsLeavesTheEarlierOnes) {
  const io::Checkpoints checkpoints(line(), path(""), {1});
  checkpoints.save(1, state_at(1));
  rlimit before{};
  getrlimit(RLIMIT_FSIZE, &before);
  const rlimit small{4000000, before.rlim_max};
  const Tree large{{"a", zeros<double, 1>({1000000}, partitioned(line()))}};
  setrlimit(RLIMIT_FSIZE, &small);
  for (const Index step : {1, 2})
    EXPECT_IO_ERROR(file_access, checkpoints.save(step, large), "checkpoint: leaf 'a'", "too large");
  setrlimit(RLIMIT_FSIZE, &before);
  expect_only({"checkpoint-0000000001.h5"});

  EXPECT_ERROR(checkpoints.restore_latest(abstract(large)), "there is no leaf 'a'; the tree has 'u', 'ids'");
  const AbstractTree other{{"u", abstract<float>({70, 50, 3}, {}, replicated(line()))}};
  EXPECT_ERROR(checkpoints.restore_latest(other), "is float64 (70, 50, 3), not float32 (70, 50, 3)");
  EXPECT_ERROR(checkpoints.restore(checkpoints.inspect(1), 1), "leaf 'u': it has no sharding");
  EXPECT_IO_ERROR(file_access, io::Checkpoints(line(), path("no/run")).save(0, large), "cannot create folder",
                  "No such file");
  EXPECT_ERROR(io::Checkpoints(line(), path(""), {0}), "at least one must be kept");
}

TEST_F(Files, ANewRunCannotSaveAmongTheCheckpointsOfAnOldOne) {
  for (const Index step : {100, 200, 300}) io::Checkpoints(line(), path("run")).save(step, state_at(step));
  const io::Checkpoints checkpoints(line(), path("run"));
  for (const Index step : {50, 250, 300})
    EXPECT_IO_ERROR(invalid_state, checkpoints.save(step, state_at(0)), "has step 300", "rewind");
  EXPECT_EQ(checkpoints.restore(abstract(state_at(0)), 100).step, 100);
  EXPECT_IO_ERROR(invalid_state, checkpoints.save(100, state_at(0)), "has step 300");
  EXPECT_IO_ERROR(not_found, checkpoints.rewind(50), "no sound checkpoint up to step 50");
  EXPECT_EQ(checkpoints.steps(), (Steps{100, 200, 300}));

  checkpoints.rewind(100);
  checkpoints.save(100, state_at(1));
  checkpoints.save(150, state_at(2));
  EXPECT_EQ(checkpoints.steps(), (Steps{100, 150}));
  const io::Checkpoints restarted(line(), path("run"));
  restarted.save(restarted.restore_latest(abstract(state_at(0))).value().step, state_at(2));
  restarted.rewind(-1);
  EXPECT_EQ(restarted.steps(), Steps{});
}

TEST_F(Files, DamagedCheckpointsNeitherCountAsKeptNorBarEarlierSteps) {
  const io::Checkpoints checkpoints(line(), path("run"));
  for (const Index step : {100, 200, 300}) checkpoints.save(step, state_at(step));
  on_rank_0([&] {
    for (const Index step : {200, 300}) {
      fs::copy_file(checkpoints.path(step), path("copy"));  // a later change, however coarse the clock
      flip_bit(path("copy"), step == 200 ? 400000 : 900);
      fs::rename(path("copy"), checkpoints.path(step));
    }
  });
  checkpoints.save(150, state_at(150));
  checkpoints.save(350, state_at(350));
  EXPECT_EQ(checkpoints.steps(), (Steps{100, 150, 200, 300, 350}));
  for (const Index step : {400, 450}) checkpoints.save(step, state_at(step));
  EXPECT_EQ(checkpoints.steps(), (Steps{350, 400, 450}));
}

TEST_F(Files, NoFlippedBitOfACheckpointCrashesOrIsRestored) {
  NEED_RANKS(1);
  for (const int compression : {0, 1}) {
    io::CheckpointOptions options;
    options.save.compression = compression;
    const io::Checkpoints checkpoints(line(), path(std::to_string(compression)), options);
    const Tree state{{"u", arange<int, 2>({3, 5}, partitioned(line())).with_names({"x", "y"})}};
    checkpoints.save(1, state, {{"title", "run"}});
    const auto bytes = static_cast<Index>(fs::file_size(checkpoints.path(1)));
    for (Index bit = 0; bit < 8 * (bytes - 32); bit += 53) {
      flip_bit(checkpoints.path(1), bit);
      EXPECT_IO_ERROR(damaged_file, checkpoints.restore_latest(abstract(state)), "is damaged") << bit;
      flip_bit(checkpoints.path(1), bit);
    }
    EXPECT_EQ(checkpoints.restore_latest(abstract(state)).value().step, 1);
  }
}

TEST_F(Files, AReadThatFailsIsNotTakenForDamage) {
  const io::Checkpoints checkpoints(line(), path("run"));
  for (const Index step : {1, 2}) checkpoints.save(step, state_at(step));
  for (const bool is_sealed : {true, false}) {
    if (!is_sealed) io::File(line(), checkpoints.path(2), io::Access::update).set_attributes("/", {{"note", 1}});
    Index errors = 0;
    for (Index count = 0; count == errors && count < 1000; ++count) {
      const FailingRead failing(count);
      try {
        EXPECT_EQ(checkpoints.restore_latest(abstract(state_at(0))).value().step, 2) << count;
      } catch (const Error& error) {
        EXPECT_EQ(error.code(), ErrorCode::file_access);
        EXPECT_NE(std::string(error.what()).find("Input/output error"), std::string::npos) << error.what();
        ++errors;
      }
    }
    EXPECT_GT(errors, 10);
  }
}

TEST_F(Files, NorIsABadOptionOrTheDamageOfAnotherFile) {
  const io::Checkpoints checkpoints(line(), path("run"));
  for (const Index step : {1, 2}) checkpoints.save(step, state_at(step));
  io::File(line(), checkpoints.path(2), io::Access::update).set_attributes("/", {{"note", "this drops the seal"}});
  on_rank_0([&] { std::ofstream(path()) << "no HDF5"; });
  const AbstractTree like = abstract(state_at(0));
  int calls = 0;
  const auto reads_another_file = [&](const AbstractTree& /*stored*/) {
    if (calls++ == 0) load<int, 1>("a");
    return AbstractTree();
  };
  EXPECT_IO_ERROR(damaged_file, checkpoints.restore_latest_as(reads_another_file), "file.h5");
  EXPECT_IO_ERROR(invalid_argument, io::Checkpoints(line(), path("run"), {3, {}, {0}}).restore_latest(like),
                  "slab_bytes");
  EXPECT_IO_ERROR(not_found, checkpoints.restore(like, 3), "No such file");
  const io::Checkpoints with_damaged_output(line(), path("run"), with_output(path()));
  EXPECT_IO_ERROR(damaged_file, with_damaged_output.restore_latest(like), "file.h5");
  EXPECT_IO_ERROR(invalid_state, with_damaged_output.save(2, {}), "has step 2") << "which still counts as sound";
}

TEST_F(Files, DamageToTheChunksOfAnUnsealedCheckpointIsPassedOver) {
  io::CheckpointOptions options;
  options.save.compression = 1;
  const io::Checkpoints checkpoints(line(), path("run"), options);
  const Tree state{{"noise", random::uniform<float, 1>(random::key(0), {10000}, partitioned(line()))}};
  for (const Index step : {1, 2}) checkpoints.save(step, state);
  io::File(line(), checkpoints.path(2), io::Access::update).set_attributes("/", {{"note", "this drops the seal"}});
  on_rank_0([&] { flip_bit(checkpoints.path(2), 160000); });
  EXPECT_IO_ERROR(damaged_file, checkpoints.restore(abstract(state), 2), "cannot read dataset 'arrays/noise'");
  EXPECT_EQ(checkpoints.restore_latest(abstract(state)).value().step, 1);
}

TEST_F(Files, ARestoreLeavesOutALeafOnlyOnRequest) {
  const io::Checkpoints checkpoints(line(), path("run"));
  checkpoints.save(1, state_at(1));
  const Tree part{{"u", state_at(0).at("u")}};
  EXPECT_IO_ERROR(invalid_argument, checkpoints.restore_latest(abstract(part)), "also has the leaf 'ids/all'",
                  "allow_partial");
  EXPECT_IO_ERROR(invalid_argument, checkpoints.restore_latest_into(part), "also has the leaf 'ids/all'");
  EXPECT_IO_ERROR(invalid_argument, checkpoints.restore(abstract(part), 1), "also has the leaf 'ids/all'");
  EXPECT_EQ(checkpoints.restore_latest(abstract(part), {true}).value().arrays.size(), 1);
}

TEST_F(Files, RestoringIntoArraysKeepsTheirGhostsAndMatchesAxesByName) {
  const io::Checkpoints checkpoints(line(), path("run"));
  const auto xy = arange<double, 2>({300, 70}, partitioned(plane())).with_names({"x", "y"});
  const auto yx = zeros<double, 2>({70, 300}, partitioned(line()), Ghosts(1)).with_names({"y", "x"});
  const CellValue blank = [](const Dims& /*at*/) { return unwritten; };
  write_cells(yx.erased(), blank);
  EXPECT_FALSE(checkpoints.restore_latest_into({{"u", yx}}));
  checkpoints.save(1, {{"u", xy}}, {{"time", 0.5}});
  on_rank_0([&] { flip_bit(checkpoints.path(1), 800000); });
  EXPECT_IO_ERROR(damaged_file, checkpoints.restore_latest_into({{"u", yx}}), "is whole");
  EXPECT_TRUE(has_cells(yx.erased(), blank));
  on_rank_0([&] { flip_bit(checkpoints.path(1), 800000); });

  EXPECT_EQ(checkpoints.restore_latest_into({{"u", yx}}).value().scalars.at("time").real(), 0.5);
  EXPECT_TRUE(has_cells(yx.erased(), owned(yx.erased(), [](const Dims& at) { return at[1] * 70 + at[0]; })));
  const io::Checkpoint restored = checkpoints.restore_latest(abstract(Tree{{"u", yx}})).value();
  EXPECT_EQ(values_of(restored.arrays.get<double, 2>("u")), values_of(yx));
}

TEST_F(Files, ARestartTakesTheSeriesBackToItsCheckpoint) {
  const Tree state = state_at(0);
  const auto steps_of = [&](const char* name) { return io::File(line(), path()).info(name).shape[0]; };
  const io::Checkpoints checkpoints(line(), path("run"), with_output(path()));
  EXPECT_FALSE(checkpoints.restore_latest_into(state));
  io::File file(line(), path(), io::Access::replace);
  for (Index step = 1; step <= 5; ++step) {
    file.append("log", {1.0});
    if (step == 5) file.append("late", {1.0});
    if (step % 2 == 0) checkpoints.save(step, state);
  }
  EXPECT_IO_ERROR(invalid_state, io::Checkpoints(line(), path("typo"), with_output(path())).restore_latest_into(state),
                  "typo' has no checkpoint to go with them", "rewind(-1)");
  EXPECT_IO_ERROR(not_found, io::Checkpoints(line(), path("typo"), with_output(path())).rewind(0),
                  "no sound checkpoint up to step 0");
  EXPECT_ERROR(io::Checkpoints(line(), path("run"), with_output(path("typo.h5"))).restore_latest_into(state),
               "goes with the series in 'file.h5'");
  file.close();
  file = io::File(line(), path(), io::Access::update);
  EXPECT_EQ(checkpoints.restore(abstract(state), 2).step, 2);
  EXPECT_EQ(steps_of("log"), 5);
  EXPECT_EQ(checkpoints.restore_latest_into(state).value().step, 4);
  EXPECT_EQ(std::pair(steps_of("log"), steps_of("late")), (std::pair<Index, Index>(4, 0)));
  file.close();
  checkpoints.rewind(3);
  EXPECT_EQ(steps_of("log"), 2);

  io::File(line(), path(), io::Access::update).keep_steps("log", 1);
  EXPECT_IO_ERROR(invalid_state, checkpoints.restore_latest_into(state),
                  "has 1 steps of 'log', and had 2 at the checkpoint");
  on_rank_0([&] { fs::rename(path(), path("moved.h5")); });
  EXPECT_IO_ERROR(not_found, checkpoints.restore_latest_into(state), "file.h5' is gone");
  on_rank_0([&] { fs::rename(path("moved.h5"), path()); });
  checkpoints.rewind(-1);
  EXPECT_EQ(steps_of("log"), 0);
}

TEST_F(Files, AMistypedFolderCostsNoSteps) {
  io::File file(line(), path(), io::Access::update);
  for (const double time : {1, 2, 3}) file.append("log", {time});
  EXPECT_IO_ERROR(invalid_state, file.keep_steps("log", 0), "would drop all 3 steps");
  const io::Checkpoints checkpoints(line(), path("typo"));
  EXPECT_FALSE(checkpoints.restore_latest(abstract(state_at(0))));
  checkpoints.save(0, {});
  for (const Index count : {0, 1})
    EXPECT_IO_ERROR(invalid_state, file.keep_steps("log", count), "typo' had no checkpoint", "rewind(-1)");
  EXPECT_EQ(file.info("log").shape[0], 3);
  checkpoints.rewind(-1);
  file.keep_steps("log", 0);
  EXPECT_EQ(file.info("log").shape[0], 0);
}

}  // namespace kshard::test
