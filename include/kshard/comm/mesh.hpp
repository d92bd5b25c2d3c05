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
}

/// The ranks of a communicator, laid out along named axes. A shallow handle.
///
/// Making one is collective, and duplicates the communicator. Nothing else here communicates.
class Mesh {
 public:
  /// Ranks in row-major order, as in `Mesh(comm, {{"data", 2}, {"model", automatic}})`.
  Mesh(MPI_Comm comm, const std::vector<MeshAxis>& axes, const MeshOptions& options = {});

  /// OpenFerro's grid, with axes "x" and "y". Left to choose both sizes, it takes for `rows` the largest divisor of the
  /// number of ranks that is not above its square root.
  static Mesh xy(MPI_Comm comm, int rows = automatic, int cols = automatic, const MeshOptions& options = {});

  /// JaxPM's grid: axis "z" has `p1` entries, "y" has `p0`, and block (i, j) is on rank `j * p1 + i`.
  static Mesh zy(MPI_Comm comm, int p0 = automatic, int p1 = automatic, const MeshOptions& options = {});

  /// Takes the sizes, the periods and the order of ranks from a Cartesian communicator.
  static Mesh from_cart(MPI_Comm comm, const std::vector<std::string>& names, const MeshOptions& options = {});

  int rank() const;
  int size() const;
  int size(std::string_view axis) const;
  int coordinate(std::string_view axis) const;

  /// Whether an axis wraps around. All do, but those that end in walls in the communicator given to `from_cart`.
  bool is_periodic(std::string_view axis) const;

  /// The rank `offset` steps along an axis, wrapping around; beyond a wall, `MPI_PROC_NULL`.
  int neighbor(std::string_view axis, int offset) const;

  /// Communicators for the user's own messages: of all ranks, and of those that differ from this one only along an
  /// axis, in order of their coordinate. They live as long as the mesh.
  MPI_Comm comm() const;
  MPI_Comm comm(std::string_view axis) const;

  const Grid& grid() const;

  /// The instance on which kshard queues all work on this mesh's arrays. A kernel that is launched on it needs no fence
  /// before or after a call of kshard's.
  const ExecutionSpace& execution_space() const;

  /// The transport in use. It is `mpi` where shared memory was asked for and could not be had.
  Transport transport() const;

  /// The bytes of array data that this rank has sent to others, and received from them.
  Index bytes_sent() const;
  Index bytes_received() const;

  /// For the library's own use.
  detail::MeshState& state() const { return *state_; }

  /// Whether both have the same axes, the same processes in the same order, and the same execution instance.
  friend bool operator==(const Mesh& a, const Mesh& b);
  friend bool operator!=(const Mesh& a, const Mesh& b) { return !(a == b); }

 private:
  explicit Mesh(std::shared_ptr<detail::MeshState> state) : state_(std::move(state)) {}

  std::shared_ptr<detail::MeshState> state_;
};

/// As in "x=2,y=3".
std::string to_string(const Mesh& mesh);

namespace detail {

Queue& queue_of(const Mesh& mesh);

}  // namespace detail
}  // namespace kshard
