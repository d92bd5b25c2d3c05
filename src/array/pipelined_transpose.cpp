#include "array/pipelined_transpose.hpp"
#include "comm/mesh_state.hpp"
#include "core/strided.hpp"

namespace kshard::detail {

Tuning tuning_for_chunks(const Mesh& mesh, Index chunk_bytes) {
  Tuning tuning = queue_of(mesh).tuning();
  if (chunk_bytes != automatic) {
    tuning.chunk_bytes = chunk_bytes;
    tuning.chunk_message_bytes = 0;
    tuning.min_chunks = 1;
  } else if (tuning.chunks_fit_cache) {
    tuning.host_threads = static_cast<int>(network_of(mesh).all().largest(tuning.host_threads));
    tuning.chunk_bytes *= tuning.host_threads;
    // Between nodes each chunk waits for a round trip, so fewer are worth leaving the nearest cache for.
    constexpr Index min_bytes_between_nodes = Index{1} << 20;
    if (!network_of(mesh).is_on_one_node()) tuning.chunk_bytes = std::max(tuning.chunk_bytes, min_bytes_between_nodes);
  }
  // Threads and networks have a cost for each chunk, which smaller ones would pay too often.
  if (chunk_bytes != automatic || tuning.host_threads > 1 || !network_of(mesh).is_on_one_node()) {
    tuning.cached_shard_bytes = 0;
  }
  return tuning;
}

Index elements_in_chunk(const Tuning& tuning, const Layout& computed, const Layout& target, Index element_bytes,
                        bool moves) {
  int peers = 1;  // the most blocks that a dimension gains or loses: no rank of a transpose has many more
  for (int d = 0; d < computed.rank(); ++d) {
    const auto [few, many] = std::minmax({computed.cuts(d).blocks(), target.cuts(d).blocks()});
    peers = std::max(peers, many / few);
  }
  const Index share = ceil_div(computed.largest_shard().size(), moves ? tuning.min_chunks : 1);
  return std::max(std::min(tuning.chunk_bytes / element_bytes, share),
                  peers * tuning.chunk_message_bytes / element_bytes);
}

PipelinedTranspose::PipelinedTranspose(Mesh mesh, const Tuning& tuning, const ElementType& type, Index target_bytes,
                                       bool computes)
    : mesh_(std::move(mesh)),
      type_(type),
      fits_cache_(tuning.chunks_fit_cache),
      posts_at_once_(computes && network_of(mesh_).packs_with_kernels()),
      max_in_flight_(posts_at_once_ ? tuning.chunks_in_flight : 1) {
  route_.is_part_of_large = copy_action(target_bytes) == Action::stream;
}

void PipelinedTranspose::add_chunk(const CommSchedule& schedule) {
  transfers_.push_back({mesh_, schedule, {type_}, route_});
  for (const Space space : all_spaces) {
    Index& bytes = message_bytes_[static_cast<std::size_t>(space)];
    bytes = std::max(bytes, round_up(transfers_.back().workspace_bytes(space, posts_at_once_), buffer_alignment));
  }
}

void PipelinedTranspose::run(std::byte* target, const MessageBuffers& messages,
                             FunctionRef<std::byte*(Index, Index)> compute) const {
  Index slot = 0;
  for (Index chunk = 0; chunk < count(); ++chunk) {
    // One buffer stays in cache better than several, and is enough when the last chunk has left it.
    if (chunk > 0 && transfer(chunk - 1).reads_source()) slot = (slot + 1) % slots();
    std::byte* const source = compute(chunk, slot);
    // The device has its next work, so the host can wait for the transfer whose buffers this one takes over.
    if (chunk >= max_in_flight_) transfer(chunk - max_in_flight_).finish();
    transfer(chunk).bind(0, Memory(source, 0, Owner()), Memory(target, 0, Owner()));
    for (const Space space : all_spaces) {
      std::byte* const buffer = messages[static_cast<std::size_t>(space)];
      if (buffer != nullptr) transfer(chunk).lend(space, buffer + chunk % max_in_flight_ * per_chunk(space));
    }
    transfer(chunk).start({posts_at_once_});
    while (fits_cache_ && transfer(chunk).reads_source() && advance_all()) {
    }
  }
  for (Index left = std::min(count(), max_in_flight_); left > 0; --left) transfer(count() - left).finish();
}

}  // namespace kshard::detail
