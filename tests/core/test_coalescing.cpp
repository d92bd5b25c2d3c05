// Runs a GPU's threads on the CPU, and counts the 32-byte sectors that the threads of a warp touch together. 32 words
// of 4 bytes fill 4 sectors, or 5 if they are not aligned, and each gap between rows costs up to one more.

#include "array/axis_kernel.hpp"
#include "core/copy_kernels.hpp"
#include "support/ranks.hpp"

#include <map>
#include <set>

namespace kshard::test {
namespace {

constexpr double coalesced = 5.3;

/// The accesses of each thread to the memory of two arrays. The n-th of each thread of a warp are taken as one.
class Trace {
 public:
  static constexpr Index words = Index{1} << 19;

  Trace() { current = this; }
  Trace(const Trace&) = delete;
  Trace& operator=(const Trace&) = delete;
  ~Trace() { current = nullptr; }

  template <class T>
  T* array(int number) {
    return reinterpret_cast<T*>(sectors_.data() + number * words / 8);
  }

  void begin_thread(Index thread) {
    warp_ = thread / detail::warp_threads;
    turns_[0] = turns_[1] = 0;
  }

  static void note(const void* address) {
    const auto word = static_cast<Index>(
        (reinterpret_cast<std::uintptr_t>(address) - reinterpret_cast<std::uintptr_t>(current->sectors_.data())) / 4);
    if (word >= 2 * words) return;  // a register, or scratch memory
    const Index array = word / words;
    current->touched_[array][{current->warp_, current->turns_[array]++}].insert(word / 8);
    ++current->accesses_[array];
  }

  Index accesses(int array) const { return accesses_[array]; }

  /// For each 32 words.
  double sectors(int array) const {
    std::size_t count = 0;
    for (const auto& [access, sectors] : touched_[array]) count += sectors.size();
    return 32 * static_cast<double>(count) / static_cast<double>(accesses_[array]);
  }

 private:
  struct alignas(32) Sector {
    float words[8];
  };

  static inline Trace* current = nullptr;
  std::vector<Sector> sectors_ = std::vector<Sector>(2 * words / 8);
  std::map<std::pair<Index, Index>, std::set<Index>> touched_[2];
  Index accesses_[2] = {};
  Index turns_[2] = {};
  Index warp_ = 0;
};

/// Tells the trace when it is read or written.
struct TracedWord {
  TracedWord() = default;
  TracedWord(const TracedWord& other) { Trace::note(&other); }
  ~TracedWord() = default;

  // NOLINTNEXTLINE(bugprone-unhandled-self-assignment): there is nothing to lose
  TracedWord& operator=(const TracedWord& other) {
    Trace::note(&other);
    Trace::note(this);
    return *this;
  }

  explicit operator double() const {
    Trace::note(this);
    return value;
  }

  float value = 0;
};

struct TracedBlock : detail::HostBlock {
  Trace* trace;

  template <class F>
  void for_each_thread(const F& f) const {
    for (unsigned thread = 0; thread < detail::block_threads; ++thread) {
      trace->begin_thread(Index{number} * detail::block_threads + thread);
      f(thread);
    }
  }
};

template <class Kernel>
void trace_threads(Trace& trace, Index threads, const Kernel& kernel) {
  for (int thread = 0; thread < threads; ++thread) {
    trace.begin_thread(thread);
    kernel(thread);
  }
}

template <class Kernel>
void trace_blocks(Trace& trace, Index blocks, const Kernel& kernel) {
  std::vector<double> scratch(detail::max_scratch_bytes / sizeof(double));
  for (unsigned block = 0; block < blocks; ++block) kernel(TracedBlock{{block, scratch.data()}, &trace});
}

template <class Loop>
detail::LoopPart<Loop> all_of(const Loop& loop) {
  return {queue().tuning(), loop, whole_of(loop.extents())};
}

Dims strides_with_ghosts(const Dims& shape) { return detail::row_major_strides(with_ghosts(shape, Ghosts(1))); }

struct ReadWord {
  double operator()(const TracedWord& word) const { return static_cast<double>(word); }
};

struct StoreWord {
  detail::Assignment<TracedWord> operator()(TracedWord& out, const TracedWord& /*in*/) const { return {&out, {}}; }
};

template <int Rank, bool ReturnsValue>
struct TouchCell {
  TracedWord* cells;
  Shape<Rank> shape;

