#pragma once

// Helpers for tests that run on several ranks. These use EXPECT and never ASSERT on a value that may differ between
// ranks, since a rank that left early would leave the others in a collective.

#include "core/context.hpp"
#include "support/geometry.hpp"

#include <kshard/kshard.hpp>

namespace kshard::test {

int world_rank();
int world_size();

/// Meshes over all ranks, made once: with the one axis "x", and `Mesh::xy`.
const Mesh& line();
const Mesh& plane();

/// The grid of `plane()`, from a Cartesian communicator with these periods.
Mesh cartesian_plane(bool x_is_periodic, bool y_is_periodic);

/// The transports that this build and MPI allow.
std::vector<Transport> transports();

/// For each transport, meshes of random axes with the usual messages, tiny ones and, for one of them, reversed ranks.
std::vector<std::vector<Mesh>> random_meshes(Dice& dice);

/// Runs `f` with the launch choices of a CPU, where there is no GPU, and with those of a GPU.
void in_both_styles(detail::FunctionRef<void()> f);

/// The same, and a third time with launches so short that small arrays take several.
void in_every_launch(detail::FunctionRef<void()> f);

/// The context and the queue of the default instance.
inline detail::Context& context() { return *detail::Context::on_default_instance(); }
inline detail::Queue& queue() { return context().queue(); }

/// Gives the default context the tuning of a GPU or a CPU for its lifetime, after `change` if there is one.
class ScopedTuning {
 public:
  explicit ScopedTuning(bool as_gpu, const std::function<void(detail::Tuning&)>& change = {});
  ScopedTuning(const ScopedTuning&) = delete;
  ScopedTuning& operator=(const ScopedTuning&) = delete;
  ~ScopedTuning() { context().set_tuning(before_); }

 private:
  detail::Tuning before_ = context().tuning();
};

class ScopedGpu : ScopedTuning {
 public:
  explicit ScopedGpu(const std::function<void(detail::Tuning&)>& change = {}) : ScopedTuning(true, change) {}
};

/// A mesh like `model` with a context of its own, as if it were on another execution instance.
Mesh on_another_instance(const Mesh& model);

/// A communicator of all ranks, in another order.
class Reordered {
 public:
  explicit Reordered(int key);
  Reordered(const Reordered&) = delete;
  Reordered& operator=(const Reordered&) = delete;
  ~Reordered();

  MPI_Comm comm() const { return comm_; }

 private:
  MPI_Comm comm_ = MPI_COMM_NULL;
};

/// Sets an environment variable for its lifetime.
class ScopedVariable {
 public:
  ScopedVariable(std::string name, const std::string& value);
  ScopedVariable(const ScopedVariable&) = delete;
  ScopedVariable& operator=(const ScopedVariable&) = delete;
  ~ScopedVariable();

 private:
  std::string name_;
  std::optional<std::string> before_;
};

/// Stands for the value of a ghost that nothing has written.
inline constexpr Index unwritten = -7;

using CellValue = std::function<Index(const Dims&)>;

/// These two write and check every cell of a shard, ghosts included, by global index. A number holds the value, and an
/// opaque element bytes that depend on it.
void write_cells(const AnyArray& array, const CellValue& value);
testing::AssertionResult has_cells(const AnyArray& array, const CellValue& value);

/// `value` in the owned cells of an array, and `in_ghosts` elsewhere.
CellValue owned(const AnyArray& array, CellValue value, Index in_ghosts = unwritten);

/// The row-major index.
CellValue numbered(const Dims& shape);

/// Whether the owned cells hold their row-major index, and the ghosts zero.
template <class T, int Rank>
testing::AssertionResult is_arange(const Array<T, Rank>& array) {
  return has_cells(array.erased(), owned(array.erased(), numbered(array.shape()), 0));
}

/// An array on a random one of the meshes, with a random spec and ghosts, and every cell `unwritten`.
AnyArray random_array(Dice& dice, const std::vector<Mesh>& meshes, const ElementType& type, const Dims& shape);

/// An array with these elements, in row-major order.
template <class T, int Rank>
Array<T, Rank> from_values(const Shape<Rank>& shape, const Sharding& sharding, const std::vector<T>& values,
                           const Ghosts& ghosts = {}) {
  const auto whole = detail::dense_view<HostView<const T, Rank>>(const_cast<T*>(values.data()), shape, detail::Owner());
  return scatter(whole, 0, sharding, ghosts);
}

/// All elements, in row-major order.
template <class T, int Rank>
std::vector<std::remove_const_t<T>> values_of(const Array<T, Rank>& array) {
  const auto whole = all_gather(array);
  return std::vector<std::remove_const_t<T>>(whole.data(), whole.data() + whole.size());
}

}  // namespace kshard::test

/// For the cases that are about one number of ranks.
#define NEED_RANKS(count) \
  if (kshard::test::world_size() != (count)) GTEST_SKIP()

#define NEED_SEVERAL_RANKS() \
  if (kshard::test::world_size() == 1) GTEST_SKIP()
