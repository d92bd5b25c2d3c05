#include "array/storage.hpp"
#include "core/job.hpp"
#include "io/catalog.hpp"
#include "io/raw_file.hpp"
#include "io/streaming.hpp"

#include <kshard/core/detail/launch.hpp>
#include <kshard/layout/detail/slabs.hpp>

namespace kshard::detail {
namespace {

/// After a failure the ranks go on without the file, until they next agree.
constexpr Index rounds_between_agreements = 256;

bool is_one_span(const Region& box, const std::vector<Index>& shape) {
  int d = 0;
  while (d + 1 < box.lo.rank() && box.shape()[d] == 1) ++d;
  for (++d; d < box.lo.rank(); ++d) {
    if (box.shape()[d] != shape[static_cast<std::size_t>(d)]) return false;
  }
  return true;
}

/// The chunks that a box touches.
Region chunks_in(const Window& window) {
  Region chunks = window.box;
  for (int d = 0; d < chunks.lo.rank(); ++d) {
    chunks.lo[d] /= window.chunks[d];
    chunks.hi[d] = window.box.shape()[d] == 0 ? chunks.lo[d] : ceil_div(chunks.hi[d], window.chunks[d]);
  }
  return chunks;
}

/// Where long runs of the file come from one shard each, a slab is one run. Its owner can then write it in place, and
/// any other rank while it is in cache.
Index slab_elements(const AnyArray& array, const Window& window, const Streaming& how) {
  const Index most = how.slab_bytes / array.element_type().bytes;
  Index run = 1;
  for (int d = array.rank() - 1; d >= 0; --d) {
    run *= array.layout().largest_shard()[d];
    if (!array.layout().axes(d).empty()) break;
  }
  const bool is_long = run * array.element_type().bytes >= Index{256} << 10;
  return is_long && window.offset >= 0 && std::is_sorted(window.array_axes.begin(), window.array_axes.end()) &&
                 !gpu_style()
             ? std::min(run, most)
             : most;
}

/// While one exists, the root holds no lock on a file that goes through MPI-IO.
class Unlocked {
 public:
  Unlocked(const FileState& file, bool is_raw) : store_(is_raw && file.store ? &*file.store : nullptr) {
    if (store_ != nullptr) store_->set_locked(false);
  }
  Unlocked(const Unlocked&) = delete;
  Unlocked& operator=(const Unlocked&) = delete;
  ~Unlocked() {
    if (store_ != nullptr) failure_of([&] { store_->set_locked(true); });
  }

 private:
  const Store* store_;
};

/// Each porter, a rank that touches the file, takes a run of consecutive slabs, one in each round. A slab is made of
/// whole chunks, so that none is compressed twice.
class Rounds {
 public:
  Rounds(const FileState& file, const AnyArray& array, const Window& window, const Streaming& how, bool is_writing)
      : array_(array),
        window_(window),
        call_(how.call),
        is_writing_(is_writing),
        is_raw_(how.mode == io::Mode::parallel && window.offset >= 0),
        unlocked_(file, is_raw_),
        root_(in_call(call_, [&] { return rank_order(file.mesh, array.mesh()); }).to_target(0)),
        chunks_(chunks_in(window)),
        slabs_(chunks_.shape(), slab_elements(array, window, how) / window.chunks.size()),
        shares_(Cuts::even(slabs_.count(), is_raw_ ? porter_count(how) : 1)) {
    for (int porter = 0; porter < shares_.blocks(); ++porter) {
      if (rank_of_porter(porter) == array.mesh().rank()) me_ = porter;
    }
    const Index bytes = std::min(slabs_.largest() * window.chunks.size(), window.box.shape().size()) * type().bytes;
    for (Memory& buffer : buffers_) {
      buffer = allocate_everywhere(call_, array.mesh(), Space::host, me_ ? bytes : 0, bytes, "kshard::slab");
    }
    if (is_raw_)
      team().agree(call_, [&] {
        if (me_) raw_.emplace(window.location, file.path, is_writing);
      });
  }

