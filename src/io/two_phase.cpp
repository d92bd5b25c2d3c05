#include "array/storage.hpp"
#include "comm/transfer.hpp"
#include "core/protection.hpp"
#include "io/parallel_chunks.hpp"
#include "io/two_phase.hpp"
#include "platform/affinity.hpp"

#include <future>
#include <thread>

namespace kshard::detail {
namespace {

/// The elements of a long run of the file that comes from one shard, or 0 if runs are short. With slabs of that size,
/// nothing needs to be put together before it is written.
Index long_run(const AnyArray& array, const Hyperslab& hyperslab) {
  const Index run = run_length(array.layout().largest_shard(), array.shape());
  const bool is_long = run * array.element_type().bytes >= Index{256} << 10;
  const bool is_in_order = std::is_sorted(hyperslab.array_axes.begin(), hyperslab.array_axes.end());
  return is_long && is_in_order && hyperslab.offset >= 0 ? run : 0;
}

std::vector<HostMessage> empty_messages_for(const std::vector<Piece>& pieces) {
  std::vector<HostMessage> messages;
  for (const Piece& piece : pieces) {
    if (messages.empty() || messages.back().peer != piece.peer) messages.push_back({piece.peer});
  }
  return messages;
}

/// Moves the slabs between the ranks, and to or from the file. A slab lies in host memory, which a finished transfer is
/// done with on any processor. A rank has one transfer under way at a time, so one tag serves all of them.
class SlabPipeline {
 public:
  SlabPipeline(const TwoPhaseIo& io, const AnyArray& array, const Hyperslab& hyperslab, hid_t dataset,
               TwoPhaseIo::Access access)
      : io_(io), array_(array), hyperslab_(hyperslab), dataset_(dataset), access_(access) {
    const Index bytes = slabs_.largest() * type_.bytes;
    const bool is_aggregator = aggregators_.number_of(all_.rank()).has_value();
    for (Memory& buffer : buffers_) {
      buffer =
          allocate_everywhere(io.call, array.mesh(), Space::host, is_aggregator ? bytes : 0, bytes, "kshard::slab");
    }
  }

  /// After a failure the ranks go on without the file, until they next agree.
  void run() {
    constexpr Index max_agreements = 64;
    const Index rounds_between_agreements = std::max<Index>(256, ceil_div(rounds_.count(), max_agreements));
    for (Index first = 0; first < rounds_.count() && (first == 0 || all_.all(!failure_));) {
      const Index end = std::min(first + rounds_between_agreements, rounds_.count());
      run_rounds(std::exchange(first, end), end);
    }
    const bool shares_writing = io_.is_writing && raw_ != nullptr && (own_file_ || aggregators_.count() > 1);
    all_.agree(io_.call, [&] {
      if (failure_) throw Error(*failure_);
      if (shares_writing) raw_->sync();
    });
    if (!shares_writing || !io_.file.is_root() || is_on_one_node_) return;
    chunks_ ? drop_from_cache(*raw_) : drop_from_cache(*raw_, span_.offset, bytes_);
  }

 private:
  /// Chooses the aggregators, and gives them the file unless the elements go through HDF5.
  Aggregators open() {
    const FileState& file = io_.file;
    const int root = in_call(io_.call, [&] { return rank_order(file.mesh, array_.mesh()); }).to_target(0);
    Aggregators root_alone(std::vector{root});
    const bool is_span = hyperslab_.offset >= 0 && bytes_ >= SharedSpan::min_bytes;
    if (!is_span && !hyperslab_.has_new_chunks) return root_alone;
    const bool writes_runs = io_.is_writing && run_ > 0;
    // A memory file system takes one write at a time, and long runs leave a second writer nothing else to do.
    const bool may_share =
        io_.mode == io::Mode::parallel && !(writes_runs && hyperslab_.is_in_memory && is_on_one_node_);
    Aggregators chosen = may_share ? choose_aggregators(network_, io_.aggregators, slabs_.count(), root) : root_alone;
    const bool has_others = chosen.count() > 1 || chosen.rank_of(0) != root;
    if (!has_others && !writes_runs) return root_alone;

    span_ = file.ask_root(io_.call, [&] {
      if (!io_.is_writing) return SharedSpan::to_read(*file.serial, hyperslab_.offset, bytes_);
      // Chunks have no places yet, so their writers are checked by bytes past the end.
      JournaledFile& bytes = file.serial->bytes();
      const Index offset =
          is_span ? bytes.redirect(hyperslab_.offset, bytes_) : bytes.redirect(bytes.size(), SharedSpan::min_bytes);
      return SharedSpan::to_write(*file.serial, offset, has_others);
    });
    if (span_.offset < 0) return root_alone;
    if (is_span) {
      open_everywhere(chosen, has_others);
    } else if (const std::optional<Error> error = failure_of([&] { open_everywhere(chosen, has_others); })) {
      if (error->code() != ErrorCode::file_access) throw Error(*error);
      raw_ = nullptr;  // HDF5 writes chunks without a folder in common
      return root_alone;
    } else {
      chunks_.emplace(io_.call, file, dataset_, network_, root, type_, hyperslab_.chunks);
    }
    return chosen;
  }

  void open_everywhere(const Aggregators& aggregators, bool has_others) {
    const FileState& file = io_.file;
    all_.agree(io_.call, [&] {
      if (file.is_root() && (is_on_one_node_ || !has_others)) {
        raw_ = &file.serial->bytes().descriptor();
      } else if (file.is_root() || aggregators.number_of(all_.rank())) {
        raw_ = &own_file_.emplace(span_.open(file.path, !is_on_one_node_));
      }
    });
  }

