#include "io/fixture.hpp"
#include "io/types.hpp"
#include "support/probes.hpp"

#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

#include <numeric>

namespace kshard::test {

namespace h5 = detail::h5;

TEST_F(Files, RoundTripBetweenAnyShardingsInSlabsOfAnySize) {
  Dice dice;
  const std::vector<ElementType> types{element_type<bool>(),  element_type<std::uint8_t>(),
                                       element_type<short>(), element_type<Index>(),
                                       element_type<float>(), element_type<Kokkos::complex<double>>(),
                                       {Scalar::opaque, 12}};
  for (const std::vector<Mesh>& meshes : random_meshes(dice)) {
    for (int i = 0; i < 8; ++i) {
      const Dims shape = i == 0 ? Dims{2, 3} : i == 1 ? Dims{0, 4} : dice.shape(dice.number(1, 5));
      const AnyArray a = random_array(dice, meshes, dice.one_of(types), shape);
      write_cells(a, owned(a, numbered(shape)));
      const auto any_mode = [&] { return dice.one_of<io::Mode>({io::Mode::gather, io::Mode::parallel}); };
      io::SaveOptions options{dice.one_of<Index>({100, 1000, 1 << 20}), any_mode(), dice.number(1, 8)};
      options.replace = true;
      options.compression = dice.one_in(4) ? 1 : 0;
      options.checksum = dice.one_in(4);
      options.reverse_axes = dice.one_in(3);
      if (dice.one_in(4)) options.chunks = Dims::filled(shape.rank(), dice.number(2, 5));
      detail::save(path(), "a", a, options);
      const Mesh mesh = dice.one_of(meshes);
      const AnyArray b =
          detail::load(path(), "a", a.element_type(), a.rank(), {mesh, dice.partition(mesh.grid(), shape)}, Ghosts(1),
                       {dice.one_of<Index>({100, 1000, 1 << 20}), false, any_mode(), dice.one_of<int>({automatic, 3}),
                        options.reverse_axes});
      EXPECT_EQ(b.shape(), shape);
      EXPECT_TRUE(has_cells(b, owned(b, numbered(shape), 0)));
    }
  }
  expect_only({"file.h5"});
}

TEST_F(Files, HoldOnePlainDatasetThatAnyRankCountReads) {
  io::save(path(), "step/größe", arange<float, 3>({7, 5, 3}, partitioned(plane()), Ghosts(1)));
  on_rank_0([&] {
    const h5::Id file(H5Fopen(path().c_str(), H5F_ACC_RDONLY, H5P_DEFAULT));
    const h5::Id dataset(H5Dopen2(file, "/step/größe", H5P_DEFAULT));
    EXPECT_EQ(h5::extents_of(h5::Id(H5Dget_space(dataset))), (h5::Extents{7, 5, 3}));
    EXPECT_EQ(H5Pget_layout(h5::Id(H5Dget_create_plist(dataset))), H5D_CONTIGUOUS);
    std::vector<float> stored(105);
    std::vector<float> expected(105);
    std::iota(expected.begin(), expected.end(), 0.F);
    H5Dread(dataset, H5T_NATIVE_FLOAT, H5S_ALL, H5S_ALL, H5P_DEFAULT, stored.data());
    EXPECT_EQ(stored, expected);
  });
  for (const int readers : {1, 3, 5}) {
    MPI_Comm some = MPI_COMM_NULL;
    MPI_Comm_split(MPI_COMM_WORLD, world_rank() < readers ? 0 : 1, 0, &some);
    if (world_rank() < readers) {
      EXPECT_TRUE(is_arange(io::load<float, 3>(path(), "step/größe", partitioned(Mesh::xy(some)))));
    }
    MPI_Comm_free(&some);
  }
}

TEST_F(Files, FollowTheQueuedWorkOfAnArraysOwnInstance) {
  const ScopedGpu gpu;
  for (const Transport transport : transports()) {
    MeshOptions options;
    options.transport = transport;
    const Mesh mesh = on_another_instance(Mesh(MPI_COMM_WORLD, {{"x", automatic}}, options));
    const Sharding columns(mesh, P(none, "x"));
    io::File file(line(), path(), io::Access::replace);
    for (const io::Mode mode : {io::Mode::gather, io::Mode::parallel}) {
      const auto a = arange<int, 2>({9, 50}, columns, Ghosts(1));
      const auto b = zeros<int, 2>({9, 50}, partitioned(mesh));
      const KokkosEvents events = kokkos_events_of([&] {
        file.save("a", a, {400, mode, 2});
        file.load_into(b, "a", {400, false, mode, 2});
      });
      EXPECT_EQ(events.fences, std::vector<std::string>());
      EXPECT_TRUE(is_arange(b));
      file.remove("a");
    }
  }
}

TEST_F(Files, EachCallHasARegion) {
  const auto a = arange<int, 2>({4, 4}, partitioned(line()));
  const auto expect_region = [](const std::string& name, const std::function<void()>& call) {
    const std::vector<std::string> regions = kokkos_events_of(call).regions;
    EXPECT_EQ(regions.empty() ? "" : regions.front(), "kshard::" + name);
  };
  expect_region("save", [&] { io::save(path(), "a", a); });
  expect_region("load", [&] { load<int, 2>("a"); });
  expect_region("checksum", [&] { io::checksum(a); });
  io::File file(line(), path(), io::Access::update);
  expect_region("append", [&] { file.append("steps", a); });
  expect_region("info", [&] { file.info("a"); });
  expect_region("set_attributes", [&] { file.set_attributes("a", {}); });
  expect_region("write_xdmf", [&] { io::write_xdmf(file, {"a"}); });
  expect_region("close", [&] { file.close(); });
  const io::Checkpoints checkpoints(line(), path("run"));
  expect_region("checkpoint", [&] { checkpoints.save(0, {}); });
  expect_region("restore", [&] { checkpoints.restore_latest({}); });
}

TEST_F(Files, SavingTakesTwoSlabsOfMemory) {
  const auto a = arange<double, 2>({1000, 1000}, {line(), P(none, "x")});
  io::save(path(), "warm", a, {100000});
  const KokkosEvents events = kokkos_events_of([&] { io::save(path(), "a", a, {100000}); });
  EXPECT_LE(events.allocated_bytes, world_rank() == 0 ? 202000 : 1000);
  EXPECT_TRUE(is_arange(load<double, 2>("a")));
}

TEST_F(Files, MatchAxesByName) {
  const auto xy = arange<int, 2>({3, 3}, partitioned(plane())).with_names({"x", "y"});
  const auto yx = transpose(xy);
  io::File file(line(), path(), io::Access::update);
  file.save("a", xy);
  const auto target = zeros_like(yx);
  file.load_into(target, "a");
  EXPECT_EQ(values_of(target), values_of(yx));

  io::SaveOptions reversed;
  reversed.reverse_axes = true;
  file.save("reversed", yx, reversed);
  file.load_into(target.with_names({"y", ""}), "reversed");
  EXPECT_EQ(values_of(target), values_of(yx));

  file.save_box("a", yx, {0, 0});
  EXPECT_TRUE(is_arange(file.load<int, 2>("a", xy.sharding())));
  file.append("steps", xy);
  file.append("steps", yx);
  io::LoadOptions last;
  last.step = -1;
  EXPECT_TRUE(is_arange(file.load<int, 2>("steps", xy.sharding(), {}, last)));

  const auto cube = zeros<int, 3>({2, 2, 2}, partitioned(line()));
  file.save("cube", cube.with_names({"x", "y", "z"}));
  EXPECT_ERROR(file.load_into(cube.with_names({"z", "", ""}), "cube"), "leaves their order in doubt");
}

TEST_F(Files, HaveTheSameBytesWhoeverWritesThem) {
  const auto a =
      random::normal<float, 3>(random::key(0), {7, 50, 3}, partitioned(plane()), Ghosts(1)).with_names({"x", "", ""});
  io::save(path("parallel.h5"), "group/a", a, {400, io::Mode::parallel, world_size()});
  io::save(path("gather.h5"), "group/a", reshard(a, replicated(line())), {400});
  on_rank_0([&] { EXPECT_TRUE(bytes_of(path("parallel.h5")) == bytes_of(path("gather.h5"))); });
}

TEST_F(Files, ParallelModeSpreadsTheBytesOverItsWriters) {
  NEED_RANKS(4);
  const auto a = arange<float, 2>({12, 1000}, partitioned(line()));
  const Index before = line().bytes_received();
  io::save(path(), "a", a, {4000, io::Mode::parallel, 2});
  EXPECT_EQ(line().bytes_received() - before, world_rank() % 2 == 0 ? 3 * 4000 : 0);
  EXPECT_TRUE(is_arange(load<float, 2>("a")));
}

TEST_F(Files, LongRunsOfAShardAreWrittenWhereTheyLie) {
  for (const io::Mode mode : {io::Mode::gather, io::Mode::parallel}) {
    const auto a = arange<int, 2>({3, 500003}, {line(), P(none, "x")}, Ghosts(1));
    io::save(path(), "a", a, {4 << 20, mode, 2});
    const auto loaded = io::load<int, 2>(path(), "a", a.sharding(), {}, {4 << 20, false, mode, 3});
    EXPECT_TRUE(allclose(loaded, a, {0, 0}));
    io::save(path(), "a", zeros_like(a));
    const auto dense = arange<int, 2>({3, 400000 * Index{world_size()}}, a.sharding());
    io::save(path(), "dense", dense, {4 << 20, mode, 2});
    EXPECT_TRUE(allclose(io::load<int, 2>(path(), "dense", a.sharding()), dense, {0, 0}));
    io::save(path(), "dense", zeros_like(dense), {4 << 20, mode, 2});
    EXPECT_EQ(max(io::load<int, 2>(path(), "dense", a.sharding())), 0);
  }
}

TEST_F(Files, RanksWithNothingToWriteHoldUpNobody) {
  NEED_RANKS(4);
  for (const io::Mode mode : {io::Mode::gather, io::Mode::parallel}) {
    const io::SaveOptions options{4000, mode, 4, std::nullopt, 4};
    io::save(path(), "a", arange<float, 2>({9, 1000}, partitioned(line()).with_cuts(0, {0, 3, 7, 7, 9})), options);
    io::save(path(), "none", arange<float, 2>({0, 1000}, partitioned(line())), options);
    EXPECT_TRUE(is_arange(load<float, 2>("a")));
    EXPECT_EQ((load<float, 2>("none").shape()), (Shape<2>{0, 1000}));
  }
}

TEST_F(Files, SavingFollowsALinkAndFillsAnEmptyFile) {
  on_rank_0([&] {
    std::ofstream(path("real.h5")).close();
    fs::create_symlink("real.h5", path());
  });
  io::save(path(), "a", arange<int, 1>({9}, partitioned(line())));
  io::save(path(), "a", arange<int, 1>({5}, partitioned(line())), replacing());
  EXPECT_TRUE(fs::is_symlink(path()));
  EXPECT_EQ((io::load<int, 1>(path("real.h5"), "a", partitioned(line())).size()), 5);
}

TEST_F(Files, LoadingWidensSilentlyAndNarrowsOnRequest) {
  io::save(path(), "a", arange<int, 1>({9}, partitioned(line())));
  EXPECT_TRUE(is_arange(load<Index, 1>("a")));
  EXPECT_TRUE(is_arange(load<double, 1>("a")));
  EXPECT_ERROR((load<float, 1>("a")), "holds int32, which float32 cannot hold", "allow_narrowing");
  EXPECT_ERROR((load<std::uint64_t, 1>("a")), "allow_narrowing");
  io::LoadOptions narrowing;
  narrowing.allow_narrowing = true;
  EXPECT_TRUE(is_arange(io::load<std::uint8_t, 1>(path(), "a", partitioned(line()), {}, narrowing)));
  EXPECT_TRUE(is_arange(load<Kokkos::complex<double>, 1>("a")));
  io::save(path(), "z", load<Kokkos::complex<double>, 1>("a"));
  EXPECT_ERROR((load<double, 1>("z")), "holds complex128, which cannot be read as float64");
}

TEST_F(Files, WhatCannotBeReadIsTheSameErrorOnEveryRank) {
  EXPECT_IO_ERROR(not_found, (load<int, 1>("a")), "load: cannot open", "file.h5", "No such file");
  io::save(path(), "group/a", arange<int, 1>({9000}, partitioned(line())));
  EXPECT_IO_ERROR(not_found, (load<int, 1>("b")), "has no dataset 'b'; it has 'group/a'");
  EXPECT_IO_ERROR(invalid_argument, (load<int, 1>("group")), "'group' is in the file, but is not a dataset");
  EXPECT_ERROR((load<int, 2>("group/a")), "has 1 axes, not 2; the file has 'group/a' int32 (9000)");
  on_rank_0([&] { fs::resize_file(path(), 20000); });
  EXPECT_IO_ERROR(damaged_file, (load<int, 1>("group/a")), "truncated");
}

TEST_F(Files, WhatCannotBeWrittenIsTheSameErrorOnEveryRankAndLosesNothing) {
  const auto a = arange<int, 1>({9}, partitioned(line()));
  EXPECT_IO_ERROR(file_access, io::save(path("missing/file.h5"), "a", a), "save: cannot create", "No such file");
  EXPECT_IO_ERROR(file_access, io::save(path(""), "a", a), "it is a folder");
  EXPECT_IO_ERROR(invalid_argument, io::save(path(), "a/", a), "'a/' cannot name a dataset");
  EXPECT_IO_ERROR(invalid_argument, io::save(path(), "a", a, {0}), "slab_bytes");
  expect_only({});

  on_rank_0([&] { std::ofstream(path("notes.txt")) << "a thesis"; });
  EXPECT_IO_ERROR(damaged_file, io::save(path("notes.txt"), "a", a), "not an HDF5 file");
  EXPECT_EQ(fs::file_size(path("notes.txt")), 8U);

  io::save(path(), "group/a", a);
  EXPECT_ERROR(io::save(path(), "group", a), "not a dataset");
  EXPECT_ERROR(io::save(path(), "group/a/b", a), "'group/a' is in the file, but is not a group");
  EXPECT_TRUE(is_arange(load<int, 1>("group/a")));
}

TEST_F(Files, RunningOutOfRoomLeavesTheFileAsItWas) {
  io::save(path(), "a", arange<int, 1>({9}, partitioned(line())));
  const auto large = zeros<double, 1>({1000000}, partitioned(line()));
  rlimit before{};
  getrlimit(RLIMIT_FSIZE, &before);
  const rlimit small{4000000, before.rlim_max};
  setrlimit(RLIMIT_FSIZE, &small);
  EXPECT_IO_ERROR(file_access, io::save(path("new.h5"), "a", large), "cannot write 7.6 MiB", "too large");
  EXPECT_IO_ERROR(file_access, io::save(path(), "b", large), "too large");
  EXPECT_IO_ERROR(file_access, io::save(path(), "a", large, replacing()), "too large");
  setrlimit(RLIMIT_FSIZE, &before);
  expect_only({"file.h5"});
  EXPECT_TRUE(is_arange(load<int, 1>("a")));
}

TEST_F(Files, ACallbackMayThrowWithAFileOpen) {
  io::save(path(), "a", arange<int, 1>({9}, partitioned(line())));
  const int culprit = std::min(2, world_size() - 1);
  const auto reads_a_file = [&](const Box<1>&, const HostShardView<int, 1>&) {
    const h5::Id file(H5Fopen(path().c_str(), H5F_ACC_RDONLY, H5P_DEFAULT));
    if (world_rank() == culprit) throw std::runtime_error("bad block");
  };
  EXPECT_ERROR((from_host_callback<int, 1>({9}, partitioned(line()), reads_a_file)), "bad block");
  io::save(path(), "b", load<int, 1>("a"));
  EXPECT_TRUE(is_arange(load<int, 1>("b")));
}

}  // namespace kshard::test
