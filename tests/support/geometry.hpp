#pragma once

// Helpers that need neither MPI nor Kokkos.

#include <kshard/core/detail/function_ref.hpp>
#include <kshard/core/error.hpp>
#include <kshard/layout/ghosts.hpp>
#include <kshard/layout/layout.hpp>

#include <gtest/gtest.h>

#include <functional>
#include <random>
#include <sstream>
#include <string>
#include <vector>

namespace kshard::test {

/// tests/data, or what KSHARD_TEST_DATA names.
std::string data_folder();

/// The lines of a file in tests/data, without comments.
std::vector<std::string> reference_lines(const std::string& name);

/// Such a file whose lines are a key and then numbers.
class Reference {
 public:
  explicit Reference(const std::string& name) : lines_(reference_lines(name)) {}

  std::vector<std::vector<double>> rows(const std::string& key) const;

  /// Some columns of those rows, in row-major order.
  std::vector<double> columns(const std::string& key, std::size_t first, std::size_t count) const;

 private:
  std::vector<std::string> lines_;
};

template <class T>
T read(std::istream& in) {
  T value{};
  in >> value;
  return value;
}

/// Succeeds if `f` throws an `Error` whose message holds every one of `parts`.
testing::AssertionResult fails_with(detail::FunctionRef<void()> f, const std::vector<std::string>& parts);

/// The code of the `Error` that `f` throws, if it does.
std::optional<ErrorCode> code_of(detail::FunctionRef<void()> f);

/// Calls `f` with each index of a region, in row-major order.
void for_each_index(const Region& region, detail::FunctionRef<void(const Dims&)> f);

Index flat(const Dims& index, const Dims& shape);
Region whole_of(const Dims& shape);
Region grown(Region region, const Ghosts& ghosts);
bool holds(const Region& region, const Dims& index);

/// Draws the cases of property tests, the same on every rank. KSHARD_TEST_SEED gives other ones.
class Dice {
 public:
  Dice();

  /// From `min` to `max`, both included.
  int number(int min, int max);
  bool one_in(int chances) { return number(1, chances) == 1; }

  template <class T>
  T one_of(const std::vector<T>& items) {
    return items[static_cast<std::size_t>(number(0, static_cast<int>(items.size()) - 1))];
  }

  /// Of a few hundred elements, sometimes none.
  Dims shape(int rank);
  Dims widths(int rank, int max_width);

  /// With equal sides, with unequal ones, or with other widths at the domain's ends too.
  Ghosts ghosts(int rank, int max_width);

  std::vector<int> permutation(int count);

  /// One to three axes that hold `ranks`.
  std::vector<MeshAxis> axes(int ranks);

  /// Any spec, sometimes with cuts that leave blocks empty.
  Partition partition(const Grid& grid, const Dims& shape);

 private:
  std::mt19937_64 engine_;
};

}  // namespace kshard::test

/// The statement must throw an `Error` that holds each of the strings.
#define EXPECT_ERROR(statement, ...) EXPECT_TRUE(kshard::test::fails_with([&] { statement; }, {__VA_ARGS__}))