  template <class... Indices>
  auto operator()(Indices... indices) const {
    TracedWord* const cell = cells + flat_index(Point<Rank>{indices...}, shape);
    if constexpr (ReturnsValue) {
      return detail::Assignment<TracedWord>{cell, {}};
    } else {
      Trace::note(cell);
    }
  }
};

template <int Rank, bool ReturnsValue>
void expect_coalesced_box(const Shape<Rank>& shape) {
  Trace trace;
  const detail::BoxLoop loop(Box<Rank>{{}, shape}, TouchCell<Rank, ReturnsValue>{trace.array<TracedWord>(0), shape});
  const detail::RunColumn<std::decay_t<decltype(loop)>> kernel{all_of(loop)};
  trace_threads(trace, kernel.part.map.threads(), kernel);
  EXPECT_EQ(trace.accesses(0), shape.size()) << shape;
  EXPECT_LE(trace.sectors(0), coalesced) << shape;
}

template <int Rank>
void expect_coalesced_boxes(std::initializer_list<Shape<Rank>> shapes) {
  for (const Shape<Rank>& shape : shapes) {
    expect_coalesced_box<Rank, false>(shape);
    expect_coalesced_box<Rank, true>(shape);
  }
}

/// From array 0 to array 1.
struct TracedCopy : Trace {
  TracedCopy(const Dims& shape, const detail::PieceSide& source, const detail::PieceSide& target,
             bool uses_tiles = true) {
    for (const detail::Block& block : detail::make_blocks(shape, source, target, 4)) add(block, uses_tiles);
  }

  explicit TracedCopy(const detail::Block& block) { add(block, true); }

