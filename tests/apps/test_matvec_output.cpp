#include "support/geometry.hpp"

#include <hdf5.h>

namespace kshard::test {

TEST(MatvecProgram, WritesJaxsProduct) {
  const hid_t file = H5Fopen("y.h5", H5F_ACC_RDONLY, H5P_DEFAULT);
  const hid_t dataset = H5Dopen2(file, "y", H5P_DEFAULT);
  std::vector<float> y(64);
  ASSERT_EQ(H5Dget_storage_size(dataset), sizeof(float) * y.size());
  H5Dread(dataset, H5T_NATIVE_FLOAT, H5S_ALL, H5S_ALL, H5P_DEFAULT, y.data());
  H5Dclose(dataset);
  H5Fclose(file);
  std::remove("y.h5");

  const std::vector<std::string> lines = reference_lines("matvec.txt");
  ASSERT_EQ(lines.front(), "matvec 0 64 256");
  for (std::size_t row = 0; row < y.size(); ++row) {
    EXPECT_NEAR(y[row], std::stod(lines.at(row + 1).substr(lines[row + 1].rfind(' '))), 1e-4) << lines[row + 1];
  }
}

}  // namespace kshard::test
