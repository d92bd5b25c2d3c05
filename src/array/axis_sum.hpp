#pragma once

// The steps of a reduction along axes. Until the last, the reduced axes are kept, uncut and with extent 1.

#include <kshard/array/detail/along_axes.hpp>

namespace kshard::detail {

class AxisReduction {
 public:
  /// Collective. Throws if an axis is unknown or comes twice.
  AxisReduction(const char* call, const AnyArray& array, const AlongAxes& along);

  /// The number of terms in each sum.
  double count() const;

  /// Extents or strides, with `value` on the reduced axes.
  Dims on_reduced_axes(Dims dims, Index value) const;

  /// An array for one value for each sum. The first is collective, and the second is workspace.
  AnyArray allocate(const ElementType& type) const;
  AnyArray borrow(const ElementType& type) const;

  /// Sums cells of this rank into dense `totals`, which have the type of their `Accumulator`.
  void sum_cells(const Strided& totals, const Strided& cells) const;

  /// Collective.
  void sum_over_ranks(const AnyArray& totals) const;

  /// Drops the reduced axes, unless the caller keeps them.
  AnyArray finish(const AnyArray& result) const;

 private:
  Sharding sharding() const;

  ProfilingRegion region_;
  const char* call_;
  AnyArray array_;
  std::vector<int> summed_;
  bool keeps_dims_;
};

}  // namespace kshard::detail
