#include "array/storage.hpp"
#include "comm/distributor.hpp"
#include "comm/mesh_state.hpp"
#include "core/fail.hpp"
#include "particles/rows.hpp"
#include "vendor/scan.hpp"

#include <kshard/particles/migrate.hpp>

#include <cmath>

namespace kshard::detail::swarm {
namespace {

struct StayPut {
  KOKKOS_FORCEINLINE_FUNCTION void operator()(Index /*row*/) const {}
};

/// Lists the marked rows that leave, in rising order. It takes eight marks at a time, since most are not set.
template <class T>
struct SelectLeavers {
  static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "a word's first mark must be its lowest byte");
  using value_type = Row;

  const std::uint64_t* marks;
  Index count;
  T* positions;
  Home<T> home;
  Shape<3> shape;
  Row* leavers;
  Row* total;

  KOKKOS_FUNCTION void operator()(Index word, Row& place, bool is_final) const {
    Index row = 8 * word;
    for (std::uint64_t rest = marks[word]; rest != 0 && row < count; rest >>= 8U, ++row) {
      if ((rest & 0xFFU) == 0 || !leaves(row)) continue;
      if (is_final) leavers[place] = static_cast<Row>(row);
      ++place;
    }
    if (is_final && 8 * (word + 1) >= count) *total = place;
  }

  /// Wraps a position into the box, and says whether it is then another rank's, or not finite.
  KOKKOS_FORCEINLINE_FUNCTION bool leaves(Index row) const {
    T* const x = positions + 3 * row;
    if (home.contains(x)) return false;
    for (int d = 0; d < 3; ++d) {
      const auto period = static_cast<T>(shape[d]);
      if ((x[d] >= 0 && x[d] < period) || !std::isfinite(x[d])) continue;
      T wrapped = std::fmod(x[d], period);
      if (wrapped < 0) wrapped += period;
      x[d] = wrapped < period ? wrapped : 0;  // the sum may have rounded up
    }
    return !home.contains(x);
  }
};

/// The blocks along one axis, seen from this rank's.
struct AxisBlocks {
  const Index* ends;
  Index count;
  Index own;

  KOKKOS_FUNCTION Index block_of(Index cell) const {
    return partition_point(count, [&](Index block) { return ends[block] <= cell; });
  }

  /// The shorter way round.
  KOKKOS_FUNCTION Index distance_to(Index block) const {
    const Index ahead = wrap(block - own, count);
    return 2 * ahead > count ? count - ahead : ahead;
  }
};

/// The largest of each, over leavers and then over ranks. The first three are the distances in blocks.
using Survey = Values<Index, 6>;
constexpr int survey_rounds = 3;
constexpr int survey_has_fault = 4;
constexpr int survey_faulty_id = 5;

/// Also stores the leaver's destination, as the row-major number of its block.
template <class T>
struct SurveyLeaver {
  const T* positions;
  const Index* ids;
  const Row* leavers;
  AxisBlocks axes[3];
  Index* destinations;

  KOKKOS_FUNCTION Survey operator()(Index i) const {
    const Index row = leavers[i];
    Survey survey{0, 0, 0, 0, 0, INT64_MIN};
    Index destination = 0;
    for (int d = 0; d < 3; ++d) {
      const T x = positions[3 * row + d];
      if (!std::isfinite(x)) return {0, 0, 0, 0, 1, ids[row]};
      const Index block = axes[d].block_of(static_cast<Index>(x));
      survey[d] = axes[d].distance_to(block);
      destination = destination * axes[d].count + block;
    }
    destinations[i] = destination;
    return survey;
  }
};

/// Some ranks, in rising order of their blocks' numbers.
struct Peers {
  std::vector<int> ranks;
  std::vector<Index> next_blocks;  // each one's number, plus 1
};

class Migration {
 public:
  Migration(std::string_view call, Store& store, const std::vector<int>& excused)
      : call_(call), store_(store), queue_(store.queue()), excused_(excused) {
    const Layout& layout = store.layout();
    std::vector<Index> ends;
    for (int d = 0; d < 3; ++d) {
      for (int block = 0; block < layout.cuts(d).blocks(); ++block) ends.push_back(layout.cuts(d).end(block));
    }
    ends_ = uploaded(queue_, ends);
    const Index* first = ends_.as<Index>();
    for (int d = 0; d < 3; ++d) {
      axes_[d] = {first, layout.cuts(d).blocks(), layout.block(store.mesh().rank(), d)};
      first += axes_[d].count;
    }
  }

