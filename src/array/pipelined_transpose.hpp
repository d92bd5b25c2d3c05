#pragma once

#include "comm/transfer.hpp"

#include <array>

namespace kshard::detail {

/// The tuning of a mesh, with sizes of chunks that are the same on every rank, however many threads each has.
/// Collective.
Tuning tuning_for_chunks(const Mesh& mesh, Index chunk_bytes = automatic);

/// For a shard of `computed`, which goes to `target`. Where messages stay large enough, one that moves has several
/// chunks, so that one travels beside the next.
Index elements_in_chunk(const Tuning& tuning, const Layout& computed, const Layout& target, Index element_bytes,
                        bool moves);

/// Sends the chunks of a shard to their places in another layout, each while the next is computed. Making one does not
/// communicate.
class PipelinedTranspose {
 public:
  /// By `Space`. Where one is null, the transfers borrow their buffers.
  using MessageBuffers = std::array<std::byte*, 3>;

  /// `computes` says that kernels run between the chunks.
  PipelinedTranspose(Mesh mesh, const Tuning& tuning, const ElementType& type, Index target_bytes, bool computes);

  /// Every rank adds as many.
  void add_chunk(const CommSchedule& schedule);

  Index message_bytes(Space space) const { return std::min(max_in_flight_, count()) * per_chunk(space); }

  /// How many chunks need a buffer at once: the one that is being computed, and those that are being sent.
  Index slots() const { return std::min(max_in_flight_ + 1, count()); }

  /// Collective. `compute(chunk, slot)` queues the work of a chunk, and returns where it will lie.
  void run(std::byte* target, const MessageBuffers& messages, FunctionRef<std::byte*(Index, Index)> compute) const;

 private:
  Index count() const { return static_cast<Index>(transfers_.size()); }
  Index per_chunk(Space space) const { return message_bytes_[static_cast<std::size_t>(space)]; }
  const Transfer& transfer(Index chunk) const { return transfers_[static_cast<std::size_t>(chunk)]; }

  Mesh mesh_;
  ElementType type_;
  Route route_;
  bool fits_cache_;
  bool posts_at_once_;  // a GPU goes on with the next chunk by itself, so nothing may be left to pack between kernels
  Index max_in_flight_;
  std::vector<Transfer> transfers_;
  std::array<Index, 3> message_bytes_{};
};

/// As if each buffer were a GPU allocation of its own.
inline constexpr Index buffer_alignment = 256;

inline constexpr Space all_spaces[] = {Space::host, Space::device, Space::pinned};

}  // namespace kshard::detail
