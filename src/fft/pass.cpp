#include "array/cells.hpp"
#include "array/storage.hpp"
#include "comm/mesh_state.hpp"
#include "core/dispatch.hpp"
#include "core/strided.hpp"
#include "fft/pass.hpp"

namespace kshard::detail::fourier {
namespace {

/// Each has its own record, so this bounds the time and memory of planning.
constexpr Index max_chunks = Index{1} << 20;

Index size_in_bytes(const Strided& cells) { return cells.extents.size() * cells.type.bytes; }

Strided at_address(Strided cells, std::byte* data) {
  cells.data = data;
  return cells;
}

/// Reads memory into the caches of the host's threads.
void prefetch(Queue& queue, const std::byte* data, Index bytes) {
  static const std::string label = "kshard::fft::prefetch";
  constexpr Index cache_line = 64;
  on_threads(queue, label, bytes / cache_line, [&](int /*thread*/, Index begin, Index end) {
    // Real loads, since a processor drops prefetches that come so fast.
    const volatile std::byte* const lines = data;
    for (Index line = begin; line < end; ++line) [[maybe_unused]] const std::byte first = lines[line * cache_line];
  });
}

/// Where messages stay large enough, a shard that is sent has several chunks, so that one travels beside the next.
Index elements_in_chunk(const Step& step, const Layout& transformed, const Tuning& tuning) {
  int peers = 1;  // the most blocks that a dimension gains or loses: no rank of a transpose has many more
  for (int d = 0; d < transformed.rank(); ++d) {
    const auto [few, many] = std::minmax({transformed.cuts(d).blocks(), step.target.layout.cuts(d).blocks()});
    peers = std::max(peers, many / few);
  }
  const Index share = ceil_div(transformed.largest_shard().size(), step.moves ? tuning.fft_min_chunks : 1);
  const Index bytes = step.target.type.bytes;
  return std::max(std::min(tuning.fft_chunk_bytes / bytes, share), peers * tuning.fft_message_bytes / bytes);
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
      fits_cache_(tuning.fft_fits_cache),
      posts_at_once_(transforms() && network_of(mesh).packs_with_kernels()),
      max_in_flight_(posts_at_once_ ? tuning.fft_transfers : 1) {
  const Place& target = step_.target;
  const Action arrival = copy_action(target.bytes(rank_));
  const auto transfer_of = [&](const CommSchedule& schedule) {
    Route route;
    route.is_part_of_large = arrival == Action::stream;
    Transfer transfer(mesh, schedule, {target.type}, route);
    transfer.prepare(posts_at_once_);
    for (const Space s : all_spaces) per_chunk_.grow(messages_in(s), transfer.workspace_bytes(s, posts_at_once_));
    return transfer;
  };
  if (!transforms()) {
    chunks_.emplace_back().transfer = transfer_of(plan_reshard(step_.source.storage(), target.storage(), rank_));
    return;
  }
  // FFTW's strides defeat the prefetcher, so memory that is not in cache is read before it, and written after it.
  if (fits_cache_ && step_.source.buffer != target.buffer) store_ = arrival;
  prefetches_ = fits_cache_ && copy_action(step_.source.bytes(rank_)) == Action::stream;

  // Without a cache, chunks serve only to bound the buffers and to overlap the messages.
  const Layout transformed(step_.source.layout.partition(), target.layout.shape());
  const bool tries_whole = !fits_cache_ && !step_.moves;
  const Index elements = elements_in_chunk(step_, transformed, tuning);
  Chunks chunks = cut(transformed, tries_whole ? max_kernel_elements : elements);
  if (tries_whole && (loads_ || stores_)) chunks = cut(transformed, elements);

  Index number = 0;
  for (Chunk& chunk : chunks_) {
    const auto copies = [](const Strided& to, const Strided& from) {
      return make_blocks(to.extents, {0, from.strides}, {0, to.strides}, to.type.bytes);
    };
    if (loads_) chunk.source.copies = copies(chunk.source.in_buffer, chunk.source.in_array);
    if (step_.moves) {
      chunk.transfer = transfer_of(chunks.plan_transfer_of(number++, target.storage(), rank_));
    } else if (stores_) {
      chunk.target.copies = copies(chunk.target.in_array, chunk.target.in_buffer);
    }
    if (chunk.source.in_array.extents.size() > 0) chunk.kernel = &kernel_for(chunk, chunks.is_interleaved(), search);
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

const Kernel& Pass::kernel_for(const Chunk& chunk, bool is_interleaved, const Search& search) {
  const Dims& extents = real_end(chunk).in_array.extents;
  Batch batch;
  batch.kind = step_.kind;
  batch.is_single = real_part(step_.source.type).scalar == Scalar::f32;
  for (const int d : step_.axes) batch.lengths.push_back(extents[d]);
  batch.count = extents.size() / batch.lengths.size();
  batch.is_interleaved = is_interleaved;
  if (embeds_) batch.embedding = *real_end(chunk).embedding(step_.axes);
  batch.is_in_place = !is_real(step_.kind) && (loads_ ? stores_ : step_.source.buffer == step_.target.buffer);
  const Kernel& kernel = kernels_.try_emplace(batch.count, queue_, batch, search).first->second;
  per_chunk_.grow(Buffer::vendor, kernel.workspace_bytes());
  if (loads_ && !batch.is_in_place) per_chunk_.grow(Buffer::loaded, size_in_bytes(chunk.source.in_buffer));
  if (stores_) per_chunk_.grow(Buffer::results, size_in_bytes(chunk.target.in_buffer));
  return kernel;
}

void Pass::reserve(BufferSizes& sizes) const {
  const auto grow = [&](Buffer buffer, Index chunks) {
    sizes.grow(buffer, std::min(chunks, static_cast<Index>(chunks_.size())) * per_chunk_[buffer]);
  };
  sizes.grow(step_.target.buffer, step_.target.bytes(rank_));
  for (const Buffer buffer : {Buffer::loaded, Buffer::vendor}) grow(buffer, 1);
  for (const Space space : all_spaces) grow(messages_in(space), max_in_flight_);
  grow(Buffer::results, step_.moves ? max_in_flight_ + 1 : 1);
}

void Pass::transform(const Chunk& chunk, const Addresses& at, std::byte* result, double scale) const {
  std::byte* source = at[step_.source.buffer] + chunk.source.offset;
  std::byte* const place = step_.moves ? nullptr : at[step_.target.buffer] + chunk.target.offset;
  std::byte* const target = stores_ ? result : place;
  const bool scales_on_load = scale != 1 && loads_ && !fits_cache_;  // a CPU does it faster in its cache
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

void Pass::start_transfer(Index number, const Addresses& at, std::byte* source) const {
  const Transfer& transfer = chunks_[static_cast<std::size_t>(number)].transfer;
  transfer.bind(0, Memory(source, 0, Owner()), Memory(at[step_.target.buffer], 0, Owner()));
  for (const Space space : all_spaces) {
    transfer.lend(space, at[messages_in(space)] + number % max_in_flight_ * per_chunk_[messages_in(space)]);
  }
  transfer.start({posts_at_once_});
  while (fits_cache_ && transfer.reads_source() && advance_all()) {
  }
}

void Pass::run(const Addresses& at, double scale) const {
  const auto count = static_cast<Index>(chunks_.size());
  const auto chunk = [&](Index number) -> const Chunk& { return chunks_[static_cast<std::size_t>(number)]; };
  Index slot = 0;
  for (Index number = 0; number < count; ++number) {
    // One buffer stays in cache better than several, and is enough when the last chunk has left it.
    if (step_.moves && number > 0 && chunk(number - 1).transfer.reads_source())
      slot = (slot + 1) % (max_in_flight_ + 1);
    std::byte* const result = at[Buffer::results] + slot * per_chunk_[Buffer::results];
    if (chunk(number).kernel != nullptr) transform(chunk(number), at, result, scale);
    if (!step_.moves) continue;
    // The device has its next work, so the host can wait for the transfer whose buffers this one takes over.
    if (number >= max_in_flight_) chunk(number - max_in_flight_).transfer.finish();
    start_transfer(number, at, transforms() ? result : at[step_.source.buffer]);
  }
  for (Index left = std::min(count, max_in_flight_); step_.moves && left > 0; --left)
    chunk(count - left).transfer.finish();
}

}  // namespace kshard::detail::fourier
