#pragma once

#include <kshard/comm/mesh.hpp>

#include <array>

namespace kshard::detail::fourier {

/// The memory that a transform touches. The first three are in the order of `Space`, and the last two are the caller's.
enum class Buffer {
  host_messages,
  device_messages,
  pinned_messages,
  shard,  ///< These two hold the array between passes.
  other_shard,
  loaded,   ///< A chunk on its way to a kernel.
  results,  ///< Transformed chunks, side by side: one that is being made, and those that are being sent.
  vendor,
  input,
  output
};

inline constexpr Space all_spaces[] = {Space::host, Space::device, Space::pinned};

inline Buffer messages_in(Space space) { return static_cast<Buffer>(space); }

/// As if each buffer came from cudaMalloc.
inline constexpr Index buffer_alignment = 256;

template <class T>
struct PerBuffer {
  T& operator[](Buffer buffer) { return values[static_cast<std::size_t>(buffer)]; }
  const T& operator[](Buffer buffer) const { return values[static_cast<std::size_t>(buffer)]; }

  std::array<T, static_cast<std::size_t>(Buffer::output) + 1> values{};
};

using Addresses = PerBuffer<std::byte*>;

struct BufferSizes : PerBuffer<Index> {
  void grow(Buffer buffer, Index bytes) {
    (*this)[buffer] = std::max((*this)[buffer], round_up(bytes, buffer_alignment));
  }
};

struct Workspace {
  /// Collective. Throws on every rank if one has no room.
  static Workspace of(std::string_view call, const Mesh& mesh, const BufferSizes& sizes);

  std::vector<Memory> blocks;
  Addresses addresses;
};

}  // namespace kshard::detail::fourier
