#include "array/storage.hpp"
#include "comm/transfer.hpp"
#include "core/protection.hpp"
#include "io/aggregators.hpp"
#include "io/two_phase.hpp"
#include "platform/affinity.hpp"

#include <kshard/layout/detail/slabs.hpp>

#include <future>
#include <thread>

namespace kshard::detail {
namespace {

/// The chunks that a box touches.
Region chunks_in(const Hyperslab& hyperslab) {
  Region chunks = hyperslab.box;
  for (int d = 0; d < chunks.lo.rank(); ++d) {
    chunks.lo[d] /= hyperslab.chunks[d];
    chunks.hi[d] = hyperslab.box.shape()[d] == 0 ? chunks.lo[d] : ceil_div(chunks.hi[d], hyperslab.chunks[d]);
  }
  return chunks;
}

/// The elements of a long run of the file that comes from one shard, or 0 if runs are short. With slabs of that size,
/// nothing needs to be put together before it is written.
Index long_run(const AnyArray& array, const Hyperslab& hyperslab) {
  Index run = 1;
  for (int d = array.rank() - 1; d >= 0; --d) {
    run *= array.layout().largest_shard()[d];
    if (!array.layout().axes(d).empty()) break;
  }
  const bool is_long = run * array.element_type().bytes >= Index{256} << 10;
  const bool is_in_order = std::is_sorted(hyperslab.array_axes.begin(), hyperslab.array_axes.end());
  return is_long && is_in_order && hyperslab.offset >= 0 ? run : 0;
}

/// Each aggregator takes consecutive slabs, one in each round. A slab is made of whole chunks, so that none is
/// compressed twice. It lies in host memory, which a finished transfer is done with on any processor.
class SlabPipeline {
 public:
  SlabPipeline(const TwoPhaseIo& io, const AnyArray& array, const Hyperslab& hyperslab, TwoPhaseIo::Access access)
      : io_(io), array_(array), hyperslab_(hyperslab), access_(access) {
    const auto own = std::find(aggregators_.begin(), aggregators_.end(), all_.rank());
    if (own != aggregators_.end()) me_ = static_cast<int>(own - aggregators_.begin());
    const Index bytes = std::min(slabs_.largest() * hyperslab.chunks.size() * type_.bytes, bytes_);
    for (Memory& buffer : buffers_) {
      buffer = allocate_everywhere(io.call, array.mesh(), Space::host, me_ ? bytes : 0, bytes, "kshard::slab");
    }
  }

  void read() {
    Transfer last;
    for (Index round = 0; goes_on_to(round); ++round) {
      touch_file(round);
      std::exchange(last, start(round)).finish();
    }
    last.finish();
    end();
  }

  void write() {
    // Where one rank writes long runs that all come from its node, they need no copy.
    if (run_ > 0 && span_.offset >= 0 && aggregators_.size() == 1 && is_on_one_node_ && network_.ring() != nullptr) {
      for (Index round = 0; goes_on_to(round); ++round) write_through_ring(round);
      return end();
    }
    start(0).finish();
    for (Index round = 0; goes_on_to(round); ++round) {
      std::future<void> writing = touch_file_meanwhile(round);
      start(round + 1).finish();
      writing.get();
    }
    end();
  }

 private:
  /// Chooses the aggregators, and gives them the file unless the elements go through HDF5.
  std::vector<int> open() {
    const FileState& file = io_.file;
    const int root = in_call(io_.call, [&] { return rank_order(file.mesh, array_.mesh()); }).to_target(0);
    if (hyperslab_.offset < 0 || bytes_ < SharedSpan::min_bytes) return {root};
    std::vector<int> ranks{root};
    const bool writes_runs = io_.is_writing && run_ > 0;
    // A memory file system takes one write at a time, and long runs leave a second writer nothing else to do.
    if (io_.mode == io::Mode::parallel && !(writes_runs && hyperslab_.is_in_memory && is_on_one_node_)) {
      ranks = choose_aggregators(network_, io_.aggregators, slabs_.count(), root);
    }
    const bool has_others = ranks != std::vector{root};
    if (!has_others && !writes_runs) return ranks;

    span_ = file.ask_root(io_.call, [&] {
      return io_.is_writing ? SharedSpan::to_write(*file.serial, hyperslab_.offset, bytes_, has_others)
                            : SharedSpan::to_read(*file.serial, hyperslab_.offset, bytes_);
    });
    if (span_.offset < 0) return {root};
    all_.agree(io_.call, [&] {
      if (file.is_root()) {
        raw_ = &file.serial->bytes().descriptor();
      } else if (std::count(ranks.begin(), ranks.end(), all_.rank()) > 0) {
        raw_ = &own_file_.emplace(span_.open(file.path));
      }
    });
    return ranks;
  }

