#include "io/types.hpp"
#include "support/probes.hpp"
#include "support/ranks.hpp"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/resource.h>
#include <unistd.h>

#include <filesystem>
#include <fstream>
#include <numeric>
#include <set>

namespace kshard::test {

namespace fs = std::filesystem;
namespace h5 = detail::h5;

class Files : public testing::Test {
 protected:
  void SetUp() override {
    on_rank_0([&] {
      fs::remove_all(folder_);
      fs::create_directory(folder_);
    });
  }

  void TearDown() override {
    on_rank_0([&] { fs::remove_all(folder_); });
  }

  static void on_rank_0(const std::function<void()>& f) {
    MPI_Barrier(MPI_COMM_WORLD);
    if (world_rank() == 0) f();
    MPI_Barrier(MPI_COMM_WORLD);
  }

  std::string path(const std::string& name = "file.h5") const { return folder_ / name; }

  void expect_only(const std::set<std::string>& names) const {
    on_rank_0([&] {
      std::set<std::string> found;
      for (const auto& entry : fs::directory_iterator(folder_)) found.insert(entry.path().filename());
      EXPECT_EQ(found, names);
    });
  }

  template <class T, int Rank>
  Array<T, Rank> load(const std::string& name) const {
    return io::load<T, Rank>(path(), name, partitioned(line()));
  }

 private:
  fs::path folder_ = "files of " + std::to_string(world_size()) + " ranks";
};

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
      detail::save(path(), "a", a, {dice.one_of<Index>({100, 1000, 1 << 20})});
      const Mesh mesh = dice.one_of(meshes);
      const AnyArray b =
          detail::load(path(), "a", a.element_type(), a.rank(), {mesh, dice.partition(mesh.grid(), shape)}, Ghosts(1),
                       {dice.one_of<Index>({100, 1000, 1 << 20})});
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
    EXPECT_EQ(h5::shape_of(dataset), (Dims{7, 5, 3}));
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

TEST_F(Files, SavingTakesOneSlabOfMemory) {
  const auto a = arange<double, 2>({1000, 1000}, {line(), P(none, "x")});
  io::save(path(), "warm", a, {100000});
  const KokkosEvents events = kokkos_events_of([&] { io::save(path(), "a", a, {100000}); });
  EXPECT_LE(events.allocated_bytes, world_rank() == 0 ? 101000 : 1000);
  EXPECT_TRUE(is_arange(load<double, 2>("a")));
}

TEST_F(Files, ReplacingADatasetKeepsTheOthersAndDoesNotGrowTheFile) {
  const Sharding rows = partitioned(line());
  io::save(path(), "kept", arange<int, 1>({9}, rows));
  for (int i = 0; i < 12; ++i) io::save(path(), "a", full<double, 1>({10000 + 1000 * (i / 2 % 2)}, rows, i));
  EXPECT_LT(fs::file_size(path()), 2 * 88000 + 20000U);
  EXPECT_EQ(values_of(load<double, 1>("a")), std::vector<double>(11000, 11));
  EXPECT_TRUE(is_arange(load<int, 1>("kept")));
}

TEST_F(Files, SavingFollowsALinkAndFillsAnEmptyFile) {
  on_rank_0([&] {
    std::ofstream(path("real.h5")).close();
    fs::create_symlink("real.h5", path());
  });
  io::save(path(), "a", arange<int, 1>({9}, partitioned(line())));
  io::save(path(), "a", arange<int, 1>({5}, partitioned(line())));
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
  EXPECT_ERROR((load<Kokkos::complex<double>, 1>("a")), "cannot be read as complex128");
}

TEST_F(Files, WhatCannotBeReadIsTheSameErrorOnEveryRank) {
  EXPECT_ERROR((load<int, 1>("a")), "load: cannot open", "file.h5", "No such file");
  io::save(path(), "group/a", arange<int, 1>({9000}, partitioned(line())));
  EXPECT_ERROR((load<int, 1>("b")), "has no dataset 'b'; it has 'group/a'");
  EXPECT_ERROR((load<int, 1>("group")), "'group' is in the file, but is not a dataset");
  EXPECT_ERROR((load<int, 2>("group/a")), "has 1 axes, not 2");
  on_rank_0([&] { fs::resize_file(path(), 20000); });
  EXPECT_ERROR((load<int, 1>("group/a")), "truncated");
}

TEST_F(Files, WhatCannotBeWrittenIsTheSameErrorOnEveryRankAndLosesNothing) {
  const auto a = arange<int, 1>({9}, partitioned(line()));
  EXPECT_ERROR(io::save(path("missing/file.h5"), "a", a), "save: cannot create", "No such file");
  EXPECT_ERROR(io::save(path(""), "a", a), "it is a folder");
  EXPECT_ERROR(io::save(path(), "a/", a), "'a/' cannot name a dataset");
  EXPECT_ERROR(io::save(path(), "a", a, {0}), "slab_bytes");
  expect_only({});

  on_rank_0([&] { std::ofstream(path("notes.txt")) << "a thesis"; });
  EXPECT_ERROR(io::save(path("notes.txt"), "a", a), "not an HDF5 file");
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
  EXPECT_ERROR(io::save(path("new.h5"), "a", large), "cannot write 7.9 MiB", "too large");
  EXPECT_ERROR(io::save(path(), "b", large), "too large");
  EXPECT_ERROR(io::save(path(), "a", large), "too large");
  setrlimit(RLIMIT_FSIZE, &before);
  expect_only({"file.h5"});
  EXPECT_TRUE(is_arange(load<int, 1>("a")));
}

TEST_F(Files, ALockedFileNamesTheVariableThatTurnsLocksOff) {
  if (std::getenv("HDF5_USE_FILE_LOCKING") != nullptr) GTEST_SKIP();
  const auto a = arange<int, 1>({9}, partitioned(line()));
  io::save(path(), "a", a);
  const int descriptor = open(path().c_str(), O_RDONLY);
  flock(descriptor, LOCK_SH);
  EXPECT_ERROR(io::save(path(), "b", a), "HDF5_USE_FILE_LOCKING");
  close(descriptor);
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
