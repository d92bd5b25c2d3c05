#include "array/cells.hpp"
#include "array/storage.hpp"
#include "comm/mesh_state.hpp"
#include "core/dispatch.hpp"
#include "core/strided.hpp"
#include "fft/elementwise.hpp"
#include "fft/pass.hpp"

#include <kshard/layout/ghosts.hpp>

namespace kshard::detail::fourier {
namespace {

/// Each has its own record, so this bounds the time and memory of planning.
constexpr Index max_chunks = Index{1} << 20;

Index size_in_bytes(const Strided& cells) { return cells.extents.size() * cells.type.bytes; }

Strided at_address(Strided cells, std::byte* data) {
  cells.data = data;
  return cells;
}

/// The most blocks that a dimension gains or loses. No rank of a transpose has many more peers.
Index peers_of(const Step& step) {
  int peers = 1;
  for (int d = 0; d < step.source.layout.rank(); ++d) {
    const auto [few, many] = std::minmax({step.source.layout.cuts(d).blocks(), step.target.layout.cuts(d).blocks()});
    peers = std::max(peers, many / few);
  }
  return peers;
}

}  // namespace

Index Place::bytes(int rank) const { return bytes_of(storage().cells(rank).shape(), type); }

bool Pass::End::is_as_in_buffer() const {
  if (in_array.extents.size() == 0) return true;
  for (int d = 0; d < in_array.extents.rank(); ++d) {
    if (in_array.extents[d] > 1 && in_array.strides[d] != in_buffer.strides[d]) return false;
  }
  return offset % kernel_alignment == 0;
}

std::optional<Dims> Pass::End::embedding(const std::vector<int>& axes) const {
  const int rank = in_array.extents.rank();
  const int first = rank - static_cast<int>(axes.size());
  for (int d = first; d < rank; ++d) {
    if (axes[static_cast<std::size_t>(d - first)] != d) return std::nullopt;
  }
  // cuFFT takes pairs of reals as complex numbers, and one distance between transforms.
  if (in_array.extents.size() == 0 || offset % (2 * in_array.type.bytes) != 0 || first > 1) return std::nullopt;
  Dims extents;
  for (int d = first; d < rank; ++d) {
    extents.push_back(d == 0 ? in_array.extents[d] : in_array.strides[d - 1] / in_array.strides[d]);
  }
  const Index count = first == 1 ? in_array.extents[0] : 1;
  if (extents[extents.rank() - 1] % 2 != 0 || count * extents.size() > max_kernel_elements) return std::nullopt;
  return extents;
}

Pass::Pass(const Mesh& mesh, Step step, const Tuning& tuning) : step_(std::move(step)), rank_(mesh.rank()) {
  const Place& target = step_.target;
  const Action arrival = copy_action(target.bytes(rank_));
  const auto exchange = [&](const Plan& plan) {
    Route route;
    route.is_part_of_large = arrival == Action::stream;
    auto made = std::make_shared<Exchange>(mesh.state().network, plan, std::vector{target.type}, route);
    made->prepare(posts_at_once_);
    return made;
  };
  if (!transforms()) {
    chunks_.emplace_back().delivery = exchange(plan_reshard(step_.source.storage(), target.storage(), rank_));
    return;
  }
  // A GPU goes on with the next chunk by itself, so nothing may be left to pack between its kernels.
  posts_at_once_ = network_of(mesh).packs_with_kernels();

  // FFTW's strides defeat the prefetcher, so memory that is not in cache is read before it, and written after it.
  if (!unconverted_queue().tuning().gpu_kernels && step_.source.buffer != target.buffer) store_ = arrival;
  warms_ = !unconverted_queue().tuning().gpu_kernels && copy_action(step_.source.bytes(rank_)) == Action::stream;

  const Layout transformed(step_.source.layout.partition(), target.layout.shape());
  const bool tries_whole = tuning.prefers_whole && !step_.moves;
  const Index elements = std::max(tuning.chunk_bytes, peers_of(step_) * tuning.bytes_per_peer) / target.type.bytes;
  Chunks chunks = cut(transformed, tries_whole ? max_kernel_elements : elements);
  if (tries_whole && (loads_ || stores_)) chunks = cut(transformed, elements);

  Index number = 0;
  for (Chunk& chunk : chunks_) {
    const auto copies = [](const Strided& to, const Strided& from) {
      return make_blocks(to.extents, {0, from.strides}, {0, to.strides}, to.type.bytes);
    };
    chunk.kernel = kernel_for(chunk, chunks.is_interleaved(), tuning.search);
    if (loads_) chunk.source.copies = copies(chunk.source.in_buffer, chunk.source.in_array);
    if (step_.moves) {
      chunk.delivery = exchange(chunks.plan_delivery(number++, target.storage(), rank_));
    } else if (stores_) {
      chunk.target.copies = copies(chunk.target.in_array, chunk.target.in_buffer);
    }
  }
}

Chunks Pass::cut(const Layout& transformed, Index elements) {
  Chunks chunks(transformed, step_.axes, elements, !is_real(step_.kind));
  const auto end_of = [&](Index number, const Place& place, const Dims& shard) {
    const Region region = chunks.region(number, shard);
    const Ghosts ghosts = place.ghosts.for_shard(place.layout, rank_);
    const Dims strides = row_major_strides(with_ghosts(shard, ghosts));
    End end{0, {nullptr, Space::device, place.type, region.shape(), strides}, {}, {}};
    for (int d = 0; d < shard.rank(); ++d) end.offset += (region.lo[d] + ghosts.low(d)) * strides[d] * place.type.bytes;
    end.in_buffer = end.in_array;
    end.in_buffer.strides = chunks.buffer_strides(region.shape());
    return end;
  };
  const Dims before = step_.source.layout.box(rank_).shape();
  const Dims after = transformed.box(rank_).shape();
  if (chunks.count() > max_chunks) {
    fail("a shard of {} would go in more than {} chunks; use more ranks, or a larger chunk_bytes",
         to_string(transformed), max_chunks);
  }
  chunks_.clear();
  loads_ = step_.kind == Kind::real_inverse && !step_.may_overwrite_source;
  stores_ = step_.moves || store_ == Action::stream;
  for (Index number = 0; number < chunks.count(); ++number) {
    chunks_.push_back({end_of(number, step_.source, before), end_of(number, step_.target, after), nullptr, nullptr});
  }
  const bool is_from_real = step_.kind == Kind::real_forward;
  const bool is_to_real = step_.kind == Kind::real_inverse && !step_.moves;
  // On a GPU a copy is a whole pass over memory. A CPU's stays in cache.
  embeds_ =
      unconverted_queue().tuning().gpu_kernels && (is_from_real || is_to_real) &&
      std::any_of(chunks_.begin(), chunks_.end(), [&](const Chunk& c) { return !real_end(c).is_as_in_buffer(); }) &&
      std::all_of(chunks_.begin(), chunks_.end(),
                  [&](const Chunk& c) { return real_end(c).embedding(step_.axes).has_value(); });
  for (const Chunk& chunk : chunks_) {
    loads_ = loads_ || !(chunk.source.is_as_in_buffer() || (embeds_ && is_from_real));
    stores_ = stores_ || !(chunk.target.is_as_in_buffer() || (embeds_ && is_to_real));
  }
  return chunks;
}

const Kernel* Pass::kernel_for(const Chunk& chunk, bool is_interleaved, const Search& search) {
  const Dims& extents = real_end(chunk).in_array.extents;
  if (extents.size() == 0) return nullptr;
  Batch batch;
  batch.kind = step_.kind;
  batch.is_single = real_part(step_.source.type).scalar == Scalar::f32;
  for (const int d : step_.axes) batch.lengths.push_back(extents[d]);
  batch.count = extents.size() / batch.lengths.size();
  batch.is_interleaved = is_interleaved;
  if (embeds_) batch.embedding = *real_end(chunk).embedding(step_.axes);
  batch.is_in_place = !is_real(step_.kind) && (loads_ ? stores_ : step_.source.buffer == step_.target.buffer);
  for (const Kernel& kernel : kernels_) {
    if (kernel.batch().count == batch.count) return &kernel;
  }
  return &kernels_.emplace_back(batch, search);
}

void Pass::add_needs(Needs& needs) const {
  needs.add(step_.target.buffer, step_.target.bytes(rank_));
  for (const Chunk& chunk : chunks_) {
    if (chunk.delivery) {
      needs.add(Buffer::sent, chunk.delivery->workspace_bytes(Payload::Role::send, posts_at_once_));
      needs.add(Buffer::received, chunk.delivery->workspace_bytes(Payload::Role::receive, posts_at_once_));
    }
    if (chunk.kernel == nullptr) continue;
    needs.add(Buffer::vendor, chunk.kernel->workspace_bytes());
    if (loads_ && !chunk.kernel->batch().is_in_place) needs.add(Buffer::loaded, size_in_bytes(chunk.source.in_buffer));
    if (stores_) needs.add(Buffer::result, size_in_bytes(chunk.target.in_buffer));
    if (step_.moves && chunks_.size() > 1) needs.add(Buffer::other_result, size_in_bytes(chunk.target.in_buffer));
  }
}

void Pass::transform(const Chunk& chunk, const Addresses& at, std::byte* result, double scale) const {
  std::byte* source = at[step_.source.buffer] + chunk.source.offset;
  std::byte* const place = step_.moves ? nullptr : at[step_.target.buffer] + chunk.target.offset;
  std::byte* const target = stores_ ? result : place;
  const bool scales_on_load =
      scale != 1 && loads_ && unconverted_queue().tuning().gpu_kernels;  // a CPU does it faster in its cache
  if (loads_) {
    std::byte* const buffer = chunk.kernel->batch().is_in_place ? result : at[Buffer::loaded];
    if (scales_on_load) {
      copy_scaled(at_address(chunk.source.in_buffer, buffer), at_address(chunk.source.in_array, source), scale);
    } else {
      copy_on_device(unconverted_queue(), chunk.source.copies, {source, buffer});
    }
    source = buffer;
  } else if (warms_) {
    warm(source, size_in_bytes(chunk.source.in_array));
  }
  if (step_.kind == Kind::real_inverse) make_hermitian(source, chunk.kernel->batch());
  chunk.kernel->run(target, source, at[Buffer::vendor]);
  if (scale != 1 && !scales_on_load) {
    const Strided cells = at_address(stores_ ? chunk.target.in_buffer : chunk.target.in_array, target);
    copy_scaled(cells, cells, scale);
  }
  copy_on_device(unconverted_queue(), chunk.target.copies, {result, place, store_});
}

void Pass::start_delivery(Exchange& delivery, const Addresses& at, std::byte* source) const {
  const auto lend = [](std::byte* data) { return Memory(data, 0, Owner()); };
  delivery.bind(0, lend(source), lend(at[step_.target.buffer]));
  delivery.lend_buffers(at[Buffer::sent], at[Buffer::received]);
  delivery.start(posts_at_once_);
  while (delivery.reads_source() && advance_all()) {
  }
}

void Pass::run(const Addresses& at, double scale) const {
  std::byte* result = at[Buffer::result];
  std::byte* other = at[Buffer::other_result];
  Exchange* under_way = nullptr;
  for (const Chunk& chunk : chunks_) {
    // One buffer stays in cache better than two, and is enough when the last chunk has left it.
    if (under_way != nullptr && under_way->reads_source()) std::swap(result, other);
    if (chunk.kernel != nullptr) transform(chunk, at, result, scale);
    if (!chunk.delivery) continue;
    if (under_way != nullptr) under_way->finish();
    under_way = chunk.delivery.get();
    start_delivery(*under_way, at, transforms() ? result : at[step_.source.buffer]);
  }
  if (under_way != nullptr) under_way->finish();
}

}  // namespace kshard::detail::fourier