  /// After a failure the ranks go on without the file, until they next agree.
  bool goes_on_to(Index round) const {
    constexpr Index rounds_between_agreements = 256;
    return round < shares_.longest() && ((round + 1) % rounds_between_agreements != 0 || all_.all(!failure_));
  }

  void attempt(FunctionRef<void()> f) {
    if (!failure_) failure_ = failure_of(f);
  }

  void end() {
    const bool shares_writing = io_.is_writing && raw_ != nullptr && (own_file_ || aggregators_.size() > 1);
    all_.agree(io_.call, [&] {
      if (failure_) throw Error(*failure_);
      if (shares_writing) raw_->sync();
    });
    if (shares_writing && io_.file.is_root() && !is_on_one_node_) span_.drop_from_cache(*raw_, bytes_);
  }

  /// Starts to move the slabs of a round. As far as a few slabs of workspace allow, MPI needs no calls to finish that.
  Transfer start(Index round) {
    Transfer transfer = transfer_for(round);
    transfer.start({true, Index{32} << 20});
    transfer.wait_until_posted();
    return transfer;
  }

  /// Moves a slab and writes it. If it comes from one peer, it is written straight from the shared memory.
  void write_through_ring(Index round) {
    const Transfer transfer = transfer_for(round);
    const bool is_diverted = transfer.divert_to([&](Index offset, const std::byte* part, Index bytes) {
      attempt([&] { raw_->write(offset_of(*slab(*me_, round)) + offset, part, bytes); });
    });
    transfer.run();
    if (!is_diverted) touch_file(round);
  }

  /// Writes or reads this rank's slab of a round.
  void touch_file(Index round) {
    const std::optional<Region> region = me_ ? slab(*me_, round) : std::nullopt;
    if (!region) return;
    std::byte* const data = io_.is_writing ? slab_data_[round % 2] : buffers_[round % 2].data();
    attempt([&] {
      if (raw_ == nullptr) {
        const h5::Silence silence;
        return io_.file.serial->checked([&] { access_(*region, data); });
      }
      const Index bytes = region->shape().size() * type_.bytes;
      if (io_.is_writing) return raw_->write(offset_of(*region), data, bytes);
      if (raw_->read(offset_of(*region), data, bytes) < bytes)
        fail(ErrorCode::damaged_file, "cannot read '{}': it is truncated", raw_->shown());
    });
  }

  /// The same on another thread, while this one fetches the next slab from its peers or its GPU.
  std::future<void> touch_file_meanwhile(Index round) {
    const auto task = [this, round, caller = std::this_thread::get_id()] {
      if (std::this_thread::get_id() != caller && openmp_binds_threads()) bind_this_thread(cores_of_rank());
      touch_file(round);
    };
    // Where no thread can be had, it runs when it is awaited.
    const bool has_next = me_ && slab(*me_, round + 1);
    return std::async(has_next ? std::launch::async | std::launch::deferred : std::launch::deferred, task);
  }

  Transfer transfer_for(Index round) {
    CommSchedule schedule = plan_for(round);
    const Memory& cells = array_.state().memory;
    const Memory& buffer = buffers_[round % 2];
    if (!io_.is_writing) return Transfer::of(array_.mesh(), schedule, {{type_, buffer, cells}}, {Space::host});
    slab_data_[round % 2] = buffer.data();
    if (host_reads_array_ && schedule.receives.empty() && schedule.locals.size() == 1 &&
        schedule.locals[0].source.strides == schedule.locals[0].target.strides) {
      slab_data_[round % 2] = cells.data() + schedule.locals[0].source.offset * type_.bytes;
      schedule.locals.clear();
      if (!array_access_) array_access_.emplace(&queue_of(array_));
    }
    return Transfer::of(array_.mesh(), schedule, {{type_, cells, buffer}}, {Space::device, Space::host});
  }

