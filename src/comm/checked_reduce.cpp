#include "comm/checked_reduce.hpp"
#include "core/fail.hpp"
#include "platform/job.hpp"

#include <algorithm>
#include <utility>

namespace kshard::detail {
namespace {

struct Header {
  std::uint64_t calls = 0;
  CallLog::OptionalCalls optional;
  bool do_calls_differ = false;
  bool do_optional_arrays_differ = false;
  bool do_optional_arguments_differ = false;
  bool has_check_failed = false;
};

constexpr Index header_bytes = sizeof(Header);
constexpr Index small_bytes = 128 - header_bytes;

/// MPI's callback takes no argument of the user's. One thread calls kshard, and one reduction runs at a time.
struct {
  const Combine* combine = nullptr;
  std::uint64_t calls = 0;
  std::vector<std::byte>* buffer = nullptr;
} current_reduction;

/// `count` is 1. A reduction that was abandoned may still get here, and must not use the `combine` of another.
// NOLINTNEXTLINE(readability-non-const-parameter): MPI fixes the signature
void combine_messages(void* earlier, void* later, int* /*count*/, MPI_Datatype* /*type*/) {
  Header a;
  Header b;
  std::memcpy(&a, earlier, sizeof a);
  std::memcpy(&b, later, sizeof b);
  b.do_calls_differ |= a.do_calls_differ || a.calls != b.calls || b.calls != current_reduction.calls;
  b.do_optional_arrays_differ |= a.do_optional_arrays_differ || a.optional.arrays != b.optional.arrays;
  b.do_optional_arguments_differ |= a.do_optional_arguments_differ || a.optional.arguments != b.optional.arguments;
  b.has_check_failed |= a.has_check_failed;
  std::memcpy(later, &b, sizeof b);
  if (b.do_calls_differ || current_reduction.combine == nullptr) return;
  (*current_reduction.combine)(static_cast<std::byte*>(earlier) + header_bytes,
                               static_cast<std::byte*>(later) + header_bytes);
}

MPI_Datatype message_type(Index value_bytes) {
  MPI_Datatype type = MPI_DATATYPE_NULL;
  MPI_Type_contiguous(static_cast<int>(header_bytes + value_bytes), MPI_BYTE, &type);
  MPI_Type_commit(&type);
  return type;
}

struct ReductionHandles {
  MPI_Op op = MPI_OP_NULL;
  MPI_Datatype small_type = message_type(small_bytes);  // null for the last reductions within MPI_Finalize

  static ReductionHandles& get() {
    static ReductionHandles handles;
    return handles;
  }

