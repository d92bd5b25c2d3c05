#pragma once

#include <kshard/linalg/factor.hpp>

#include <array>

namespace kshard {
namespace detail {

class CyclicMatrix;

/// A shallow handle to a column-major block-cyclic matrix.
class AnyBlockCyclic {
 public:
  AnyBlockCyclic(const AnyArray& a, const FactorOptions& options);

  void assign(const AnyArray& a) const;
  void copy_into(const AnyArray& a) const;
  AnyArray to_array(const std::optional<Sharding>& sharding) const;

  const Sharding& sharding() const { return sharding_; }
  Dims shape() const;
  Index block() const;
  std::array<int, 2> grid_shape() const;
  std::array<int, 9> descriptor(int context) const;
  const Strided& cells() const;
  const Owner& owner() const;
  std::string text() const;

 private:
  const CyclicMatrix& matrix() const;

  std::shared_ptr<const CyclicMatrix> matrix_;
  Sharding sharding_;
};

}  // namespace detail

/// A matrix in ScaLAPACK's layout, for that library, SLATE and their like. Square blocks go round a grid of all the
/// mesh's ranks, in row-major order from rank 0, and each rank keeps its own as one column-major matrix in the memory
/// of arrays. A shallow handle.
template <class T>
class BlockCyclic {
 public:
  /// A copy of a matrix. Collective. Throws if an extent, or the number of a rank's elements, does not fit an `int`.
  /// @param a A matrix on any sharding.
  /// @param options The side of a block, and the rows of the grid.
  explicit BlockCyclic(const Array<const T, 2>& a, const FactorOptions& options = {})
      : matrix_(detail::algebraic<T>(a), options) {}

  /// Sets the elements anew. Collective.
  /// @param a A matrix of the same shape, on any sharding.
  void assign(const Array<const T, 2>& a) const { matrix_.assign(a.erased()); }

  /// The elements as a new array. Collective.
  /// @param sharding That of the result; by default that of the matrix it was made from.
  Array<T, 2> to_array(const std::optional<Sharding>& sharding = {}) const {
    return Array<T, 2>(matrix_.to_array(sharding));
  }

  /// The same into an existing array. Collective.
  /// @param a A matrix of the same shape, on any sharding.
  void copy_into(const Array<T, 2>& a) const { matrix_.copy_into(a.erased()); }

  /// The global extents.
  Shape<2> shape() const { return matrix_.shape().template as_shape<2>(); }

  /// Its `comm()` is the one to make the BLACS grid from.
  const Mesh& mesh() const { return matrix_.sharding().mesh(); }

  /// The side of a block.
  Index block() const { return matrix_.block(); }

  /// The number of rows of the grid.
  int grid_rows() const { return matrix_.grid_shape()[0]; }

  /// The number of columns of the grid.
  int grid_columns() const { return matrix_.grid_shape()[1]; }

  /// ScaLAPACK's descriptor of the matrix, on this rank.
  /// @param context That of a BLACS grid of this shape, in the order "R", over the communicator of the mesh.
  std::array<int, 9> descriptor(int context) const { return matrix_.descriptor(context); }

  /// This rank's elements, as (columns, rows), on which work may be queued as on an array's. The View keeps them alive.
  View<T, 2> local() const {
    const detail::Strided& cells = matrix_.cells();
    return detail::dense_view<View<T, 2>>(cells.data, Dims{cells.extents[1], cells.extents[0]}, matrix_.owner());
  }

  /// The first of this rank's elements.
  T* data() const { return local().data(); }

  /// As in "float64 (8, 6) in blocks of 2 on a grid of 2 x 3".
  /// @param matrix What to describe.
  friend std::string to_string(const BlockCyclic& matrix) { return matrix.matrix_.text(); }

 private:
  detail::AnyBlockCyclic matrix_;
};

/// Lets `BlockCyclic(a)` deduce its type.
template <class T>
BlockCyclic(const Array<T, 2>&, const FactorOptions& = {}) -> BlockCyclic<std::remove_const_t<T>>;

}  // namespace kshard