  Index count() const { return shares_.longest(); }

  /// Starts to move the slabs of a round. As far as a few slabs of workspace allow, MPI needs no calls to finish that.
  std::shared_ptr<Exchange> start(Index round) {
    Plan plan;
    plan.rank = array_.mesh().rank();
    plan.ranks = array_.mesh().size();
    for (int porter = 0; porter < shares_.blocks(); ++porter) {
      if (const std::optional<Region> region = slab(porter, round)) plan.append(plan_for(*region, porter), 0);
    }
    slab_data_[round % 2] = buffer(round).data();
    if (is_writing_ && is_one_run_of_own(plan)) {
      slab_data_[round % 2] = array_.state().memory.data() + plan.locals[0].source.offset * type().bytes;
      plan.locals.clear();
    }
    const Route route = is_writing_ ? Route{Space::device, Space::host} : Route{Space::host, Space::device};
    auto exchange = std::make_shared<Exchange>(array_.mesh().state().network, plan, std::vector{type()}, route);
    const Memory& cells = array_.state().memory;
    is_writing_ ? exchange->bind(0, cells, buffer(round)) : exchange->bind(0, buffer(round), cells);
    exchange->start(true, Index{32} << 20);
    return exchange;
  }

  /// Writes or reads this rank's slab of a round.
  void touch_file(Index round, SlabAccess access) {
    const std::optional<Region> region = me_ ? slab(*me_, round) : std::nullopt;
    std::byte* const data = is_writing_ ? slab_data_[round % 2] : buffer(round).data();
    if (region && !failure_) {
      failure_ = failure_of([&] {
        if (!raw_) return access(*region, data);
        raw_->transfer(window_.offset + bytes_before(*region), data, region->shape().size() * type().bytes);
      });
    }
  }

  bool has_failed(Index round) const { return (round + 1) % rounds_between_agreements == 0 && !team().all(!failure_); }

  void end() {
    team().agree(call_, [&] {
      if (failure_) throw Error(*failure_);
      if (raw_) raw_->close(is_writing_ && window_.is_temporary);
    });
  }

 private:
  const ElementType& type() const { return array_.element_type(); }
  const Team& team() const { return network_of(array_.mesh()).all(); }
  const Memory& buffer(Index round) const { return buffers_[round % 2]; }

  static bool is_one_run_of_own(const Plan& plan) {
    return !gpu_style() && plan.receives.empty() && plan.locals.size() == 1 &&
           plan.locals[0].source.strides == plan.locals[0].target.strides;
  }

  int porter_count(const Streaming& how) const {
    int wanted = how.ranks;
    if (wanted == automatic) {
      wanted = network_of(array_.mesh()).node().rank() == 0 ? 1 : 0;
      call_and_wait(MPI_Iallreduce, MPI_IN_PLACE, &wanted, 1, MPI_INT, MPI_SUM, team().comm());
    }
    return static_cast<int>(std::clamp<Index>(slabs_.count(), 1, std::min(wanted, team().size())));
  }

  int rank_of_porter(int porter) const {
    return static_cast<int>((root_ + Cuts::even(team().size(), shares_.blocks()).begin(porter)) % team().size());
  }

  std::optional<Region> slab(int porter, Index round) const {
    if (shares_.begin(porter) + round >= shares_.end(porter)) return std::nullopt;
    Region region = slabs_[shares_.begin(porter) + round];
    for (int d = 0; d < region.lo.rank(); ++d) {
      region.lo[d] = std::max((chunks_.lo[d] + region.lo[d]) * window_.chunks[d], window_.box.lo[d]);
      region.hi[d] = std::min((chunks_.lo[d] + region.hi[d]) * window_.chunks[d], window_.box.hi[d]);
    }
    return region;
  }