  void attempt(FunctionRef<void()> f) {
    if (!failure_) failure_ = failure_of(f);
  }

  void run_rounds(Index first, Index end) {
    if (!io_.is_writing) return read(first, end);
    if (chunks_) return write_chunks(first, end);
    // Where one rank writes long runs that all come from its node, they need no copy.
    if (run_ > 0 && span_.offset >= 0 && aggregators_.count() == 1 && is_on_one_node_ && network_.ring() != nullptr) {
      return write_through_ring(first, end);
    }
    write(first, end);
  }

  void read(Index first, Index end) {
    Transfer last;
    for (Index round = rounds_.next(first); round < end; round = rounds_.next(round + 1)) {
      touch_file(round);
      last.finish();
      last = start(transfer_for(round, rounds_.schedule(round, false)));
    }
    last.finish();
  }

  void write(Index first, Index end) {
    Index round = rounds_.next(first);
    if (round < end) fetch(round);
    while (round < end) {
      std::future<void> writing = touch_file_meanwhile(round);
      round = rounds_.next(round + 1);
      if (round < end) fetch(round);
      writing.get();
    }
  }

  /// If a slab comes from one peer, it is written straight from the shared memory.
  void write_through_ring(Index first, Index end) {
    for (Index round = rounds_.next(first); round < end; round = rounds_.next(round + 1)) {
      const Transfer transfer = transfer_for(round, rounds_.schedule(round, true));
      const bool is_diverted = transfer.divert_to([&](Index offset, const std::byte* part, Index bytes) {
        attempt([&] { raw_->write(offset_of(*rounds_.own_slab(round)) + offset, part, bytes); });
      });
      StartOptions options;
      options.tag = slab_tag_;
      transfer.start(options);
      transfer.finish();
      if (!is_diverted) touch_file(round);
    }
  }

  void write_chunks(Index first, Index end) {
    const auto next = [&](Index round) { return io_.file.is_root() ? round : rounds_.next(round); };
    for (Index round = next(first); round < end; round = next(round + 1)) {
      fetch(round);
      chunks_->write(rounds_, round, slab_data_[round % 2], raw_, [&](FunctionRef<void()> f) { attempt(f); });
    }
  }

  /// Moves the slabs of a round to their aggregators. A rank sends only once it is asked, since the messages of all
  /// that are ahead of an aggregator would otherwise pile up in its MPI.
  void fetch(Index round) {
    CommSchedule schedule = rounds_.schedule(round, true);
    network_.exchange(request_tag_, empty_messages_for(schedule.receives), empty_messages_for(schedule.sends));
    start(transfer_for(round, std::move(schedule))).finish();
  }

  /// As far as a few slabs of workspace allow, MPI needs no calls to finish the transfer.
  Transfer start(Transfer transfer) const {
    transfer.start({true, Index{32} << 20, nullptr, nullptr, slab_tag_});
    transfer.wait_until_posted();
    return transfer;
  }

  /// Writes or reads this rank's slab of a round.
  void touch_file(Index round) {
    const std::optional<Region> region = rounds_.own_slab(round);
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
      bind_helper_thread(caller);
      touch_file(round);
    };
    // Where no thread can be had, it runs when it is awaited.
    const bool has_next = rounds_.own_slab(round + 1).has_value();
    return std::async(has_next ? std::launch::async | std::launch::deferred : std::launch::deferred, task);
  }

  Transfer transfer_for(Index round, CommSchedule schedule) {
    const Memory& cells = array_.state().memory;
    const Memory& buffer = buffers_[round % 2];
    if (!io_.is_writing) return Transfer::of(array_.mesh(), schedule, {{type_, buffer, cells}}, {Space::host});
    if (rounds_.own_slab(round)) slab_data_[round % 2] = buffer.data();
    if (host_reads_array_ && schedule.receives.empty() && schedule.locals.size() == 1 &&
        schedule.locals[0].source.strides == schedule.locals[0].target.strides) {
      slab_data_[round % 2] = cells.data() + schedule.locals[0].source.offset * type_.bytes;
      schedule.locals.clear();
      if (!array_access_) array_access_.emplace(&queue_of(array_));
    }
    return Transfer::of(array_.mesh(), schedule, {{type_, cells, buffer}}, {Space::device, Space::host});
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
  hid_t dataset_;
  TwoPhaseIo::Access access_;
  const ElementType& type_ = array_.element_type();
  Network& network_ = network_of(array_.mesh());
  const Communicator& all_ = network_.all();
  bool is_on_one_node_ = network_.is_on_one_node();
  bool host_reads_array_ = !queue_of(array_).tuning().gpu_kernels;
  Index bytes_ = hyperslab_.box.shape().size() * type_.bytes;
  Index run_ = host_reads_array_ ? long_run(array_, hyperslab_) : 0;
  int request_tag_ = network_.next_tag();
  int slab_tag_ = network_.next_tag();
  ChunkedSlabs slabs_{hyperslab_, std::min(io_.slab_bytes / type_.bytes, run_ > 0 ? run_ : io_.slab_bytes)};
  SharedSpan span_;
  std::optional<Descriptor> own_file_;
  const Descriptor* raw_ = nullptr;  // that one or the root's, unless the elements go through HDF5
  std::optional<ParallelChunks> chunks_;
  Aggregators aggregators_ = open();
  SlabRounds rounds_{slabs_, aggregators_, storage_of(array_), all_.rank()};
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

void TwoPhaseIo::run(const AnyArray& array, const Hyperslab& hyperslab, hid_t dataset, Access access) const {
  SlabPipeline(*this, array, hyperslab, dataset, access).run();
}

}  // namespace kshard::detail