  CommSchedule plan_for(Index round) const {
    CommSchedule schedule;
    schedule.rank = all_.rank();
    schedule.ranks = all_.size();
    for (int aggregator = 0; aggregator < shares_.blocks(); ++aggregator) {
      const std::optional<Region> region = slab(aggregator, round);
      if (!region) continue;
      const Dims shape = region->shape();
      const Layout layout =
          Layout::on_one_rank(shape, schedule.ranks, aggregators_[static_cast<std::size_t>(aggregator)]);
      IndexMap map;
      for (int d = 0; d < shape.rank(); ++d) {
        const Run run{shape[d], region->lo[d] - hyperslab_.box.lo[d], 0};
        map.push_back({static_cast<int>(hyperslab_.array_axes[d]), d, {run}});
      }
      schedule.append(io_.is_writing ? plan_transfer(storage_of(array_), {layout, {}}, map, schedule.rank)
                                     : plan_transfer({layout, {}}, storage_of(array_), inverse(map), schedule.rank),
                      0);
    }
    return schedule;
  }

  std::optional<Region> slab(int aggregator, Index round) const {
    if (shares_.begin(aggregator) + round >= shares_.end(aggregator)) return std::nullopt;
    Region region = slabs_[shares_.begin(aggregator) + round];
    for (int d = 0; d < region.lo.rank(); ++d) {
      region.lo[d] = std::max((chunks_.lo[d] + region.lo[d]) * hyperslab_.chunks[d], hyperslab_.box.lo[d]);
      region.hi[d] = std::min((chunks_.lo[d] + region.hi[d]) * hyperslab_.chunks[d], hyperslab_.box.hi[d]);
    }
    return region;
  }

  /// In the file, of a slab of the span.
  Index offset_of(const Region& region) const {
    const Region& box = hyperslab_.box;
    Index elements = 0;
    for (int d = 0; d < box.lo.rank(); ++d) elements = elements * box.shape()[d] + region.lo[d] - box.lo[d];
    return span_.offset + elements * type_.bytes;
  }

  const TwoPhaseIo& io_;
  const AnyArray& array_;
  const Hyperslab& hyperslab_;
  TwoPhaseIo::Access access_;
  const ElementType& type_ = array_.element_type();
  const Network& network_ = network_of(array_.mesh());
  const Communicator& all_ = network_.all();
  bool is_on_one_node_ = network_.node().size() == all_.size();
  bool host_reads_array_ = !queue_of(array_).tuning().gpu_kernels;
  Index bytes_ = hyperslab_.box.shape().size() * type_.bytes;
  Index run_ = host_reads_array_ ? long_run(array_, hyperslab_) : 0;
  Region chunks_ = chunks_in(hyperslab_);
  Slabs slabs_{chunks_.shape(),
               std::min(io_.slab_bytes / type_.bytes, run_ > 0 ? run_ : io_.slab_bytes) / hyperslab_.chunks.size()};
  SharedSpan span_;
  std::optional<Descriptor> own_file_;
  const Descriptor* raw_ = nullptr;  // that one or the root's, unless the elements go through HDF5
  std::vector<int> aggregators_ = open();
  Cuts shares_ = Cuts::even(slabs_.count(), static_cast<int>(aggregators_.size()));
  std::optional<int> me_;
  Memory buffers_[2];
  std::byte* slab_data_[2] = {};  // to write: in a buffer, or in the array itself
  std::optional<DeviceAccess> array_access_;
  std::optional<Error> failure_;
};

}  // namespace

void TwoPhaseIo::expect_valid() const {
  if (slab_bytes < 1 || slab_bytes > 1 << 27) fail("{}: slab_bytes must be from 1 to 2^27, not {}", call, slab_bytes);
  if (aggregators < 1 && aggregators != automatic)
    fail("{}: at least one rank must touch the file, not {}", call, aggregators);
}

void TwoPhaseIo::run(const AnyArray& array, const Hyperslab& hyperslab, Access access) const {
  SlabPipeline pipeline(*this, array, hyperslab, access);
  is_writing ? pipeline.write() : pipeline.read();
}

}  // namespace kshard::detail
