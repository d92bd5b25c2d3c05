#include "linalg/arguments.hpp"
#include "linalg/distribution/cyclic_matrix.hpp"

#include <kshard/array/detail/allocate.hpp>
#include <kshard/linalg/block_cyclic.hpp>

namespace kshard::detail {
namespace {

[[nodiscard]] ProfilingRegion begin_copy(const CyclicMatrix& matrix, const AnyArray& a, const char* direction) {
  expect_reachable("BlockCyclic", matrix.mesh(), a.mesh());
  network_of(a.mesh()).enter("BlockCyclic", direction, a, to_string(matrix.options()));
  if (a.shape() != matrix.shape()) {
    fail("BlockCyclic: the matrix has shape {}, and the array {}", to_string(matrix.shape()), to_string(a.shape()));
  }
  return ProfilingRegion("BlockCyclic");
}

}  // namespace

AnyBlockCyclic::AnyBlockCyclic(const AnyArray& a, const FactorOptions& options) : sharding_(a.sharding()) {
  const ProfilingRegion region = begin_call("BlockCyclic", {&a}, to_string(options));
  matrix_ = std::make_shared<const CyclicMatrix>(
      CyclicMatrix::create("BlockCyclic", a.mesh(), a.element_type(), a.shape(), StorageOrder::column_major, options));
  if (!matrix_->fits_int()) {
    fail(ErrorCode::unsupported, "BlockCyclic: shape {} on {} ranks is more than ScaLAPACK counts in an int",
         to_string(a.shape()), a.mesh().size());
  }
  assign(a);
}

const CyclicMatrix& AnyBlockCyclic::matrix() const {
  if (!matrix_) fail(ErrorCode::invalid_state, "the BlockCyclic was moved from, and holds nothing");
  return *matrix_;
}

void AnyBlockCyclic::assign(const AnyArray& a) const {
  const ProfilingRegion region = begin_copy(matrix(), a, "from");
  matrix().from(Patch(a)).run();
}

void AnyBlockCyclic::copy_into(const AnyArray& a) const {
  const ProfilingRegion region = begin_copy(matrix(), a, "to");
  Patch(a).from(matrix()).run();
}

AnyArray AnyBlockCyclic::to_array(const std::optional<Sharding>& sharding) const {
  expect_reachable("BlockCyclic", matrix().mesh(), sharding);
  AnyArray a = allocate("BlockCyclic", matrix().type(), shape(), sharding.value_or(sharding_), {}, Zeroed::nothing);
  copy_into(a);
  return a;
}

Dims AnyBlockCyclic::shape() const { return matrix().shape(); }
Index AnyBlockCyclic::block() const { return matrix().block_size(); }
std::array<int, 2> AnyBlockCyclic::grid_shape() const { return {matrix().grid().size(0), matrix().grid().size(1)}; }
const Strided& AnyBlockCyclic::cells() const { return matrix().cells(); }
const Owner& AnyBlockCyclic::owner() const { return matrix().memory().owner(); }

std::array<int, 9> AnyBlockCyclic::descriptor(int context) const {
  constexpr int dense_matrix = 1;
  const auto side = static_cast<int>(block());
  const int leading_dimension = std::max(static_cast<int>(cells().extents[0]), 1);
  return {dense_matrix,     context, static_cast<int>(shape()[0]), static_cast<int>(shape()[1]), side, side, 0, 0,
          leading_dimension};
}

std::string AnyBlockCyclic::text() const {
  return fmt::format("{} {} in blocks of {} on a grid of {} x {}", to_string(matrix().type()), to_string(shape()),
                     block(), grid_shape()[0], grid_shape()[1]);
}

}  // namespace kshard::detail
