#include "io/fixture.hpp"

namespace kshard::test {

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
  EXPECT_ERROR((file.load<int, 1>("scalar", rows)), "has 0 axes, not 1");
  EXPECT_ERROR((file.load<Index, 1>("lzf", rows)), "through lzf");
  EXPECT_ERROR((file.load<double, 2>("vast", rows)), "load: ", "cannot allocate");

  const io::File netcdf(line(), data_file("netcdf4.nc"));
  EXPECT_TRUE(is_arange(netcdf.load<float, 3>("ocean/temperature", rows)));
  EXPECT_EQ(netcdf.attributes("ocean/temperature").at("units").text(), "K");
}

}  // namespace kshard::test
