#pragma once

// Whole arrays of real numbers on the host, for serial references.

#include "support/ranks.hpp"

namespace kshard::test {

struct HostArray {
  HostArray(const Dims& extents, const std::function<double(const Dims&)>& value);

  double at(const Dims& index) const { return values[static_cast<std::size_t>(flat(index, shape))]; }

  /// Replaces each line along an axis by what `f` makes of it, which has `length` values.
  HostArray by_lines(int axis, Index length, const std::function<std::vector<double>(std::vector<double>)>& f) const;

  Dims shape;
  std::vector<double> values;
};

Dims with_extent(Dims shape, int axis, Index extent);

/// Sets the owned cells. A complex one takes `parts` values, or else is real.
void write_values(const AnyArray& array, const std::vector<double>& values, Index parts = 1);

/// Whether this rank's owned cells are within a relative tolerance of the values. With none, zeros have their signs.
testing::AssertionResult has_values(const AnyArray& array, const HostArray& expected, double tolerance = 0);

/// An array with random cuts and ghosts, and its values.
struct Sample {
  AnyArray array;
  HostArray whole;
  std::vector<Mesh> meshes;
  int axis;  ///< A random one.
};

/// Calls `f` with arrays of a few small whole numbers, among which reals may have NaNs and negative zeros. They are on
/// random meshes of every transport, with the launches of a CPU and of a GPU.
void for_random_samples(int cases, const std::vector<ElementType>& types,
                        const std::function<void(Dice&, const Sample&)>& f);

/// One of each size and kind that is not complex.
std::vector<ElementType> real_types();

}  // namespace kshard::test
