#pragma once

// Transposes go through a padded buffer, since rows a power of two apart would evict each other if a tile stayed in
// place. Memory is read a few rows at a time, and written in runs.

#include "core/streaming.hpp"

#include <algorithm>
#include <cstdlib>
#include <cstring>

namespace kshard::detail {

/// Copies `Rows` rows of the source into as many columns of a tile, and fetches those that are `ahead` bytes further.
template <Index Bytes, int Rows>
void rows_to_columns(std::byte* tile, Index pitch, const std::byte* source, Index row_stride, Index step, Index length,
                     Index ahead) {
  constexpr Index line = cache_line / Bytes;
  const auto take = [&](Index i, Index distance) {
    std::byte column[Rows * Bytes];
    for (int row = 0; row < Rows; ++row)
      std::memcpy(column + row * Bytes, source + row * row_stride + i * distance, Bytes);
    std::memcpy(tile + i * pitch, column, sizeof column);
  };
  for (; step == Bytes && length >= line; length -= line, source += cache_line, tile += line * pitch) {
    for (int row = 0; ahead != 0 && row < Rows; ++row) __builtin_prefetch(source + row * row_stride + ahead, 0, 2);
    for (Index i = 0; i < line; ++i) take(i, Bytes);
  }
  for (; length >= 4; length -= 4, source += 4 * step, tile += 4 * pitch) {
    for (Index i = 0; i < 4; ++i) take(i, step);
  }
  for (Index i = 0; i < length; ++i) take(i, step);
}

template <Index Bytes>
void fill_tile(std::byte* tile, Index pitch, const std::byte* corner, Block::Axis outer, Block::Axis inner) {
  if (outer.extent < 8) {  // as when a vector's components are parted
    for (Index k = 0; k < outer.extent; ++k) {
      rows_to_columns<Bytes, 1>(tile + k * pitch, Bytes, corner + k * outer.source, 0, inner.source, inner.extent, 0);
    }
    return;
  }
  const auto take = [&](auto rows, Index row) {
    // The processor cannot follow so many short rows by itself. After the last come the first of the next tile.
    const Index ahead = row + 8 <= inner.extent ? 4 * inner.source : outer.extent * outer.source - row * inner.source;
    rows_to_columns<Bytes, decltype(rows)::value>(tile + row * Bytes, pitch, corner + row * inner.source, inner.source,
                                                  outer.source, outer.extent,
                                                  std::abs(inner.source) < 1024 ? 0 : ahead);
  };
  Index row = 0;
  for (; row + 4 <= inner.extent; row += 4) take(std::integral_constant<int, 4>(), row);
  for (; row < inner.extent; ++row) take(std::integral_constant<int, 1>(), row);
}

template <Index Bytes>
void empty_tile(Action action, std::byte* corner, const std::byte* tile, Index pitch, Block::Axis outer,
                Block::Axis inner) {
  if (pitch == inner.extent * Bytes) return store_run(action, corner, tile, outer.extent * pitch);
  for (Index k = 0; k < outer.extent; ++k) {
    if (inner.target == Bytes) {
      store_run(action, corner + k * outer.target, tile + k * pitch, inner.extent * Bytes);
    } else {
      rows_to_columns<Bytes, 1>(corner + k * outer.target, inner.target, tile + k * pitch, 0, Bytes, inner.extent, 0);
    }
  }
}

/// The source's addresses are closest along `outer`, and the target's along `inner`.
template <Index Bytes>
void transpose_plane(Action action, const std::byte* source, std::byte* target, Block::Axis outer, Block::Axis inner) {
  constexpr Index max_run = 1024;
  alignas(cache_line) std::byte tile[128 * (max_run + cache_line)];
  for (Index j = 0; j < inner.extent; j += max_run / Bytes) {
    const Index width = std::min(max_run / Bytes, inner.extent - j);
    const bool is_one_run = inner.target == Bytes && outer.target == width * Bytes && width < 8;
    const Index pitch = width * Bytes + (is_one_run ? 0 : cache_line);
    const Index max_height = is_one_run ? 2048 / Bytes : 128;
    for (Index i = 0; i < outer.extent; i += max_height) {
      const Index height = std::min(max_height, outer.extent - i);
      const std::byte* const corner = source + i * outer.source + j * inner.source;
      std::byte* const first = target + i * outer.target + j * inner.target;
      // A few rows on either side cannot evict each other.
      const bool is_direct = inner.target == Bytes && action != Action::stream && (is_one_run || height < 8);
      fill_tile<Bytes>(is_direct ? first : tile, is_direct ? outer.target : pitch, corner, {height, outer.source, 0},
                       {width, inner.source, 0});
      if (!is_direct)
        empty_tile<Bytes>(action, first, tile, pitch, {height, 0, outer.target}, {width, 0, inner.target});
    }
  }
}

}  // namespace kshard::detail
