#include "io/fixture.hpp"
#include "io/types.hpp"

#include <sys/stat.h>
#include <sys/xattr.h>
#include <unistd.h>

namespace kshard::test {

namespace h5 = detail::h5;

TEST_F(Files, ReplacingADatasetKeepsTheOthersAndDoesNotGrowTheFile) {
  const Sharding rows = partitioned(line());
  io::save(path(), "kept", arange<int, 1>({9}, rows));
  for (int i = 0; i < 12; ++i)
    io::save(path(), "a", full<double, 1>({10000 + 1000 * (i / 2 % 2)}, rows, i), replacing());
  EXPECT_LT(fs::file_size(path()), 2 * 88000 + 20000U);
  EXPECT_EQ(values_of(load<double, 1>("a")), std::vector<double>(11000, 11));
  EXPECT_TRUE(is_arange(load<int, 1>("kept")));
}

TEST_F(Files, SavingOneNameAgainAndAgainDoesNotGrowTheFile) {
  const Sharding rows = partitioned(line());
  io::SaveOptions compressed = replacing();
  compressed.compression = 1;
  const auto save_all = [&](int round) {
    const auto noise = random::uniform<float, 1>(random::key(round), {3000 + 500 * (round % 3)}, rows);
    io::save(path(), "plain", noise.with_names({"n" + std::to_string(round)}), replacing());
    io::save(path(), "packed", noise.with_names({"n"}), compressed);
    io::File file(line(), path(), io::Access::update);
    file.set_attributes("/", {{"note", std::string(100 + static_cast<std::size_t>(round), 'x')}});
    file.close();
    return fs::file_size(path());
  };
  std::uintmax_t early = 0;
  for (int round = 0; round < 6; ++round) early = std::max(early, save_all(round));
  for (int round = 6; round < 29; ++round) save_all(round);
  EXPECT_LE(save_all(29), early + 4096);
}

TEST_F(Files, ReplacingADatasetKeepsAttributesLinksAndReferences) {
  const auto a = arange<int, 1>({9}, partitioned(line()));
  const auto with_hdf5 = [&](const std::function<void(hid_t)>& f) {
    on_rank_0([&] { f(h5::Id(H5Fopen(path().c_str(), H5F_ACC_RDWR, H5P_DEFAULT))); });
  };
  const io::Attributes notes{{"text", "größe"}, {"key", random::key(3)}, {"none", std::vector<Index>()}};
  io::save(path("other.h5"), "a", a);
  for (const char* name : {"g/kept", "g/changed", "h/kept"}) io::save(path(), name, a.with_names({"n"}));
  io::File(line(), path(), io::Access::update).set_attributes("g", notes);
  with_hdf5([](hid_t file) {
    H5Lcreate_soft("/g", file, "soft", H5P_DEFAULT, H5P_DEFAULT);
    H5Lcreate_external("other.h5", "a", file, "g/outside", H5P_DEFAULT, H5P_DEFAULT);
  });
  const auto replace = [&](const std::string& name, Index size) {
    io::save(path(), name, arange<int, 1>({size}, a.sharding()), replacing());
    const io::File file(line(), path());
    EXPECT_EQ(file.info("g/changed").shape, std::vector{size});
    EXPECT_EQ(file.attributes("g"), notes);
    EXPECT_EQ(to_string(file.info("h/kept")), "'h/kept' int32 (n=9)");
    for (const char* kept : {"soft/kept", "g/outside"}) {
      EXPECT_TRUE(is_arange(file.load<int, 1>(kept, a.sharding(), {}, {100, false, io::Mode::parallel})));
    }
  };
  replace("g/changed", 3);
  replace("soft/changed", 4);
  EXPECT_ERROR(io::save(path(), "g/outside", a), "is a link to another file");
  io::File linking(line(), path(), io::Access::update);
  EXPECT_ERROR(linking.save_box("g/outside", a, {0}), "is a link to another file");
  EXPECT_ERROR(linking.set_attributes("g/outside", notes), "is a link to another file");
  EXPECT_TRUE(is_arange(linking.load<int, 1>("g/outside", a.sharding())));
  linking.close();

  hobj_ref_t reference{};
  with_hdf5([&](hid_t file) {
    H5Rcreate(&reference, file, "h/kept", H5R_OBJECT, -1);
    H5Awrite(h5::Id(H5Acreate2(file, "to", H5T_STD_REF_OBJ, h5::make_space({1}), H5P_DEFAULT, H5P_DEFAULT)),
             H5T_STD_REF_OBJ, &reference);
  });
  replace("g/changed", 5);
  with_hdf5([&](hid_t file) {
    H5Aread(h5::Id(H5Aopen(file, "to", H5P_DEFAULT)), H5T_STD_REF_OBJ, &reference);
    const h5::Id dataset(H5Rdereference2(file, H5P_DEFAULT, H5R_OBJECT, &reference));
    EXPECT_EQ(h5::extents_of(h5::Id(H5Dget_space(dataset))), h5::Extents{9});
  });
}

TEST_F(Files, AnotherShapeOrTypeReplacesADatasetOnlyOnRequest) {
  const auto a = arange<double, 2>({4, 4}, partitioned(plane()));
  const auto other = ones<float, 1>({2}, partitioned(line()));
  io::save(path(), "a", a);
  io::File(line(), path(), io::Access::update).set_attributes("a", {{"units", "m"}});
  EXPECT_IO_ERROR(invalid_argument, io::save(path(), "a", other),
                  "has 'a' float64 (4, 4), and the array is float32 (2)", "SaveOptions::replace");
  EXPECT_IO_ERROR(invalid_argument, io::save(path(), "a", astype<float>(a)), "SaveOptions::replace");
  EXPECT_TRUE(is_arange(load<double, 2>("a")));
  io::save(path(), "a", other, replacing());
  EXPECT_EQ(values_of(load<float, 1>("a")), values_of(other));
  EXPECT_TRUE(io::File(line(), path()).attributes("a").empty());
}

TEST_F(Files, ARewriteKeepsAllThatTheFileSystemAndOtherProgramsHaveAdded) {
  io::SaveOptions compressed;
  compressed.compression = 1;
  const auto a = arange<int, 1>({9}, partitioned(line()));
  io::save(path(), "a", a, compressed);
  const Kokkos::complex<double> number(1, 2);
  const h5::Id type = h5::type_for(element_type<Kokkos::complex<double>>());
  bool has_note = false;
  struct stat before {};
  on_rank_0([&] {
    const h5::Id file(H5Fopen(path().c_str(), H5F_ACC_RDWR, H5P_DEFAULT));
    H5Awrite(
        h5::Id(H5Acreate_by_name(file, "a", "z", type, h5::make_space({1}), H5P_DEFAULT, H5P_DEFAULT, H5P_DEFAULT)),
        type, &number);
    has_note = setxattr(path().c_str(), "user.note", "kept", 4, 0) == 0;
    [[maybe_unused]] const int for_root_alone = chown(path().c_str(), getuid(), 4242);
    chmod(path().c_str(), 0640);
    stat(path().c_str(), &before);
  });
  io::save(path(), "a", a, compressed);
  on_rank_0([&] {
    struct stat after {};
    stat(path().c_str(), &after);
    EXPECT_EQ(std::pair(after.st_gid, after.st_mode), std::pair(before.st_gid, before.st_mode));
    EXPECT_EQ(getxattr(path().c_str(), "user.note", nullptr, 0) == 4, has_note);
    const h5::Id file(H5Fopen(path().c_str(), H5F_ACC_RDONLY, H5P_DEFAULT));
    Kokkos::complex<double> found;
    H5Aread(h5::Id(H5Aopen_by_name(file, "a", "z", H5P_DEFAULT, H5P_DEFAULT)), type, &found);
    EXPECT_EQ(found, number);
    fs::create_hard_link(path(), path("second.h5"));
  });
  io::save(path(), "a", zeros_like(a), compressed);
  EXPECT_EQ(sum(io::load<int, 1>(path("second.h5"), "a", a.sharding())), 0);
}

}  // namespace kshard::test
