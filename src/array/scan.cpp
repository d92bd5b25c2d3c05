// Lines are cut into chunks, which are first reduced and then scanned from the total of those before them. The ranks
// along a cut axis are one more level of chunks. The order of the additions is fixed, so replicas get the same bits.

#include "array/cells.hpp"
#include "array/host_scan.hpp"
#include "array/pipelined_transpose.hpp"
#include "array/storage.hpp"
#include "comm/axis_ranks.hpp"
#include "comm/mesh_state.hpp"
#include "core/strided.hpp"

#include <kshard/array/detail/alignment.hpp>
#include <kshard/array/scan.hpp>

namespace kshard::detail {
namespace {

/// Whether a GPU gives each chunk a warp, and not a thread.
bool is_for_warps(const ScanShape& shape) { return shape.pitch == 1 && shape.length >= device::scan_lanes; }

/// Enough chunks to keep all threads busy. On a GPU, threads whose lines are not side by side take short ones, so that
/// together they use whole sectors.
Index chunk_length_for(const Tuning& tuning, const ScanShape& shape, Index element_bytes) {
  constexpr Index shortest = 16;
  const bool has_warps = tuning.gpu_kernels && is_for_warps(shape);
  if (tuning.gpu_kernels && !has_warps && shape.inner * element_bytes < 32) return shortest;
  const Index lanes = has_warps ? device::scan_lanes : 1;
  const Index wanted = tuning.gpu_kernels ? 2 * tuning.resident_threads / lanes : tuning.host_threads;
  const Index length = ceil_div(shape.length, ceil_div(wanted, std::max<Index>(shape.lines(), 1)));
  return round_up(std::max(shortest * lanes, length), lanes);
}

template <class T, class Combine>
ScanChunks<T, Combine> in_chunks(const T* in, const ScanShape& shape, Index chunk_length) {
  const Index chunks = std::max<Index>(ceil_div(shape.length, chunk_length), 1);
  const Index count = shape.lines() * chunks;
  return {in, shape, chunk_length, {chunks, count}, {std::max<Index>(shape.inner, 1), count}};
}

/// `after` is for a CPU.
template <class T, class Combine>
void launch_scan(Queue& queue, const ScanChunks<T, Combine>& kernel,
                 [[maybe_unused]] typename Totals<T, Combine>::Total* after = nullptr) {
  static const std::string label = "kshard::scan";
  const Index count = kernel.shape.lines() * kernel.chunks.value();
  if constexpr (on_gpu) {
    using Rows = ScanRows<T, Combine>;
    if (is_for_warps(kernel.shape)) {
      return launch_blocks(queue, label, ceil_div(count, Rows::warps_per_block), 0, Rows{kernel, count});
    }
  }
  if (count == 0 || queue.tuning().gpu_kernels) return launch_each(queue, label, count, kernel);
  if constexpr (!on_gpu) {
    const Index bytes = kernel.shape.outer * kernel.shape.length * kernel.shape.pitch * Index{sizeof(T)};
    const Action store = kernel.out == kernel.in ? Action::copy : copy_action(bytes);
    on_threads(queue, label, count,
               [&](int /*thread*/, Index begin, Index end) { HostScan(kernel, store, after).run(begin, end); });
  }
}

/// Collective. Sends cells to the rank `distance` further on.
void shift(const AxisRanks& ranks, int distance, const Field& field, const Piece& cells) {
  CommSchedule schedule;
  schedule.rank = ranks.mesh.rank();
  schedule.ranks = ranks.mesh.size();
  const auto add = [&](std::vector<Piece>& pieces, int block) {
    if (block < 0 || block >= ranks.count() || cells.extents.size() == 0) return;
    pieces.push_back(cells);
    pieces.back().peer = ranks.rank_at(block);
  };
  add(schedule.sends, ranks.place() + distance);
  add(schedule.receives, ranks.place() - distance);
  Transfer::of(ranks.mesh, std::move(schedule), {field}).run();
}

/// Leaves in the second half of `pair` the total of each line on the earlier ranks, by recursive doubling. The first
/// half takes what arrives. The last chunk of `totals` has this rank's own.
template <class Total, class Combine>
void scan_over_ranks(const AxisRanks& ranks, const Memory& pair, const Memory& totals, const ScanShape& chunks) {
  const Index count = chunks.lines();
  const ElementType type = element_type<Total>();
  const PieceSide last_chunk{(chunks.length - 1) * chunks.inner, {chunks.length * chunks.inner, 1}};
  shift(ranks, 1, {type, totals, pair},
        {0, 0, false, {chunks.outer, chunks.inner}, last_chunk, {count, {chunks.inner, 1}}});
  auto combine = in_chunks<Total, Combine>(pair.as<Total>(), {1, 2, count}, 2);
  combine.out = pair.as<Total>();
  for (int distance = 1; distance < ranks.count() - 1; distance *= 2) {
    shift(ranks, distance, {type, pair, pair}, {0, 0, false, {count}, {count, {1}}, {0, {1}}});
    if (ranks.place() >= distance) launch_scan(queue_of(ranks.mesh), combine);
  }
}

/// `out` may be `in`. With `ranks` it is collective.
template <class T, class Combine>
void scan_lines(Queue& queue, const Tuning& tuning, T* out, const T* in, const ScanShape& shape,
                const AxisRanks* ranks = nullptr) {
  using Total = typename Totals<T, Combine>::Total;
  constexpr Index bytes = sizeof(Total);
  auto pass = in_chunks<T, Combine>(in, shape, chunk_length_for(tuning, shape, sizeof(T)));
  const ScanShape chunks{shape.outer, pass.chunks.value(), shape.inner};
  const bool needs_totals = chunks.length > 1 || ranks != nullptr;
  const Memory totals = queue.borrow(Space::device, needs_totals ? chunks.lines() * chunks.length * bytes : 0);
  const Memory pair = queue.borrow(Space::device, ranks != nullptr ? 2 * shape.lines() * bytes : 0);
  pass.totals = totals.as<Total>();
  if (needs_totals) launch_scan(queue, pass);
  if (chunks.length > 1) scan_lines<Total, Combine>(queue, tuning, pass.totals, pass.totals, chunks);
  if (ranks != nullptr) {
    Total* const before = pair.as<Total>() + shape.lines();
    fill_cells(queue, dense(before, Space::device, {}, {shape.lines()}), Totals<T, Combine>::identity());
    scan_over_ranks<Total, Combine>(*ranks, pair, totals, chunks);
    pass.before = before;
  }
  pass.out = out;
  launch_scan(queue, pass);
}

/// The lines of a shard in parts, which a CPU takes one after another.
struct ScanParts {
  ScanShape shard;
  Slabs slabs;

