#include "array/storage.hpp"
#include "io/aggregators.hpp"
#include "io/shared_span.hpp"
#include "io/streaming.hpp"
#include "platform/affinity.hpp"
#include "platform/job.hpp"

#include <kshard/core/detail/launch.hpp>
#include <kshard/layout/detail/slabs.hpp>

#include <future>
#include <thread>

namespace kshard::detail {
namespace {

/// After a failure the ranks go on without the file, until they next agree.
constexpr Index rounds_between_agreements = 256;
constexpr Index max_workspace = Index{32} << 20;

/// The chunks that a box touches.
Region chunks_in(const Window& window) {
  Region chunks = window.box;
  for (int d = 0; d < chunks.lo.rank(); ++d) {
    chunks.lo[d] /= window.chunks[d];
    chunks.hi[d] = window.box.shape()[d] == 0 ? chunks.lo[d] : ceil_div(chunks.hi[d], window.chunks[d]);
  }
  return chunks;
}

/// The elements of a long run of the file that comes from one shard, or 0 if runs are short. With slabs of that size,
/// nothing needs to be put together before it is written.
Index long_run(const AnyArray& array, const Window& window) {
  Index run = 1;
  for (int d = array.rank() - 1; d >= 0; --d) {
    run *= array.layout().largest_shard()[d];
    if (!array.layout().axes(d).empty()) break;
  }
  const bool is_long = run * array.element_type().bytes >= Index{256} << 10;
  const bool is_in_order = std::is_sorted(window.array_axes.begin(), window.array_axes.end());
  return is_long && is_in_order && window.offset >= 0 && !unconverted_queue().tuning().gpu_kernels ? run : 0;
}

/// Each aggregator, a rank that touches the file, takes a run of consecutive slabs, one in each round. A slab is made
/// of whole chunks, so that none is compressed twice.
class Rounds {
 public:
  Rounds(const FileState& file, const AnyArray& array, const Window& window, const Streaming& how, bool is_writing,
         SlabAccess access)
      : file_(file),
        array_(array),
        window_(window),
        call_(how.call),
        is_writing_(is_writing),
        access_(access),
        run_(long_run(array, window)),
        chunks_(chunks_in(window)),
        slabs_(chunks_.shape(),
               std::min(how.slab_bytes / type().bytes, run_ > 0 ? run_ : how.slab_bytes) / window.chunks.size()),
        aggregators_(open(how)),
        shares_(Cuts::even(slabs_.count(), static_cast<int>(aggregators_.size()))) {
    const auto own = std::find(aggregators_.begin(), aggregators_.end(), communicator().rank());
    if (own != aggregators_.end()) me_ = static_cast<int>(own - aggregators_.begin());
    const Index bytes = std::min(slabs_.largest() * window.chunks.size(), window.box.shape().size()) * type().bytes;
    for (Memory& buffer : buffers_) {
      buffer = allocate_everywhere(call_, array.mesh(), Space::host, me_ ? bytes : 0, bytes, "kshard::slab");
    }
  }

  Index count() const { return shares_.longest(); }

  /// Starts to move the slabs of a round. As far as a few slabs of workspace allow, MPI needs no calls to finish that.
  std::shared_ptr<Exchange> start(Index round) {
    std::shared_ptr<Exchange> exchange = exchange_for(round);
    exchange->start(true, max_workspace);
    return exchange;
  }

  /// Whether one rank writes long runs, which all come from its node.
  bool can_write_through_ring() const {
    return run_ > 0 && span_.offset >= 0 && aggregators_.size() == 1 && is_on_one_node() && network().ring() != nullptr;
  }

  /// Moves a slab and writes it. If it comes from one peer, it is written straight from the shared memory.
  void write_through_ring(Index round) {
    const std::shared_ptr<Exchange> exchange = exchange_for(round);
    const bool is_diverted = exchange->divert_to([&](Index offset, const std::byte* part, Index bytes) {
      attempt([&] { raw_->write(span_.offset + bytes_before(*slab(*me_, round)) + offset, part, bytes); });
    });
    exchange->run();
    if (!is_diverted) touch_file(round);
  }

