#pragma once

// The steps of a reduction along axes. Until the last, the reduced axes are kept, uncut and with extent 1.

#include <kshard/array/detail/along_axes.hpp>

namespace kshard::detail {

/// Totals of sums and products have the type that `Totals` gives. Those of minima are real, and signed if integers.
enum class Combining { sum, product, minimum };

class AxisReduction {
 public:
  /// Collective. Throws if an axis is unknown or comes twice.
  AxisReduction(const char* call, const AnyArray& array, const AlongAxes& along);

  const std::vector<int>& axes() const { return reduced_; }

  /// The number of terms in each total.
  double count() const;

  /// Throws if that is 0.
  void expect_terms() const;

  /// Extents or strides, with `value` on the reduced axes, or on the others.
  Dims on_reduced_axes(Dims dims, Index value) const;
  Dims on_kept_axes(const Dims& dims, Index value) const;

  /// An array for the totals. The first is collective, and the second is workspace.
  AnyArray allocate(const ElementType& type) const;
  AnyArray borrow(const ElementType& type) const;

  /// The totals that belong to some of this rank's cells, repeated along the reduced axes.
  Strided repeated(const AnyArray& totals, const Region& cells) const;

  /// Collective. Reduces terms of the totals' type, which `make_terms` writes for a slab of this rank's cells at a
  /// time. That bounds the workspace, and spares each kind of term a kernel of its own that reduces.
  void reduce_terms(Combining how, const AnyArray& totals,
                    FunctionRef<void(const Strided& terms, const Region& slab)> make_terms) const;

  /// Collective.
  void reduce_over_ranks(Combining how, const AnyArray& totals) const;

  /// Drops the reduced axes, unless the caller keeps them.
  AnyArray finish(const AnyArray& result) const;

 private:
  Sharding sharding() const;

  ProfilingRegion region_;
  const char* call_;
  AnyArray array_;
  std::vector<int> reduced_;
  bool keeps_dims_;
};

/// These reduce cells of this rank into dense totals, along the axes on which those have extent 1. Only totals
/// are multiplied, and extremes are left as their `ExtremeKey`.
void sum_cells(Queue& queue, const Strided& totals, const Strided& cells);
void multiply_cells(Queue& queue, const Strided& totals, const Strided& cells);
void minimize_cells(Queue& queue, const Strided& totals, const Strided& cells, bool is_min = true);

}  // namespace kshard::detail