  /// A part past either end has no lines. The offset is that of its first element.
  std::pair<ScanShape, Index> operator[](Index number) const {
    const Region lines = number >= 0 && number < slabs.count() ? slabs[number] : Region{{0, 0}, {0, 0}};
    return {{lines.shape()[0], shard.length, lines.shape()[1], shard.inner},
            shard.length > 0 ? lines.lo[0] * shard.length * shard.inner + lines.lo[1] : 0};
  }
};

/// Collective. Each rank scans a part from the totals of the rank before, which is one part ahead. So each element is
/// read once.
template <class T, class Combine>
void scan_in_pipeline(const AxisRanks& ranks, T* out, const T* in, const ScanParts& parts, Index most_parts) {
  using Total = typename Totals<T, Combine>::Total;
  Queue& queue = queue_of(ranks.mesh);
  const Index lines = parts.slabs.largest();
  const Memory pair = queue.borrow(Space::device, 2 * lines * Index{sizeof(Total)});
  fill_cells(queue, dense(pair.data(), Space::device, {}, {2 * lines}), Totals<T, Combine>::identity());
  for (Index step = 0; step < most_parts + ranks.count() - 1; ++step) {
    if (step > 0) shift(ranks, 1, {element_type<Total>(), pair, pair}, {0, 0, false, {lines}, {lines, {1}}, {0, {1}}});
    const auto [shape, first] = parts[step - ranks.place()];
    auto pass = in_chunks<T, Combine>(in + first, shape, std::max<Index>(shape.length, 1));
    pass.out = out + first;
    pass.before = pair.as<Total>();
    launch_scan(queue, pass, pair.as<Total>() + lines);
  }
}

/// Collective. Along a cut axis a CPU takes the lines in parts. Unless there are enough to fill a pipeline, each
/// element is read twice, the second time from cache.
template <class T, class Combine>
void scan_shard(const AxisRanks& ranks, T* out, const T* in, const ScanShape& shape, Index longest_block) {
  constexpr Index min_parts_for_rank = 4;
  Queue& queue = queue_of(ranks.mesh);
  if (ranks.count() == 1) return scan_lines<T, Combine>(queue, queue.tuning(), out, in, shape);
  const Tuning tuning = tuning_for_chunks(ranks.mesh);
  if (on_gpu || !tuning.chunks_fit_cache) return scan_lines<T, Combine>(queue, tuning, out, in, shape, &ranks);
  const Index cached = 4 * tuning.chunk_bytes / Index{sizeof(T)};
  const Index lines = std::max<Index>(cached / std::max<Index>(longest_block, 1), 512);
  const ScanParts parts{shape, Slabs({shape.outer, shape.inner}, lines)};
  Index largest[] = {parts.slabs.count(), shape.inner};
  network_of(ranks.mesh).all().largest(largest, 2);
  const auto [most_parts, widest] = largest;
  if (widest >= min_columns && most_parts >= min_parts_for_rank * ranks.count()) {
    return scan_in_pipeline<T, Combine>(ranks, out, in, parts, most_parts);
  }
  for (Index number = 0; number < most_parts; ++number) {
    const auto [part, first] = parts[number];
    scan_lines<T, Combine>(queue, tuning, out + first, in + first, part, &ranks);
  }
}

const char* name_of(Scan kind) { return kind == Scan::sum ? "cumsum" : "cumprod"; }

}  // namespace

void scan_into(Scan kind, const AnyArray& out, const AnyArray& array, const Axis& axis) {
  const char* const call = name_of(kind);
  const ProfilingRegion region(call);
  const int along = in_call(call, [&] { return axis.in(array); });
  network_of(array.mesh()).enter(call, "of", array, "into", out, "along", along);
  expect_same_cuts(call, out, array);
  Queue& queue = queue_of(array);
  Strided source = array.state().interior;
  const Strided& cells = out.state().interior;
  const bool is_shifted = cells.data != source.data && out.state().memory.overlaps(array.state().memory);
  const AnyArray work =
      is_dense(cells) && !is_shifted ? out : borrow_array(cells.type, array.shape(), array.sharding());
  const Strided& sums = work.state().interior;
  if (source.type != sums.type || !is_dense(source)) {
    source.type == sums.type ? copy(queue, sums, source) : widen_into(queue, sums, source);
    source = sums;
  }
  Index outer = 1;
  Index inner = 1;
  for (int d = 0; d < array.rank(); ++d) {
    if (d != along) (d < along ? outer : inner) *= sums.extents[d];
  }
  const ScanShape shape{outer, sums.extents[along], inner};
  const AxisRanks ranks{array.mesh(), array.layout().axes(along)};
  dispatch_by_size(sums.type.scalar, [&](auto tag) {
    using T = typename decltype(tag)::Type;
    if constexpr (std::is_same_v<T, SumOf<T>>) {
      const auto scan = kind == Scan::sum ? scan_shard<T, Add> : scan_shard<T, Multiply>;
      scan(ranks, operand<T>(sums).first, operand<const T>(source).first, shape, array.layout().cuts(along).longest());
    }
  });
  if (sums.data != cells.data) copy(queue, cells, sums);
}

AnyArray scan(Scan kind, const AnyArray& array, const Axis& axis) {
  const char* const call = name_of(kind);
  network_of(array.mesh()).enter(call, "of", array, "along", in_call(call, [&] { return axis.in(array); }));
  AnyArray result = allocate(call, sum_type(array.element_type()), array.shape(), array.sharding(), {}, Zeroed::nothing,
                             array.names());
  scan_into(kind, result, array, axis);
  return result;
}

}  // namespace kshard::detail
