#include "core/strided.hpp"
#include "particles/positions.hpp"
#include "particles/rows.hpp"
#include "particles/shipping.hpp"

#include <kshard/core/detail/box_loop.hpp>
#include <kshard/core/detail/fold.hpp>
#include <kshard/particles/migrate.hpp>

#include <cmath>
#include <numeric>

namespace kshard::detail::swarm {
namespace {

struct StayPut {
  KOKKOS_FORCEINLINE_FUNCTION void operator()(Index /*row*/) const {}
};

/// Wraps a position into the box, and says whether it is then another rank's, or not finite.
template <class T>
struct WrapAndLeave {
  T* positions;
  Home<T> home;
  Shape<3> shape;

  KOKKOS_FORCEINLINE_FUNCTION bool operator()(Index row) const {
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

  /// How many blocks ahead a wrapped coordinate lies, from 0 to `count - 1`.
  template <class T>
  KOKKOS_FUNCTION Index ahead(T x) const {
    const auto cell = static_cast<Index>(x);
    return wrap(partition_point(count, [&](Index block) { return ends[block] <= cell; }) - own, count);
  }
};

/// The largest of each, over particles and then over ranks.
struct Survey {
  Index reach[3];  // in blocks, the shorter way round
  Index rounds;
  Index has_fault;
  Index faulty_id;
};

struct Largest {
  using Value = Survey;
  Survey identity{{}, 0, 0, std::numeric_limits<Index>::min()};

  KOKKOS_FUNCTION static Index larger(Index a, Index b) { return a < b ? b : a; }

  KOKKOS_FUNCTION static Survey combine(Survey a, const Survey& b) {
    for (int d = 0; d < 3; ++d) a.reach[d] = larger(a.reach[d], b.reach[d]);
    a.has_fault = larger(a.has_fault, b.has_fault);
    a.faulty_id = larger(a.faulty_id, b.faulty_id);
    return a;
  }
};

template <class T>
struct SurveyLeaver {
  const T* positions;
  const Index* ids;
  const Row* leavers;
  AxisBlocks axes[3];
  Survey nothing;

  KOKKOS_FUNCTION Survey operator()(Index i) const {
    const Index row = leavers[i];
    Survey survey = nothing;
    for (int d = 0; d < 3; ++d) {
      const T x = positions[3 * row + d];
      if (!std::isfinite(x)) return {{}, 0, 1, ids[row]};
      const Index ahead = axes[d].ahead(x);
      survey.reach[d] = 2 * ahead > axes[d].count ? axes[d].count - ahead : ahead;
    }
    return survey;
  }
};

/// The ranks within a reach of this one, numbered in row-major order of their offsets.
struct Neighbourhood {
  AxisBlocks axes[3];
  Index reach[3];

  KOKKOS_FUNCTION Index width(int d) const { return 2 * reach[d] < axes[d].count ? 2 * reach[d] + 1 : axes[d].count; }

  template <class T>
  KOKKOS_FUNCTION Index slot(const T* x) const {
    Index number = 0;
    for (int d = 0; d < 3; ++d) number = number * width(d) + (axes[d].ahead(x[d]) + reach[d]) % axes[d].count;
    return number;
  }

  std::vector<int> ranks(const Layout& layout, int own) const {
    std::vector<int> all{own};
    for (int d = 0; d < 3; ++d) {
      std::vector<int> wider;
      for (const int rank : all) {
        for (Index step = 0; step < width(d); ++step) {
          const auto block = static_cast<int>(wrap(axes[d].own + step - reach[d], axes[d].count));
          wider.push_back(layout.grid().with_block(rank, layout.axes(d), block));
        }
      }
      all = std::move(wider);
    }
    return all;
  }
};

template <class T>
struct FindSlot {
  const T* positions;
  const Row* leavers;
  Neighbourhood neighbourhood;
  Index* slots;

  KOKKOS_FUNCTION void operator()(Index i) const { slots[i] = neighbourhood.slot(positions + 3 * Index{leavers[i]}); }
};

template <class T>
class Migration {
 public:
  Migration(std::string_view call, Store& store, const std::vector<int>& excused)
      : call_(call), store_(store), excused_(excused) {
    const Layout& layout = store.layout();
    std::vector<Index> ends;
    for (int d = 0; d < 3; ++d) {
      for (int block = 0; block < layout.cuts(d).blocks(); ++block) ends.push_back(layout.cuts(d).end(block));
    }
    const Dims length{static_cast<Index>(ends.size())};
    ends_ = unconverted_queue().borrow(Space::device, length[0] * Index{sizeof(Index)});
    copy(unconverted_queue(), dense(ends_.data(), Space::device, element_type<Index>(), length),
         dense(ends.data(), Space::host, element_type<Index>(), length));
    const Index* first = ends_.as<Index>();
    for (int d = 0; d < 3; ++d) {
      near_.axes[d] = {first, layout.cuts(d).blocks(), layout.block(store.mesh().rank(), d)};
      first += near_.axes[d].count;
    }
  }

