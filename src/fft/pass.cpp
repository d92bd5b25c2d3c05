#include "array/cells.hpp"
#include "array/storage.hpp"
#include "comm/mesh_state.hpp"
#include "core/dispatch.hpp"
#include "core/strided.hpp"
#include "fft/pass.hpp"
#include "fft/trigonometric_kernel.hpp"

namespace kshard::detail::fourier {
namespace {

/// Each has its own record, so this bounds the time and memory of planning.
constexpr Index max_chunks = Index{1} << 20;

bool stays_in_cache(const Tuning& tuning, const Place& place) {
  return place.layout.largest_shard().size() * place.type.bytes <= tuning.cached_shard_bytes;
}

Index size_in_bytes(const Strided& cells) { return cells.extents.size() * cells.type.bytes; }

Strided at_address(Strided cells, std::byte* data) {
  cells.data = data;
  return cells;
}

/// Reads memory into the caches of the host's threads.
void prefetch(Queue& queue, const std::byte* data, Index bytes) {
  static const std::string label = "kshard::fft::prefetch";
  on_threads(queue, label, bytes / cache_line, [&](int /*thread*/, Index begin, Index end) {
    // Real loads, since a processor drops prefetches that come so fast.
    const volatile std::byte* const lines = data;
    for (Index line = begin; line < end; ++line) [[maybe_unused]] const std::byte first = lines[line * cache_line];
  });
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

Pass::Pass(const Mesh& mesh, Step step, const Tuning& tuning, const Search& search)
    : queue_(queue_of(mesh)),
      step_(std::move(step)),
      rank_(mesh.rank()),
      fits_cache_(tuning.chunks_fit_cache),
      scales_on_load_(!fits_cache_ || stays_in_cache(tuning, step_.target)),
      transpose_(mesh, tuning, step_.target.type, step_.target.bytes(rank_), transforms()) {
  const Place& target = step_.target;
  if (!transforms()) {
    transpose_.add_chunk(plan_reshard(step_.source.storage(), target.storage(), rank_));
    return;
  }
  // FFTW's strides defeat the prefetcher, so memory that is not in cache is read before it, and written after it.
  if (fits_cache_ && step_.source.buffer != target.buffer) store_ = copy_action(target.bytes(rank_));
  prefetches_ = fits_cache_ && copy_action(step_.source.bytes(rank_)) == Action::stream;

  // Without a cache, chunks serve only to bound the buffers and to overlap the messages.
  const Layout transformed(step_.source.layout.partition(), target.layout.shape());
  const bool tries_whole = !fits_cache_ && !step_.moves;
  Tuning sizes = tuning;
  if (stays_in_cache(tuning, target)) sizes.chunk_bytes /= 8;  // for the innermost cache
  const Index elements = elements_in_chunk(sizes, transformed, target.layout, target.type.bytes, step_.moves);
  Chunks chunks = cut(transformed, tries_whole ? max_kernel_elements : elements);
  if (tries_whole && (loads_ || stores_)) chunks = cut(transformed, elements);

  Index number = 0;
  for (Chunk& chunk : chunks_) {
    const auto copies = [](const Strided& to, const Strided& from) {
      return make_blocks(to.extents, {0, from.strides}, {0, to.strides}, to.type.bytes);
    };
    if (loads_) chunk.source.copies = copies(chunk.source.in_buffer, chunk.source.in_array);
    if (step_.moves) {
      transpose_.add_chunk(chunks.plan_transfer_of(number++, target.storage(), rank_));
    } else if (stores_) {
      chunk.target.copies = copies(chunk.target.in_array, chunk.target.in_buffer);
    }
    if (chunk.source.in_array.extents.size() > 0)
      chunk.kernel = &kernel_for(chunk, chunks.is_interleaved(), tuning, search);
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
    fail(ErrorCode::unsupported,
         "a shard of {} would go in more than {} chunks; use more ranks, or a larger chunk_bytes",
         to_string(transformed), max_chunks);
  }
  chunks_.clear();
  loads_ = step_.kind == Kind::real_inverse && !step_.may_overwrite_source;
  stores_ = step_.moves || store_ == Action::stream;
  for (Index number = 0; number < chunks.count(); ++number) {
    chunks_.push_back({end_of(number, step_.source, before), end_of(number, step_.target, after)});
  }
  const bool is_from_real = step_.kind == Kind::real_forward;
  const bool is_to_real = step_.kind == Kind::real_inverse && !step_.moves;
  // On a GPU a copy is a whole pass over memory. A CPU's stays in cache.
  embeds_ =
      !fits_cache_ && (is_from_real || is_to_real) &&
      std::any_of(chunks_.begin(), chunks_.end(), [&](const Chunk& c) { return !real_end(c).is_as_in_buffer(); }) &&
      std::all_of(chunks_.begin(), chunks_.end(),
                  [&](const Chunk& c) { return real_end(c).embedding(step_.axes).has_value(); });
  for (const Chunk& chunk : chunks_) {
    loads_ = loads_ || !(chunk.source.is_as_in_buffer() || (embeds_ && is_from_real));
    stores_ = stores_ || !(chunk.target.is_as_in_buffer() || (embeds_ && is_to_real));
  }
  return chunks;
}

const LocalTransform& Pass::kernel_for(const Chunk& chunk, bool is_interleaved, const Tuning& tuning,
                                       const Search& search) {
  const Dims& extents = real_end(chunk).in_array.extents;
  Batch batch;
  batch.kind = step_.kind;
  batch.is_single = real_part(step_.source.type).scalar == Scalar::f32;
  for (const int d : step_.axes) batch.lengths.push_back(extents[d]);
  batch.count = extents.size() / batch.lengths.size();
  batch.is_interleaved = is_interleaved;
  if (embeds_) batch.embedding = *real_end(chunk).embedding(step_.axes);
  batch.is_in_place = !is_real(step_.kind) && (loads_ ? stores_ : step_.source.buffer == step_.target.buffer);
  std::unique_ptr<LocalTransform>& kernel = kernels_[batch.count];
  if (!kernel && step_.sinusoids.empty()) {
    kernel = std::make_unique<Kernel>(queue_, batch, search);
  } else if (!kernel) {
    kernel =
        trigonometric_kernel(queue_, tuning, batch, step_.source.type, step_.sinusoids, step_.is_orthogonal, search);
  }
  per_chunk_.grow(Buffer::vendor, kernel->workspace_bytes());
  if (loads_ && !batch.is_in_place) per_chunk_.grow(Buffer::loaded, size_in_bytes(chunk.source.in_buffer));
  if (stores_) per_chunk_.grow(Buffer::results, size_in_bytes(chunk.target.in_buffer));
  return *kernel;
}

void Pass::reserve(BufferSizes& sizes) const {
  sizes.grow(step_.target.buffer, step_.target.bytes(rank_));
  for (const Buffer buffer : {Buffer::loaded, Buffer::vendor}) sizes.grow(buffer, per_chunk_[buffer]);
  for (const Space space : all_spaces) sizes.grow(messages_in(space), transpose_.message_bytes(space));
  sizes.grow(Buffer::results, (step_.moves ? transpose_.slots() : 1) * per_chunk_[Buffer::results]);
}

Index Pass::table_bytes() const {
  Index bytes = 0;
  for (const auto& entry : kernels_) bytes += entry.second->table_bytes();
  return bytes;
}

void Pass::transform(const Chunk& chunk, const Addresses& at, std::byte* result, double scale) const {
  if (chunk.kernel == nullptr) return;
  std::byte* source = at[step_.source.buffer] + chunk.source.offset;
  std::byte* const place = step_.moves ? nullptr : at[step_.target.buffer] + chunk.target.offset;
  std::byte* const target = stores_ ? result : place;
  const bool scales_on_load = scale != 1 && loads_ && scales_on_load_;
  if (loads_) {
    std::byte* const buffer = chunk.kernel->batch().is_in_place ? result : at[Buffer::loaded];
    if (scales_on_load) {
      copy_scaled(queue_, at_address(chunk.source.in_buffer, buffer), at_address(chunk.source.in_array, source), scale);
    } else {
      copy_on_device(queue_, chunk.source.copies, {source, buffer});
    }
    source = buffer;
  } else if (prefetches_) {
    prefetch(queue_, source, size_in_bytes(chunk.source.in_array));
  }
  if (step_.kind == Kind::real_inverse) make_hermitian(queue_, source, chunk.kernel->batch());
  chunk.kernel->run(target, source, at[Buffer::vendor]);
  if (scale != 1 && !scales_on_load) {
    const Strided cells = at_address(stores_ ? chunk.target.in_buffer : chunk.target.in_array, target);
    copy_scaled(queue_, cells, cells, scale);
  }
  copy_on_device(queue_, chunk.target.copies, {result, place, store_});
}

void Pass::run(const Addresses& at, double scale) const {
  if (!step_.moves) {
    for (const Chunk& chunk : chunks_) transform(chunk, at, at[Buffer::results], scale);
    return;
  }
  const PipelinedTranspose::MessageBuffers messages{at[Buffer::host_messages], at[Buffer::device_messages],
                                                    at[Buffer::pinned_messages]};
  transpose_.run(at[step_.target.buffer], messages, [&](Index number, Index slot) {
    if (!transforms()) return at[step_.source.buffer];
    std::byte* const result = at[Buffer::results] + slot * per_chunk_[Buffer::results];
    transform(chunks_[static_cast<std::size_t>(number)], at, result, scale);
    return result;
  });
}

}  // namespace kshard::detail::fourier