 private:
  ReductionHandles() {
    MPI_Op_create(combine_messages, /*commute=*/0, &op);
    at_mpi_finalize([] { MPI_Type_free(&get().small_type); });  // or MPICH warns of a leak
  }
};

/// Returns the combined header, or nothing if the time runs out. The value is valid unless the calls differ.
std::optional<Header> reduce_with_header(MPI_Comm comm, Header header, void* value, Index bytes, Combine combine,
                                         double seconds) {
  const ReductionHandles& handles = ReductionHandles::get();
  // MPI cannot cancel a collective. If the wait throws, the buffer is left to it.
  std::vector<std::byte>* const buffer = current_reduction.buffer != nullptr
                                             ? std::exchange(current_reduction.buffer, nullptr)
                                             : new std::vector<std::byte>;
  buffer->assign(static_cast<std::size_t>(header_bytes + std::max(bytes, small_bytes)), {});
  std::memcpy(buffer->data(), &header, sizeof header);
  std::copy_n(static_cast<const std::byte*>(value), bytes, buffer->data() + header_bytes);

  const bool is_type_kept = bytes <= small_bytes && handles.small_type != MPI_DATATYPE_NULL;
  MPI_Datatype type = is_type_kept ? handles.small_type : message_type(std::max(bytes, small_bytes));
  current_reduction = {&combine, header.calls, nullptr};
  MPI_Request request = start_request(MPI_Iallreduce, MPI_IN_PLACE, buffer->data(), 1, type, handles.op, comm);
  try {
    if (!wait_until([&] { return is_complete(request); }, seconds)) return std::nullopt;
  } catch (...) {
    current_reduction = {};
    throw;
  }
  current_reduction = {nullptr, 0, buffer};
  if (!is_type_kept) MPI_Type_free(&type);

  std::memcpy(&header, buffer->data(), sizeof header);
  std::copy_n(buffer->data() + header_bytes, bytes, static_cast<std::byte*>(value));
  return header;
}

/// What a range of ranks knows of a mismatch.
struct Diagnosis {
  CallSummary first;
  CallSummary other;  // of the first rank that differs from that one, if any does
  Index count = 0;
  Index serials = 0;
  std::uint64_t traffic = 0;
  bool does_traffic_differ = false;
};

void combine_diagnoses(const void* earlier, void* later) {
  Diagnosis a;
  Diagnosis b;
  std::memcpy(&a, earlier, sizeof a);
  std::memcpy(&b, later, sizeof b);
  const auto is_like_first = [&](const CallSummary& calls) { return calls.latest().hash == a.first.latest().hash; };
  if (is_like_first(a.other)) a.other = is_like_first(b.first) ? b.other : b.first;
  a.count = std::max(a.count, b.count);
  a.serials = std::max(a.serials, b.serials);
  a.does_traffic_differ |= b.does_traffic_differ || a.traffic != b.traffic;
  std::memcpy(later, &a, sizeof a);
}

}  // namespace

CheckedReduce::CheckedReduce(std::shared_ptr<ProcessGroup> group, MPI_Comm parent, Index id)
    : group_(std::move(group)), parent_(parent), id_(id), for_small_(duplicate_of(parent)) {}

CheckedReduce::~CheckedReduce() {
  if (!mpi_is_running() || group_->is_stopped()) return;  // a collective may then be under way for good
  MPI_Comm_free(&for_small_);
  for (auto& [bytes, comm] : for_large_) MPI_Comm_free(&comm);
}

bool CheckedReduce::run(void* value, Index bytes, Combine combine) {
  constexpr std::size_t max_sizes = 8;
  if (bytes <= small_bytes) return run_once(for_small_, value, bytes, combine, no_time_limit);
  if (for_large_.count(bytes) == 0) {
    compare_calls();
    if (for_large_.size() == max_sizes) return run_once(parent_, value, bytes, combine, no_time_limit);
    for_large_[bytes] = duplicate_of(parent_);
  }
  return run_once(for_large_[bytes], value, bytes, combine, no_time_limit);
}

void CheckedReduce::compare_calls(double seconds) {
  const auto nothing = [](const void*, void*) {};
  run_once(for_small_, nullptr, 0, nothing, seconds);
}

bool CheckedReduce::run_once(MPI_Comm comm, void* value, Index bytes, Combine combine, double seconds) {
  group_->throw_if_stopped();
  CallLog& log = group_->log();
  const auto size = static_cast<std::uint64_t>(bytes);
  group_->all_reduce_id = mix_hash(mix_hash(0, static_cast<std::uint64_t>(id_)), bytes <= small_bytes ? 0 : size) | 1U;
  Header own{mix_hash(log.hash(), size), log.take_optional()};
  own.has_check_failed = group_->deferred_checks.has_failed();
  const std::optional<Header> all = reduce_with_header(comm, own, value, bytes, combine, seconds);
  if (!all) {
    abort_job(fmt::format("after {} s, not every rank has come to {}; each must make the same calls", seconds,
                          log.latest_call()));
  }
  if (all->do_calls_differ) report_mismatch();
  group_->all_reduce_id = 0;
  if (all->do_optional_arguments_differ && !all->do_optional_arrays_differ) {
    fail(ErrorCode::mismatched_calls,
         "the ranks make different calls: they have filled one array with random numbers from different keys or "
         "ranges. Give every rank the same key, and each draws its own shard; for a stream of a rank's own, call "
         "random::uniform_at or normal_at in a kernel");
  }
  return all->has_check_failed;
}

void CheckedReduce::report_mismatch() {
  CallLog& log = group_->log();
  const CallSummary own = log.summary(log.count());
  Diagnosis diagnosis{own, own, log.count(), log.serials(), log.traffic()};
  reduce_with_header(
      for_small_, {}, &diagnosis, sizeof diagnosis, [](const void* a, void* b) { combine_diagnoses(a, b); },
      no_time_limit);
  group_->all_reduce_id = 0;
  const std::string cause = describe_mismatch(diagnosis.first, diagnosis.other);
  if (diagnosis.does_traffic_differ) ProcessGroup::stop_all(cause);
  log.restart(diagnosis.count, diagnosis.serials);
  throw Error(cause, ErrorCode::mismatched_calls);
}

}  // namespace kshard::detail