  void run(const Memory& strays, Index rows_per_round) {
    const RowList leavers =
        select(strays, store_.size(),
               WrapAndLeave<T>{positions(), Home<T>(store_.box()), store_.layout().shape().as_shape<3>()});
    const Survey survey = survey_ranks(leavers, rows_per_round);
    if (survey.has_fault != 0)
      fail("{}: the position of the particle with id {} is not finite", call_, survey.faulty_id);
    std::copy_n(survey.reach, 3, near_.reach);

    // The last leave first. Their gaps are filled from rows that lie beyond all that are still to leave.
    Index left = leavers.size();
    for (Index round = 0; round < survey.rounds; ++round) {
      const Index count = std::min(left, rows_per_round);
      left -= count;
      send(leavers.data() + left, count);
    }
  }

 private:
  T* positions() const { return store_.positions().memory.template as<T>(); }

  Survey survey_ranks(const RowList& leavers, Index rows_per_round) const {
    const SurveyLeaver<T> kernel{positions(),
                                 store_.ids().memory.template as<Index>(),
                                 leavers.data(),
                                 {near_.axes[0], near_.axes[1], near_.axes[2]},
                                 Largest().identity};
    Survey survey = fold(unconverted_queue(), "kshard::particles::survey", Largest(),
                         BoxLoop<1, SurveyLeaver<T>>({{0}, {leavers.size()}}, kernel));
    survey.rounds = ceil_div(leavers.size(), rows_per_round);
    network_of(store_.mesh()).all().largest(reinterpret_cast<Index*>(&survey), sizeof survey / sizeof(Index));
    return survey;
  }

  void send(const Row* leavers, Index count) {
    std::vector<int> peers = near_.ranks(store_.layout(), store_.mesh().rank());
    const Memory slots = unconverted_queue().borrow(Space::device, count * Index{sizeof(Index)});
    launch_each(unconverted_queue(), "kshard::particles::find_owners", count,
                FindSlot<T>{positions(), leavers, near_, slots.as<Index>()});
    const RowList order = sort_by_key(slots.as<Index>(), count, 0, static_cast<Index>(peers.size()) - 1);

    std::vector<Index> sent(peers.size());
    std::iota(sent.begin(), sent.end(), 1);
    sent = count_below(slots.as<Index>(), order, sent);
    std::adjacent_difference(sent.begin(), sent.end(), sent.begin());
    const Shipping shipping(store_.mesh(), std::move(peers), std::move(sent));
    const Index staying = store_.size() - count;
    store_.reserve(call_, staying + shipping.arrivals(), excused_);

    const RowList rows(count);
    gather_rows(reinterpret_cast<std::byte*>(rows.data()), reinterpret_cast<const std::byte*>(leavers), sizeof(Row),
                order.data(), count);
    std::vector<Cargo> cargo;
    for (const Column& column : store_.columns()) {
      cargo.push_back(
          {column.row_bytes(), unconverted_queue().borrow(Space::device, count * column.row_bytes()), column.memory});
      gather_rows(cargo.back().source.data(), column.memory.data(), column.row_bytes(), rows.data(), count);
      close_gaps(column, store_.size(), leavers, count);
    }
    shipping.deliver(cargo, staying);
    store_.set_size(staying + shipping.arrivals());
  }

  std::string_view call_;
  Store& store_;
  const std::vector<int>& excused_;
  Memory ends_;
  Neighbourhood near_{};
};

}  // namespace

void migrate(std::string_view call, Store& store, const particles::MigrateOptions& options,
             FunctionRef<void(const Memory&)> mark_strays, const std::vector<int>& excused) {
  store.check(call);
  if (options.buffer_bytes < 1) fail("{}: buffer_bytes must be positive, not {}", call, options.buffer_bytes);
  Index particle_bytes = 0;
  for (const Column& column : store.columns()) particle_bytes += column.row_bytes();
  const Memory strays = unconverted_queue().borrow(Space::device, round_up(store.size(), 8));
  mark_strays(strays);
  with_positions(store, [&](auto* positions) {
    Migration<std::remove_pointer_t<decltype(positions)>>(call, store, excused)
        .run(strays, std::max<Index>(1, options.buffer_bytes / particle_bytes));
  });
}

void migrate(std::string_view call, Store& store, const particles::MigrateOptions& options) {
  with_positions(store, [&](auto* positions) {
    using Kernel = MoveAndMark<std::remove_pointer_t<decltype(positions)>, StayPut>;
    migrate(call, store, options, [&](const Memory& strays) {
      for_each_simd("kshard::particles::mark_strays", Box<1>{{0}, {store.size()}}, Kernel(store, {}, strays));
    });
  });
}

}  // namespace kshard::detail::swarm
