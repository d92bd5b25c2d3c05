// NetCDF's attributes for packed and missing values.

#include "io/foreign.hpp"
#include "io/hdf5.hpp"

namespace kshard::test {
namespace {

io::LoadOptions as_stored() {
  io::LoadOptions options;
  options.raw = true;
  return options;
}

}  // namespace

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
  on_rank_0([&] { H5Adelete(detail::h5::Id(H5Fopen(path().c_str(), H5F_ACC_RDWR, H5P_DEFAULT)), "kshard_format"); });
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

}  // namespace kshard::test
