#include "core/copier.hpp"
#include "core/host_transpose.hpp"

#include <algorithm>
#include <cstdlib>
#include <cstring>

namespace kshard::detail {
namespace {

/// Calls `f(source, target, outer, inner)` for each plane of the last two axes of a block.
template <class F>
void for_each_plane(const Block::Axis* axes, int rank, const std::byte* source, std::byte* target, const F& f) {
  constexpr Block::Axis single{1, 0, 0};
  if (rank <= 2) return f(source, target, rank == 2 ? axes[0] : single, rank > 0 ? axes[rank - 1] : single);
  for (Index i = 0; i < axes->extent; ++i) {
    for_each_plane(axes + 1, rank - 1, source + i * axes->source, target + i * axes->target, f);
  }
}

template <class Move>
void move_plane(const std::byte* source, std::byte* target, Block::Axis outer, Block::Axis inner, Move move) {
  for (Index i = 0; i < outer.extent; ++i, source += outer.source, target += outer.target) {
    if (inner.extent == 2) {  // interleaved blocks, whose loop would cost more than their moves
      move(target, source);
      move(target + inner.target, source + inner.source);
      continue;
    }
    for (Index j = 0; j < inner.extent; ++j) move(target + j * inner.target, source + j * inner.source);
  }
}

/// Calls `move(target, source)` for each run of a block.
template <class Move>
void move_runs(const Block& block, const Copy& copy, Move move) {
  for_each_plane(
      block.axes, block.rank, copy.source + block.source, copy.target + block.target,
      [move](auto source, auto target, auto outer, auto inner) { move_plane(source, target, outer, inner, move); });
}

template <Index Bytes>
struct MoveWord {
  void operator()(std::byte* target, const std::byte* source) const { std::memcpy(target, source, Bytes); }
};

template <Index Bytes>
void move_words(const Block& block, const Copy& copy) {
  const Block::Axis* const end = block.axes + block.rank;
  if (block.rank >= 2 && end[-1].extent > 2 && std::abs(end[-2].source) < std::abs(end[-1].source)) {
    for_each_plane(block.axes, block.rank, copy.source + block.source, copy.target + block.target,
                   [&](auto source, auto target, auto outer, auto inner) {
                     transpose_plane<Bytes>(copy.action, source, target, outer, inner);
                   });
    finish_stores();
  } else {
    move_runs(block, copy, MoveWord<Bytes>());
  }
}

/// How far ahead to fetch the source of each run, or 0. The processor follows one long run by itself, but starts from
/// nothing at each of many runs that lie pages apart.
Index prefetch_distance(const Block& block) {
  constexpr Index page = 4096;
  if (block.rank == 0 || block.run < 4 * cache_line || block.run > 2 * page) return 0;
  const Index stride = block.axes[block.rank - 1].source;
  return stride < block.run + page ? 0 : ceil_div(2 * page, block.run) * stride;
}

void move_bytes(const Block& block, const Copy& copy) {
  const Index run = block.run;
  if (run == 1) return move_words<1>(block, copy);
  if (run == 2) return move_words<2>(block, copy);
  if (run == 4) return move_words<4>(block, copy);
  if (run == 8) return move_words<8>(block, copy);
  if (run == 16) return move_words<16>(block, copy);
  if (KSHARD_X86 != 0 && copy.action == Action::stream && run >= 16 * cache_line) {
    move_runs(block, copy,
              [run](std::byte* target, const std::byte* source) { store_run(Action::stream, target, source, run); });
    return finish_stores();
  }
  move_runs(block, copy, [run, ahead = prefetch_distance(block)](std::byte* target, const std::byte* source) {
    for (Index at = 0; ahead > 0 && at < run; at += cache_line) __builtin_prefetch(source + ahead + at, 0, 2);
    std::memcpy(target, source, static_cast<std::size_t>(run));
  });
}

template <class T>
void act_on_runs(const Block& block, const Copy& copy) {
  const Index count = block.run / Index{sizeof(T)};
  move_runs(block, copy, [count, action = copy.action](std::byte* target, const std::byte* source) {
    auto* const to = reinterpret_cast<T*>(target);
    const auto* const from = reinterpret_cast<const T*>(source);
    for (Index i = 0; i < count; ++i) to[i] = act(action, from[i], to[i]);
  });
}

void copy_on_this_thread(const Block& block, const Copy& copy) {
  if (copy.action >= Action::negate) {
    return with_arithmetic_type(copy.scalar, [&](auto zero) { act_on_runs<decltype(zero)>(block, copy); });
  }
  if (copy.action != Action::zero) return move_bytes(block, copy);
  move_runs(block, copy, [run = static_cast<std::size_t>(block.run)](std::byte* target, const std::byte* /*source*/) {
    std::memset(target, 0, run);
  });
}

}  // namespace

void copy_on_host(Queue& queue, const Block& block, const Copy& copy) {
  const Index bytes = block.bytes();
  if (queue.tuning().host_threads == 1 || bytes < 1024 * cache_line) return copy_on_this_thread(block, copy);
  queue.on_host_threads(copy_label, ceil_div(bytes, cache_line), [&](int /*thread*/, Index begin, Index end) {
    for_each_part(block, begin * cache_line, std::min(end * cache_line, bytes),
                  [&](const Block& part) { copy_on_this_thread(part, copy); });
  });
}

}  // namespace kshard::detail
