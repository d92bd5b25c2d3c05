#include "support/geometry.hpp"

#include <hdf5.h>

namespace kshard::test {
namespace {

/// Compares dataset y of a program's file with the last column of a reference, and removes the file.
void expect_reference(const std::string& program, const std::string& heading, std::size_t count, double tolerance) {
  const hid_t file = H5Fopen((program + ".h5").c_str(), H5F_ACC_RDONLY, H5P_DEFAULT);
  const hid_t dataset = H5Dopen2(file, "y", H5P_DEFAULT);
  std::vector<float> y(count);
  ASSERT_EQ(H5Dget_storage_size(dataset), sizeof(float) * y.size());
  H5Dread(dataset, H5T_NATIVE_FLOAT, H5S_ALL, H5S_ALL, H5P_DEFAULT, y.data());
  H5Dclose(dataset);
  H5Fclose(file);
  std::remove((program + ".h5").c_str());

  const std::vector<std::string> lines = reference_lines(program + ".txt");
  ASSERT_EQ(lines.front(), heading);
  for (std::size_t row = 0; row < y.size(); ++row) {
    const std::string& line = lines.at(row + 1);
    EXPECT_NEAR(y[row], std::stod(line.substr(line.rfind(' '))), tolerance) << line;
  }
}

}  // namespace

TEST(MatvecProgram, WritesJaxsProduct) { expect_reference("matvec", "matvec 0 64 256", 64, 1e-4); }
TEST(LinearProgram, WritesEquinoxsResult) { expect_reference("linear", "linear 0 24 96", 96, 2e-6); }

}  // namespace kshard::test