  Index bytes_before(const Region& region) const {
    const Dims strides = row_major_strides(window_.box.shape());
    Index elements = 0;
    for (int d = 0; d < strides.rank(); ++d) elements += (region.lo[d] - window_.box.lo[d]) * strides[d];
    return elements * type().bytes;
  }

  Plan plan_for(const Region& region, int porter) const {
    const Layout layout = Layout::on_one_rank(region.shape(), team().size(), rank_of_porter(porter));
    const Storage slab{layout, Dims::filled(layout.rank(), 0)};
    IndexMap map;
    for (int d = 0; d < layout.rank(); ++d) {
      map.push_back(
          {static_cast<int>(window_.array_axes[d]), d, {Run{region.shape()[d], region.lo[d] - window_.box.lo[d], 0}}});
    }
    return is_writing_ ? plan_transfer(storage_of(array_), slab, map, team().rank())
                       : plan_transfer(slab, storage_of(array_), inverse(map), team().rank());
  }

  const AnyArray& array_;
  const Window& window_;
  std::string_view call_;
  bool is_writing_;
  bool is_raw_;
  Unlocked unlocked_;
  int root_;
  Region chunks_;
  Slabs slabs_;
  Cuts shares_;
  std::optional<int> me_;
  Memory buffers_[2];
  std::byte* slab_data_[2] = {};  // to write: in a buffer, or in the array itself
  std::optional<RawFile> raw_;
  std::optional<std::string> failure_;
};

}  // namespace

Window window_of(const Store& store, hid_t dataset, const ElementType& type, const Region& box,
                 const Dims& array_axes) {
  const io::DatasetInfo info = h5::describe(dataset, "");
  Window window{box, array_axes, Dims::filled(box.lo.rank(), 1), -1, store.location(), store.is_temporary()};
  for (std::size_t d = 0; d < info.chunks.size(); ++d) window.chunks[static_cast<int>(d)] = info.chunks[d];
  const bool is_own_type = H5Tequal(h5::Id(H5Dget_type(dataset)), h5::type_for(type)) > 0;
  if (!info.chunks.empty() || H5Dget_storage_size(dataset) == 0 || !is_own_type || !is_one_span(box, info.shape))
    return window;
  // A link may lead to a dataset of another file.
  if (const haddr_t start = H5Dget_offset(dataset); start != HADDR_UNDEF && h5::is_in_file(dataset, store.id())) {
    Index first = 0;
    for (int d = 0; d < box.lo.rank(); ++d) first = first * info.shape[static_cast<std::size_t>(d)] + box.lo[d];
    window.offset = static_cast<Index>(start) + first * type.bytes;
  }
  return window;
}

void expect_valid(const Streaming& how) {
  if (how.slab_bytes < 1 || how.slab_bytes > (Index{128} << 20)) {
    fail("{}: slab_bytes must be from 1 to 2^27, not {}", how.call, how.slab_bytes);
  }
  if (how.ranks < 1 && how.ranks != automatic)
    fail("{}: at least one rank must touch the file, not {}", how.call, how.ranks);
}

void stream_out(const FileState& file, const AnyArray& array, const Window& window, const Streaming& how,
                SlabAccess access) {
  Rounds rounds(file, array, window, how, true);
  std::shared_ptr<Exchange> next = rounds.start(0);
  for (Index round = 0; round < rounds.count() && !rounds.has_failed(round); ++round) {
    std::exchange(next, rounds.start(round + 1))->finish();
    rounds.touch_file(round, access);
  }
  next->finish();
  rounds.end();
}

void stream_in(const FileState& file, const AnyArray& array, const Window& window, const Streaming& how,
               SlabAccess access) {
  Rounds rounds(file, array, window, how, false);
  std::shared_ptr<Exchange> last;
  for (Index round = 0; round < rounds.count() && !rounds.has_failed(round); ++round) {
    rounds.touch_file(round, access);
    if (const auto earlier = std::exchange(last, rounds.start(round))) earlier->finish();
  }
  if (last) last->finish();
  rounds.end();
}

}  // namespace kshard::detail
