#pragma once

#include <kshard/comm/transport.hpp>
#include <kshard/core/detail/queue.hpp>
#include <kshard/layout/grid.hpp>

#include <mpi.h>

#include <memory>
#include <string>
#include <string_view>
#include <vector>

namespace kshard {
namespace detail {
struct MeshState;
}  // namespace detail

/// The ranks of a communicator, laid out along named axes. A shallow handle.
///
/// Making one is collective, and duplicates the communicator. Nothing else here communicates.
class Mesh {
 public:
  /// Ranks in row-major order, as in `Mesh(comm, {{"data", 2}, {"model", automatic}})`. Throws if the sizes do not suit
  /// the number of ranks.
  /// @param comm The ranks. It may be freed afterwards.
  /// @param axes Names and sizes, the slowest first. Automatic ones share what the others leave, as evenly as they can.
  /// @param options The transport, the size of messages and the execution instance.
  Mesh(MPI_Comm comm, const std::vector<MeshAxis>& axes, const MeshOptions& options = {});

  /// OpenFerro's grid, with axes "x" and "y". Left to choose both sizes, it takes for `rows` the largest divisor of the
  /// number of ranks that is not above its square root.
  /// @param comm The ranks. It may be freed afterwards.
  /// @param rows The size of "x", or `automatic`.
  /// @param cols That of "y", along which ranks are adjacent.
  /// @param options The transport, the size of messages and the execution instance.
  static Mesh xy(MPI_Comm comm, int rows = automatic, int cols = automatic, const MeshOptions& options = {});

  /// JaxPM's grid: axis "z" has `p1` entries, "y" has `p0`, and block (i, j) is on rank `j * p1 + i`.
  /// @param comm The ranks. It may be freed afterwards.
  /// @param p0,p1 Sizes, or `automatic`.
  /// @param options The transport, the size of messages and the execution instance.
  static Mesh zy(MPI_Comm comm, int p0 = automatic, int p1 = automatic, const MeshOptions& options = {});

  /// Takes the sizes, the periods and the order of ranks from a Cartesian communicator.
  /// @param comm From `MPI_Cart_create`, or it throws. It may be freed afterwards.
  /// @param names One for each of its dimensions.
  /// @param options The transport, the size of messages and the execution instance.
  static Mesh from_cart(MPI_Comm comm, const std::vector<std::string>& names, const MeshOptions& options = {});

  /// This process's number in the mesh, which is the one that it had in the communicator.
  int rank() const;

  /// The number of ranks.
  int size() const;

  /// The number of ranks along an axis.
  /// @param axis Its name. Throws if the mesh has none such.
  int size(std::string_view axis) const;

  /// This rank's place along an axis, from 0.
  /// @param axis Its name. Throws if the mesh has none such.
  int coordinate(std::string_view axis) const;

  /// Whether an axis wraps around. All do, but those that end in walls in the communicator given to `from_cart`.
  /// @param axis Its name. Throws if the mesh has none such.
  bool is_periodic(std::string_view axis) const;

  /// The rank `offset` steps along an axis, wrapping around; beyond a wall, `MPI_PROC_NULL`.
  /// @param axis Its name. Throws if the mesh has none such.
  /// @param offset Of any sign and size.
  int neighbor(std::string_view axis, int offset) const;

  /// A communicator of all ranks, for the user's own messages. It lives as long as the mesh.
  MPI_Comm comm() const;

  /// The same for the ranks that differ from this one only along an axis, in order of their coordinate.
  /// @param axis Its name. Throws if the mesh has none such.
  MPI_Comm comm(std::string_view axis) const;

  /// The names and sizes of the axes, and the place of every rank.
  const Grid& grid() const;

  /// The instance on which kshard queues all work on this mesh's arrays. A kernel that is launched on it needs no fence
  /// before or after a call of kshard's.
  const ExecutionSpace& execution_space() const;

  /// The transport in use. It is `mpi` where shared memory was asked for and could not be had.
  Transport transport() const;

  /// The bytes of array data that this rank has sent to others since the mesh was made.
  Index bytes_sent() const;

  /// The bytes of array data that it has received from them.
  Index bytes_received() const;

  /// For the library's own use.
  detail::MeshState& state() const { return *state_; }

  /// Whether both have the same axes, the same processes in the same order, and the same execution instance.
  /// @param a,b The two to compare.
  friend bool operator==(const Mesh& a, const Mesh& b);

  /// Whether the axes, the processes, their order or the execution instances differ.
  /// @param a,b The two to compare.
  friend bool operator!=(const Mesh& a, const Mesh& b) { return !(a == b); }

 private:
  explicit Mesh(std::shared_ptr<detail::MeshState> state) : state_(std::move(state)) {}

  std::shared_ptr<detail::MeshState> state_;
};

/// As in "x=2,y=3".
/// @param mesh What to describe.
std::string to_string(const Mesh& mesh);

namespace detail {

Queue& queue_of(const Mesh& mesh);

}  // namespace detail
}  // namespace kshard