  void add(const detail::Block& block, bool uses_tiles) {
    const detail::BlockCopy job{block, {array<std::byte>(0) + block.source, array<std::byte>(1) + block.target}};
    if (uses_tiles && detail::is_transposition(block, 4)) {
      const detail::TransposeTiles<TracedWord> kernel(job);
      trace_blocks(*this, kernel.blocks(), kernel);
    } else {
      detail::CopyBlocks<detail::MoveColumn<TracedWord>> kernel;
      kernel.add(job);
      trace_threads(*this, kernel.threads(), kernel);
    }
  }
};

void expect_coalesced(const Trace& copy, const Dims& shape, double max_sectors = coalesced) {
  for (const int array : {0, 1}) {
    EXPECT_EQ(copy.accesses(array), shape.size()) << shape;
    EXPECT_LE(copy.sectors(array), max_sectors) << shape << (array == 0 ? " in the source" : " in the target");
  }
}

/// The strides of a dense array that has these axes of `shape`, in this order.
Dims strides_in_order(const Dims& shape, const std::vector<int>& order) {
  Dims strides = shape;
  Index stride = 1;
  for (auto d = order.rbegin(); d != order.rend(); ++d) strides[*d] = std::exchange(stride, stride * shape[*d]);
  return strides;
}

}  // namespace

TEST(Coalescing, HoldsInLaunchesOverBoxes) {
  expect_coalesced_boxes<1>({{100003}});
  expect_coalesced_boxes<2>({{301, 299}, {30011, 3}, {3, 30011}});
  expect_coalesced_boxes<3>({{41, 43, 47}, {3001, 3, 3}, {101, 103, 3}, {1, 301, 299}});
  expect_coalesced_boxes<5>({{3, 7, 11, 13, 17}});
}

TEST(Coalescing, HoldsInMapsAndReductions) {
  for (const Dims& shape : {Dims{100003}, Dims{301, 299}, Dims{21, 23, 130}}) {
    Trace map;
    const auto store = detail::element_loop(
        shape, StoreWord(), detail::Operand<TracedWord*>{map.array<TracedWord>(1), detail::row_major_strides(shape)},
        detail::Operand<const TracedWord*>{map.array<TracedWord>(0), strides_with_ghosts(shape)});
    const detail::RunColumn<std::decay_t<decltype(store)>> kernel{all_of(store)};
    trace_threads(map, kernel.part.map.threads(), kernel);
    EXPECT_EQ(map.accesses(1), shape.size()) << shape;
    EXPECT_LE(std::max(map.sectors(0), map.sectors(1)), coalesced) << shape;

    Trace sum;
    const auto read = detail::element_loop(
        shape, ReadWord(), detail::Operand<const TracedWord*>{sum.array<TracedWord>(0), strides_with_ghosts(shape)});
    const Reducer add{0.0, detail::Add()};
    double results[3] = {};
    trace_blocks(sum, 3,
                 detail::ReduceBlock<std::decay_t<decltype(add)>, std::decay_t<decltype(read)>>{
                     add, {queue().tuning(), read, whole_of(read.extents())}, 3, results, nullptr});
    EXPECT_EQ(sum.accesses(0), shape.size()) << shape;
    EXPECT_LE(sum.sectors(0), coalesced) << shape;
  }
}

TEST(Coalescing, HoldsInSumsAlongAxes) {
  struct Case {
    Index sums, sum_stride, terms, term_stride;
  };
  for (const Case& c :
       {Case{256, 512, 512, 1}, Case{512, 1, 256, 512}, Case{3, 1, 65536, 3}, Case{2, 65536, 65536, 1}}) {
    Trace trace;
    const detail::Offsets<1> kept({c.sums}, Dims{c.sum_stride});
    const detail::Offsets<1> summed({c.terms}, Dims{c.term_stride});
    const auto split = detail::TermSplit::choose(queue().tuning(), c.sums, c.terms, c.term_stride == 1);
    detail::ReduceAxesBlock<TracedWord, detail::Widen<double>, Reducer<double, detail::Add>> kernel(
        trace.array<TracedWord>(0), kept, whole_of({c.sums}), summed, whole_of({c.terms}), split);
    std::vector<double> out(static_cast<std::size_t>(c.sums * split.parts));
    kernel.out = out.data();
    kernel.part_stride = c.sums;
    trace_blocks(trace, kernel.blocks(), kernel);
    EXPECT_EQ(trace.accesses(0), c.sums * c.terms) << c.sums << " sums";
    EXPECT_LE(trace.sectors(0), coalesced) << c.sums << " sums";
  }
}

TEST(Coalescing, HoldsInCopiesRollsAndPacking) {
  const Dims shape{21, 23, 130};
  const detail::PieceSide dense{0, detail::row_major_strides(shape)};
  const detail::PieceSide ghosted{1, strides_with_ghosts(shape)};
  expect_coalesced(TracedCopy(shape, dense, dense), shape);
  expect_coalesced(TracedCopy(shape, ghosted, dense), shape);
  expect_coalesced(TracedCopy({21, 23, 129}, dense, {1, dense.strides}), {21, 23, 129});

  const Dims square{256, 256};
  const detail::Block permuted = detail::make_blocks(square, {0, {1, 256}}, {0, {256, 1}}, 4).front();
  expect_coalesced(TracedCopy(permuted.packing(0)), square);
  expect_coalesced(TracedCopy(permuted.unpacking(0)), square);
}

TEST(Coalescing, HoldsInTransposes) {
  const auto expect_transposed = [](const Dims& shape, const std::vector<int>& order, double max_sectors) {
    expect_coalesced(TracedCopy(shape, {0, detail::row_major_strides(shape)}, {0, strides_in_order(shape, order)}),
                     shape, max_sectors);
  };
  expect_transposed({64, 48, 64}, {2, 1, 0}, 4);
  expect_transposed({16, 96, 128}, {0, 2, 1}, 4);
  expect_transposed({301, 299}, {1, 0}, coalesced);
  expect_transposed({30011, 3}, {1, 0}, 6.5);
  expect_transposed({3, 30011}, {1, 0}, 6.5);
  expect_transposed({128, 128, 3}, {1, 0, 2}, 4);
}

TEST(Coalescing, IsLostInATransposeWithoutTiles) {
  const TracedCopy copy({256, 256}, {0, {256, 1}}, {0, {1, 256}}, false);
  EXPECT_EQ(copy.sectors(0), 32);
}

TEST(Coalescing, HoldsInSwapsOfRows) {
  constexpr Index length = 1003;
  Trace trace;
  std::vector<detail::Copy> runs;
  runs.reserve(100);
  for (Index row = 0; row < 100; ++row) {
    runs.push_back(
        {trace.array<std::byte>(0) + 4 * length * (row * 37 % 100), trace.array<std::byte>(1) + 4 * length * row});
  }
  const detail::ThreadMap<1> map(&length, 1, detail::words_per_thread<TracedWord>);
  trace_threads(trace, Index{100} * map.threads(),
                detail::CopyRuns<TracedWord>{runs.data(), map, detail::Divisor32(map.threads())});
  expect_coalesced(trace, {100, length});
}

}  // namespace kshard::test
