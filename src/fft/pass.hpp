#pragma once

#include "array/pipelined_transpose.hpp"
#include "core/copier.hpp"
#include "layout/chunks.hpp"
#include "vendor/fft/kernel.hpp"

#include <kshard/core/detail/strided.hpp>
#include <kshard/fft/detail/geometry.hpp>

#include <array>
#include <map>
#include <optional>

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

inline Buffer messages_in(Space space) { return static_cast<Buffer>(space); }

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

/// The array before or after a pass.
struct Place {
  Layout layout;
  ElementType type;
  Ghosts ghosts;
  Buffer buffer = Buffer::input;

  Storage storage() const { return {layout, ghosts}; }
  Index bytes(int rank) const;
};

/// What a pass is to do. Without axes it only moves the array.
struct Step {
  Place source;
  Place target;
  std::vector<int> axes;
  Kind kind = Kind::forward;
  bool moves = false;
  bool may_overwrite_source = false;
  std::vector<Sinusoids> sinusoids{};  ///< For each axis, unless all are Fourier axes.
  bool is_orthogonal = false;

  bool can_be_in_place() const { return !moves && !is_real(kind); }
};

/// One sweep over a shard, chunk by chunk: load, transform, and store or send. A chunk that lies in its array as it
/// would in a buffer is neither loaded nor stored. Making one does not communicate.
class Pass {
 public:
  /// The sizes of chunks in `tuning` are the same on every rank.
  Pass(const Mesh& mesh, Step step, const Tuning& tuning, const Search& search);

  bool transforms() const { return !step_.axes.empty(); }
  bool loads() const { return loads_; }

  void reserve(BufferSizes& sizes) const;
  Index table_bytes() const;

  /// Collective if the step moves. On a GPU the `scale` costs nothing in a pass that loads.
  void run(const Addresses& at, double scale) const;

 private:
  /// A chunk at one end of the kernel. The addresses count from those of the array and the buffer.
  struct End {
    Index offset = 0;
    Strided in_array;
    Strided in_buffer;
    std::vector<Block> copies;

    bool is_as_in_buffer() const;

    /// The extents of the array around the real numbers of the chunk, if a kernel along `axes` can take them there.
    std::optional<Dims> embedding(const std::vector<int>& axes) const;
  };

  struct Chunk {
    End source;
    End target;
    const LocalTransform* kernel = nullptr;  ///< Null where this rank has nothing.
  };

  /// Or the source, of a complex transform.
  const End& real_end(const Chunk& chunk) const {
    return step_.kind == Kind::real_inverse ? chunk.target : chunk.source;
  }

  Chunks cut(const Layout& transformed, Index elements);
  const LocalTransform& kernel_for(const Chunk& chunk, bool is_interleaved, const Tuning& tuning, const Search& search);
  void transform(const Chunk& chunk, const Addresses& at, std::byte* result, double scale) const;

  Queue& queue_;
  Step step_;
  int rank_;
  bool fits_cache_;
  bool scales_on_load_;           // a CPU that loads from memory does it faster afterwards, in its cache
  PipelinedTranspose transpose_;  // without chunks, unless the step moves
  std::vector<Chunk> chunks_;
  std::map<Index, std::unique_ptr<LocalTransform>> kernels_;  // by the size of their batch
  BufferSizes per_chunk_;
  Action store_ = Action::copy;
  bool prefetches_ = false;
  bool embeds_ = false;  // whether the real end is taken among its ghosts
  bool loads_ = false;
  bool stores_ = false;  // to a buffer, whence it is copied or sent
};

}  // namespace kshard::detail::fourier
