#pragma once

#include "array/callback.hpp"
#include "linalg/local/blas.hpp"
#include "linalg/matrices.hpp"

#include <kshard/linalg/eigsh.hpp>

namespace kshard::detail {

/// Fields side by side, along a last axis that is not cut. So each rank's cells are some rows of a matrix with a column
/// for each field, in an order that no inner product depends on. Whatever has no `Strided` for a result is collective.
class FieldBlock {
 public:
  /// Of `count` fields like those of `model`. They are zeros.
  FieldBlock(const char* call, const AnyArray& model, Index count);

  const AnyArray& array() const { return array_; }

  /// This rank's rows of some columns.
  Strided rows(Span columns) const;

  /// The inner products of some columns with some of `other`, on every rank.
  Scratch inner_products(Span columns, const FieldBlock& other, Span other_columns) const;

  /// Replaces the columns from `first` on by combinations of some columns, one for each column of `weights`.
  void combine(Index first, Span columns, const Strided& weights) const;

  /// Both copy as many columns as the array has fields, or one if it has no axis for them.
  void copy_into(const AnyArray& fields, Index first) const;
  void assign(Index first, const AnyArray& fields) const;

 private:
  std::vector<Subscript> subscripts_for(const AnyArray& fields, Index first) const;

  AnyArray array_;
};

/// A user's operator, with the arrays that it is given.
class BlockOperator {
 public:
  BlockOperator(const char* call, const BlockMap& map, const AnyArray& model);

  /// Collective. Sets some columns of `out` to the operator times the same ones of `in`. Both blocks must have room for
  /// as many columns as the model has, and those past the given ones are lost.
  void apply(const CallbackGuard& guard, const FieldBlock& out, const FieldBlock& in, Span columns) const;

 private:
  BlockMap map_;
  Index width_;
  AnyArray out_;
  AnyArray in_;
};

}  // namespace kshard::detail
