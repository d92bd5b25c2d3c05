#pragma once

// For the tests that read other programs' files.

#include "io/fixture.hpp"

#include <cmath>
#include <numeric>

namespace kshard::test {

/// The elements of a dataset, which must be the same in both modes and in slabs of any size.
template <class T, int Rank = 1>
std::vector<T> loaded(const io::File& file, const std::string& name, io::LoadOptions options = {}) {
  const auto load = [&] { return values_of(file.load<T, Rank>(name, partitioned(line()), {}, options)); };
  std::vector<T> values = load();
  options.mode = io::Mode::parallel;
  options.readers = 2;
  for (const Index slab_bytes : {1, 40}) {
    options.slab_bytes = slab_bytes;
    EXPECT_EQ(testing::PrintToString(load()), testing::PrintToString(values)) << name;  // as text, for NaN
  }
  return values;
}

inline io::LoadOptions with_narrowing() {
  io::LoadOptions options;
  options.allow_narrowing = true;
  return options;
}

inline io::LoadOptions in_box(const Dims& lo, const Dims& hi) {
  io::LoadOptions options;
  options.box = {lo, hi};
  return options;
}

template <class T>
std::vector<T> counting(std::size_t count) {
  std::vector<T> values(count);
  std::iota(values.begin(), values.end(), T{0});
  return values;
}

/// With -1 for each NaN.
template <class T>
std::vector<T> comparable(std::vector<T> values) {
  std::replace_if(
      values.begin(), values.end(), [](T value) { return std::isnan(value); }, T{-1});
  return values;
}

}  // namespace kshard::test
