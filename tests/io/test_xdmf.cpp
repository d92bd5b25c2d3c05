#include "io/fixture.hpp"

namespace kshard::test {

TEST_F(Files, GrowByStepsThatXdmfDescribes) {
  const auto field = [](double value) {
    return full<double, 2>({3, 5}, partitioned(plane()), value).with_names({"y", "x"});
  };
  for (const Index step : {0, 1, 2}) {
    io::File file(line(), path(), io::Access::update);
    EXPECT_EQ(file.append("u<&>", field(static_cast<double>(step))), step);
    file.close();
  }
  io::File file(line(), path(), io::Access::update);
  file.keep_steps("u<&>", 1);
  EXPECT_EQ(file.append("u<&>", field(7)), 1);
  io::LoadOptions last;
  last.step = -1;
  const auto loaded = file.load<double, 2>("u<&>", partitioned(line()), {}, last);
  EXPECT_EQ(values_of(loaded), values_of(field(7)));
  EXPECT_EQ(loaded.names(), field(0).names());
  EXPECT_EQ(sum(file.load<double, 3>("u<&>", partitioned(line()))), 7 * 15);

  file.save("mask", astype<std::uint8_t>(field(1)));
  file.save("other", transpose(field(1)));
  EXPECT_ERROR(file.append("u<&>", transpose(field(0))),
               "shape (5, 3) is not that of a step of 'u<&>' float64 (2, y=3, x=5)");
  EXPECT_ERROR(file.append("other", field(0)), "has no steps");
  EXPECT_ERROR(file.keep_steps("u<&>", 3), "cannot keep 3 steps");
  EXPECT_ERROR(io::write_xdmf(file, {"mask", "other"}), "are not on one grid");
  io::write_xdmf(file, {"u<&>", "mask"}, {{1, 2}, {0.5, 0.25}, {0, 1.5}});
  const std::string text = bytes_of(path("file.xdmf"));
  for (const char* part : {">file.h5:/u&lt;&amp;&gt;<", "<DataItem Dimensions=\"1 3 5\"", ">1 0.5 0.25<",
                           "<Time Value=\"1.5\"/>", ">1 0 0 1 1 1 1 3 5<", "UChar"}) {
    EXPECT_NE(text.find(part), std::string::npos) << part;
  }
}

}  // namespace kshard::test
