#include "support/geometry.hpp"

#include <hdf5.h>
#include <png.h>

#include <array>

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

using Colour = std::array<png_byte, 3>;

/// The colour in the middle of a cell of a picture of seven rows.
Colour colour_in(const std::string& path, std::size_t row, std::size_t column) {
  png_image image{};
  image.version = PNG_IMAGE_VERSION;
  if (png_image_begin_read_from_file(&image, path.c_str()) == 0) return {};
  std::vector<Colour> pixels(std::size_t{image.width} * image.height);
  png_image_finish_read(&image, nullptr, pixels.data(), 0, nullptr);
  const auto middle = [](std::size_t cell) { return 12 + 73 * cell + 36; };
  return pixels.at(middle(row) * image.width + middle(column));
}

}  // namespace

TEST(ShowProgram, ColoursCellsByTheirValues) {
  const Colour lowest{68, 1, 84};
  const Colour highest{253, 231, 37};
  EXPECT_EQ(colour_in("projection.png", 0, 0), lowest);
  EXPECT_EQ(colour_in("projection.png", 3, 2), (Colour{33, 145, 140}));
  EXPECT_EQ(colour_in("projection.png", 6, 4), highest);
  EXPECT_EQ(colour_in("slice.png", 0, 0), (Colour{128, 128, 128}));  // zero has no logarithm
  EXPECT_EQ(colour_in("slice.png", 0, 1), lowest);
  EXPECT_EQ(colour_in("slice.png", 6, 2), highest);
}

TEST(MatvecProgram, WritesJaxsProduct) { expect_reference("matvec", "matvec 0 64 256", 64, 1e-4); }
TEST(LinearProgram, WritesEquinoxsResult) { expect_reference("linear", "linear 0 24 96", 96, 2e-6); }

}  // namespace kshard::test