  template <class T>
  void run(T* positions, const Memory& strays, Index rows_per_round) {
    const RowList leavers = select_leavers(positions, strays);
    const Memory destinations = queue_.borrow(Space::device, leavers.size * Index{sizeof(Index)});
    const SurveyLeaver<T> kernel{positions,
                                 store_.ids().memory.as<Index>(),
                                 leavers.data(),
                                 {axes_[0], axes_[1], axes_[2]},
                                 destinations.as<Index>()};
    Survey survey = largest_over(queue_, "kshard::particles::survey", leavers.size, kernel);
    survey[survey_rounds] = ceil_div(leavers.size, rows_per_round);
    network_of(store_.mesh()).all().largest(survey.values, std::size(survey.values));
    if (survey[survey_has_fault] > 0) {
      fail("{}: the position of the particle with id {} is not finite", call_, survey[survey_faulty_id]);
    }

    // The last leave first. Their gaps are filled from rows that lie beyond all that are still to leave.
    const Peers peers = peers_within(survey.values);
    Index left = leavers.size;
    for (Index round = 0; round < survey[survey_rounds]; ++round) {
      const Index count = std::min(left, rows_per_round);
      left -= count;
      send(peers, leavers.data() + left, destinations.as<Index>() + left, count);
    }
  }

 private:
  template <class T>
  RowList select_leavers(T* positions, const Memory& strays) const {
    RowList leavers(queue_, store_.size());
    if (leavers.size == 0) return leavers;
    const Memory total = queue_.borrow(Space::pinned, sizeof(Row));
    device::scan(queue_, "kshard::particles::select", ceil_div(leavers.size, 8),
                 SelectLeavers<T>{strays.as<std::uint64_t>(), leavers.size, positions, Home<T>(store_.box()),
                                  store_.layout().shape().as_shape<3>(), leavers.data(), total.as<Row>()});
    queue_.synchronize(WaitFor::count);
    leavers.size = *total.as<Row>();
    return leavers;
  }

  Peers peers_within(const Index* reach) const {
    Peers peers{{store_.mesh().rank()}, {1}};
    for (int d = 0; d < 3; ++d) {
      const Peers narrower = std::exchange(peers, {});
      for (std::size_t i = 0; i < narrower.ranks.size(); ++i) {
        for (int block = 0; block < axes_[d].count; ++block) {
          if (axes_[d].distance_to(block) > reach[d]) continue;
          peers.ranks.push_back(store_.layout().grid().with_block(narrower.ranks[i], store_.layout().axes(d), block));
          peers.next_blocks.push_back((narrower.next_blocks[i] - 1) * axes_[d].count + block + 1);
        }
      }
    }
    return peers;
  }

  void send(const Peers& peers, const Row* leavers, const Index* destinations, Index count) {
    const RowList order = sort_by_key(queue_, destinations, count, 0, store_.mesh().size() - 1);
    const Index staying = store_.size() - count;
    const Distributor distributor(store_.mesh(), peers.ranks,
                                  count_below(queue_, destinations, order, peers.next_blocks), staying);
    store_.reserve(call_, staying + distributor.arrivals(), excused_);

    const RowList rows(queue_, count);
    gather_rows(queue_, rows.memory.data(), reinterpret_cast<const std::byte*>(leavers), sizeof(Row), order);
    std::vector<Field> fields;
    for (const Column& column : store_.columns()) {
      const Index bytes = column.row_bytes();
      fields.push_back({{Scalar::opaque, bytes}, queue_.borrow(Space::device, count * bytes), column.memory});
      gather_rows(queue_, fields.back().source.data(), column.memory.data(), bytes, rows);
    }
    close_gaps(store_, leavers, count);
    distributor.deliver(std::move(fields));
    store_.set_size(staying + distributor.arrivals());
  }

  std::string_view call_;
  Store& store_;
  Queue& queue_;
  const std::vector<int>& excused_;
  Memory ends_;
  AxisBlocks axes_[3] = {};
};

}  // namespace

void migrate(std::string_view call, Store& store, const particles::MigrateOptions& options,
             FunctionRef<void(const Memory&)> mark_strays, const std::vector<int>& excused) {
  store.check(call);
  if (options.buffer_bytes < 1) fail("{}: buffer_bytes must be positive, not {}", call, options.buffer_bytes);
  Index particle_bytes = 0;
  for (const Column& column : store.columns()) particle_bytes += column.row_bytes();
  const Context::Overallocation spare(store.queue().context());
  const Memory strays = store.queue().borrow(Space::device, round_up(store.size(), 8));
  mark_strays(strays);
  const Index rows_per_round = std::max<Index>(1, options.buffer_bytes / particle_bytes);
  with_positions(store,
                 [&](auto* positions) { Migration(call, store, excused).run(positions, strays, rows_per_round); });
}

void migrate(std::string_view call, Store& store, const particles::MigrateOptions& options) {
  with_positions(store, [&](auto* positions) {
    using Kernel = MoveAndMark<std::remove_pointer_t<decltype(positions)>, StayPut>;
    migrate(call, store, options, [&](const Memory& strays) {
      launch_simd(store.queue(), "kshard::particles::mark_strays",
                  BoxLoop<1, Kernel>({{0}, {store.size()}}, Kernel(store, {}, strays)));
    });
  });
}

}  // namespace kshard::detail::swarm