  /// Writes or reads this rank's slab of a round.
  void touch_file(Index round) {
    const std::optional<Region> region = me_ ? slab(*me_, round) : std::nullopt;
    if (!region) return;
    std::byte* const data = is_writing_ ? slab_data_[round % 2] : buffer(round).data();
    attempt([&] {
      if (raw_ == nullptr) {
        const h5::Silence silence;
        return file_.store->checked([&] { access_(*region, data); });
      }
      const Index offset = span_.offset + bytes_before(*region);
      const Index bytes = region->shape().size() * type().bytes;
      if (is_writing_) return raw_->write(offset, data, bytes);
      if (raw_->read(offset, data, bytes) < bytes) fail("cannot read '{}': it is truncated", raw_->shown());
    });
  }

  /// The same on another thread, while this one fetches the next slab from its peers or its GPU.
  std::future<void> touch_file_meanwhile(Index round) {
    const bool has_next = me_ && slab(*me_, round + 1);
    // Where no thread can be had, it runs when it is awaited.
    return std::async(has_next ? std::launch::async | std::launch::deferred : std::launch::deferred,
                      [this, round, caller = std::this_thread::get_id()] {
                        if (std::this_thread::get_id() != caller && openmp_binds_threads())
                          bind_this_thread(cores_of_rank());
                        touch_file(round);
                      });
  }

  bool has_failed(Index round) const {
    return (round + 1) % rounds_between_agreements == 0 && !communicator().all(!failure_);
  }

  void end() {
    const bool shares_writing = is_writing_ && raw_ != nullptr && (own_file_ || aggregators_.size() > 1);
    communicator().agree(call_, [&] {
      if (failure_) throw Error(*failure_);
      if (shares_writing) raw_->sync();
    });
    if (shares_writing && file_.is_root() && !is_on_one_node())
      span_.drop_from_cache(*raw_, window_.box.shape().size() * type().bytes);
  }

 private:
  const ElementType& type() const { return array_.element_type(); }
  const Network& network() const { return network_of(array_.mesh()); }
  const Communicator& communicator() const { return network().all(); }
  bool is_on_one_node() const { return network().node().size() == communicator().size(); }
  const Memory& buffer(Index round) const { return buffers_[round % 2]; }

  /// Chooses the aggregators, and gives them the file unless the elements go through HDF5.
  std::vector<int> open(const Streaming& how) {
    const int root = in_call(call_, [&] { return rank_order(file_.mesh, array_.mesh()); }).to_target(0);
    const Index bytes = window_.box.shape().size() * type().bytes;
    if (window_.offset < 0 || bytes < min_shared_bytes) return {root};
    std::vector<int> ranks{root};
    // A memory file system takes one write at a time, and long runs leave a second writer nothing else to do.
    const bool is_one_enough = is_writing_ && run_ > 0 && window_.is_in_memory && is_on_one_node();
    if (how.mode == io::Mode::parallel && !is_one_enough) {
      ranks = choose_aggregators(network(), how.ranks, slabs_.count(), root);
    }
    const bool has_others = ranks != std::vector{root};
    if (!has_others && !(is_writing_ && run_ > 0)) return ranks;

    span_ = file_.ask_root(call_, [&] {
      return is_writing_ ? SharedSpan::to_write(*file_.store, window_.offset, bytes, has_others)
                         : SharedSpan::to_read(*file_.store, window_.offset, bytes);
    });
    if (span_.offset < 0) return {root};
    communicator().agree(call_, [&] {
      if (file_.is_root()) {
        raw_ = &file_.store->bytes().descriptor();
      } else if (std::count(ranks.begin(), ranks.end(), communicator().rank()) > 0) {
        raw_ = &own_file_.emplace(span_.open(file_.path));
      }
    });
    return ranks;
  }

  void attempt(FunctionRef<void()> f) {
    if (!failure_) failure_ = failure_of(f);
  }

