#include "array/storage.hpp"
#include "comm/mesh_state.hpp"
#include "fft/workspace.hpp"

namespace kshard::detail::fourier {

Workspace Workspace::of(std::string_view call, const Mesh& mesh, const BufferSizes& sizes) {
  const auto on_device = {Buffer::shard, Buffer::other_shard, Buffer::loaded, Buffer::results, Buffer::vendor};
  BufferSizes totals = sizes;  // a space's messages come first in its block
  for (const Buffer buffer : on_device) totals[Buffer::device_messages] += sizes[buffer];
  BufferSizes largest = totals;
  network_of(mesh).all().largest(largest.values.data(), std::size(all_spaces));

  Workspace made;
  for (const Space space : all_spaces) {
    const Buffer first = messages_in(space);
    if (largest[first] == 0) continue;
    const Index bytes = totals[first] > 0 ? totals[first] + buffer_alignment : 0;
    made.blocks.push_back(allocate_everywhere(call, mesh, space, bytes, largest[first], "kshard::fft::workspace"));
    std::byte* const data = made.blocks.back().data();
    made.addresses[first] = data + wrap(-reinterpret_cast<std::intptr_t>(data), buffer_alignment);
  }
  std::byte* next = made.addresses[Buffer::device_messages] + sizes[Buffer::device_messages];
  for (const Buffer buffer : on_device) made.addresses[buffer] = std::exchange(next, next + sizes[buffer]);
  return made;
}

}  // namespace kshard::detail::fourier
