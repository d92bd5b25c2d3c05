#include "comm/vector_sum.hpp"
#include "core/dispatch.hpp"
#include "core/protection.hpp"
#include "core/strided.hpp"

namespace kshard::detail {
namespace {

MPI_Datatype mpi_type(Scalar scalar) {
  // clang-format off
  switch (scalar) {
    case Scalar::i64: return MPI_INT64_T;
    case Scalar::u64: return MPI_UINT64_T;
    case Scalar::f32: return MPI_FLOAT;
    case Scalar::f64: return MPI_DOUBLE;
    case Scalar::c64: return MPI_C_FLOAT_COMPLEX;
    case Scalar::c128: return MPI_C_DOUBLE_COMPLEX;
    default: fail("sums between ranks are of 64-bit integers, reals or complex numbers");
  }
  // clang-format on
}

Strided elements(const Strided& values, Index begin, Index count) {
  return dense(values.data + begin * values.type.bytes, values.space, values.type, {count});
}

Index max_in_message(const Network& network, const Strided& values) {
  return network.settings().message_bytes / values.type.bytes;
}

}  // namespace

void all_reduce_sum(Network& network, const AxisList& axes, const Strided& values) {
  if (network.grid().block_count(axes) == 1) return;
  const Communicator& communicator = network.along(axes);
  network.log().record_traffic();
  const Index count = values.extents.size();
  const Index step = max_in_message(network, values);
  const bool is_staged = values.space == Space::device && network.packs_with_kernels();
  const Memory buffer =
      unconverted_queue().borrow(Space::pinned, is_staged ? std::min(count, step) * values.type.bytes : 0);
  std::optional<DeviceAccess> access;
  if (!is_staged) access.emplace();
  for (Index begin = 0; begin < count; begin += step) {
    const Strided part = elements(values, begin, std::min(step, count - begin));
    const Strided on_host = is_staged ? dense(buffer.data(), Space::host, part.type, part.extents) : part;
    if (is_staged) copy(unconverted_queue(), on_host, part);
    call_and_wait(MPI_Iallreduce, MPI_IN_PLACE, on_host.data, static_cast<int>(part.extents[0]),
                  mpi_type(part.type.scalar), MPI_SUM, communicator.comm());
    if (is_staged) copy(unconverted_queue(), part, on_host);
  }
  network.bytes_sent += count * values.type.bytes;
  network.bytes_received += count * values.type.bytes;
}

void reduce_scatter_sum(Network& network, const AxisList& axes, const Strided& values,
                        const std::vector<Index>& bounds) {
  if (network.grid().block_count(axes) == 1) return;
  const Communicator& communicator = network.along(axes);
  network.log().record_traffic();
  const auto me = static_cast<std::size_t>(communicator.rank());
  const Index count = bounds.back();
  const Index step = max_in_message(network, values);
  const Memory buffer = unconverted_queue().borrow(Space::pinned, std::min(count, step) * values.type.bytes);
  std::vector<int> counts(bounds.size() - 1);
  for (Index begin = 0; begin < count; begin += step) {
    const Index end = std::min(begin + step, count);
    for (std::size_t m = 0; m < counts.size(); ++m) {
      counts[m] = static_cast<int>(std::clamp(bounds[m + 1], begin, end) - std::clamp(bounds[m], begin, end));
    }
    copy(unconverted_queue(), dense(buffer.data(), Space::host, values.type, {end - begin}),
         elements(values, begin, end - begin));
    call_and_wait(MPI_Ireduce_scatter, MPI_IN_PLACE, buffer.data(), counts.data(), mpi_type(values.type.scalar),
                  MPI_SUM, communicator.comm());
    copy(unconverted_queue(), elements(values, std::clamp(bounds[me], begin, end), counts[me]),
         dense(buffer.data(), Space::host, values.type, {counts[me]}));
  }
  const Index mine = bounds[me + 1] - bounds[me];
  network.bytes_sent += (count - mine) * values.type.bytes;
  network.bytes_received += mine * values.type.bytes;
}

}  // namespace kshard::detail