  std::shared_ptr<Exchange> exchange_for(Index round) {
    Plan plan = plan_for(round);
    std::byte*& data = slab_data_[round % 2];
    data = buffer(round).data();
    if (is_writing_ && !unconverted_queue().tuning().gpu_kernels && plan.receives.empty() && plan.locals.size() == 1 &&
        plan.locals[0].source.strides == plan.locals[0].target.strides) {
      data = array_.state().memory.data() + plan.locals[0].source.offset * type().bytes;
      plan.locals.clear();
      if (!own_run_access_) own_run_access_.emplace();
    }
    const Route route = is_writing_ ? Route{Space::device, Space::host} : Route{Space::host, Space::device};
    auto exchange = std::make_shared<Exchange>(array_.mesh().state().network, plan, std::vector{type()}, route);
    const Memory& cells = array_.state().memory;
    is_writing_ ? exchange->bind(0, cells, buffer(round)) : exchange->bind(0, buffer(round), cells);
    return exchange;
  }

  Plan plan_for(Index round) const {
    Plan plan;
    plan.rank = communicator().rank();
    plan.ranks = communicator().size();
    for (int aggregator = 0; aggregator < shares_.blocks(); ++aggregator) {
      if (const std::optional<Region> region = slab(aggregator, round)) plan.append(plan_for(*region, aggregator), 0);
    }
    return plan;
  }

  std::optional<Region> slab(int aggregator, Index round) const {
    if (shares_.begin(aggregator) + round >= shares_.end(aggregator)) return std::nullopt;
    Region region = slabs_[shares_.begin(aggregator) + round];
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

  Plan plan_for(const Region& region, int aggregator) const {
    const Layout layout =
        Layout::on_one_rank(region.shape(), communicator().size(), aggregators_[static_cast<std::size_t>(aggregator)]);
    const Storage slab{layout, {}};
    IndexMap map;
    for (int d = 0; d < layout.rank(); ++d) {
      map.push_back(
          {static_cast<int>(window_.array_axes[d]), d, {Run{region.shape()[d], region.lo[d] - window_.box.lo[d], 0}}});
    }
    return is_writing_ ? plan_transfer(storage_of(array_), slab, map, communicator().rank())
                       : plan_transfer(slab, storage_of(array_), inverse(map), communicator().rank());
  }

  const FileState& file_;
  const AnyArray& array_;
  const Window& window_;
  std::string_view call_;
  bool is_writing_;
  SlabAccess access_;
  Index run_;
  Region chunks_;
  Slabs slabs_;
  SharedSpan span_;
  std::optional<Descriptor> own_file_;
  const Descriptor* raw_ = nullptr;  // that one or the root's, unless the elements go through HDF5
  std::vector<int> aggregators_;
  Cuts shares_;
  std::optional<int> me_;
  Memory buffers_[2];
  std::byte* slab_data_[2] = {};  // to write: in a buffer, or in the array itself
  std::optional<DeviceAccess> own_run_access_;
  std::optional<Error> failure_;
};

}  // namespace

void expect_valid(const Streaming& how) {
  if (how.slab_bytes < 1 || how.slab_bytes > (Index{128} << 20)) {
    fail("{}: slab_bytes must be from 1 to 2^27, not {}", how.call, how.slab_bytes);
  }
  if (how.ranks < 1 && how.ranks != automatic)
    fail("{}: at least one rank must touch the file, not {}", how.call, how.ranks);
}

void stream_out(const FileState& file, const AnyArray& array, const Window& window, const Streaming& how,
                SlabAccess access) {
  Rounds rounds(file, array, window, how, true, access);
  if (rounds.can_write_through_ring()) {
    for (Index round = 0; round < rounds.count() && !rounds.has_failed(round); ++round)
      rounds.write_through_ring(round);
    return rounds.end();
  }
  rounds.start(0)->finish();
  for (Index round = 0; round < rounds.count() && !rounds.has_failed(round); ++round) {
    std::future<void> writing = rounds.touch_file_meanwhile(round);
    rounds.start(round + 1)->finish();
    writing.get();
  }
  rounds.end();
}

void stream_in(const FileState& file, const AnyArray& array, const Window& window, const Streaming& how,
               SlabAccess access) {
  Rounds rounds(file, array, window, how, false, access);
  std::shared_ptr<Exchange> last;
  for (Index round = 0; round < rounds.count() && !rounds.has_failed(round); ++round) {
    rounds.touch_file(round);
    if (const auto earlier = std::exchange(last, rounds.start(round))) earlier->finish();
  }
  if (last) last->finish();
  rounds.end();
}

}  // namespace kshard::detail
