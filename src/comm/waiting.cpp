#include "comm/process_group.hpp"
#include "comm/stall.hpp"
#include "comm/waiting.hpp"
#include "core/context.hpp"
#include "platform/job.hpp"

#include <algorithm>
#include <chrono>
#include <thread>
#include <utility>

namespace kshard::detail {
namespace {

bool is_all_finished() {
  bool is_finished = true;
  Context::for_each([&](const Context& context) { is_finished = is_finished && context.started.empty(); });
  return is_finished;
}

/// Another rank may be waiting for a plan that this one has dropped.
void finish_dropped_plans() {
  const auto cause = failure_of([] {
    if (wait_until([] { return is_all_finished(); }, 10)) return;
    warn("a started plan was never finished; start each plan on every rank");
    abandon_all();
  });
  if (cause) abort_job(*cause);
}

/// Tells how long nothing has moved, and seldom reads the clock.
class IdleTime {
 public:
  static constexpr Index spins = 64;

  void reset() { polls_ = 0; }

  void count_poll() {
    if (++polls_ % spins != 0) return;
    now_ = std::chrono::duration<double>(std::chrono::steady_clock::now().time_since_epoch()).count();
    if (polls_ != spins) return;
    start_ = now_;
    stall = {};
  }

  bool has_spun() const { return polls_ >= spins; }
  bool exceeds(double seconds) const { return has_spun() && now_ - start_ > seconds; }
  double seconds() const { return now_ - start_; }

  Stall stall;

 private:
  Index polls_ = 0;
  double start_ = 0;
  double now_ = 0;
};

IdleTime idle_time;

constexpr double seconds_before_comparing_calls = 0.5;

using AwaitedRanks = FunctionRef<std::vector<int>()>;

/// `own` gives the ranks that the caller waits for, besides those of the started operations.
void watch_for_stall(AwaitedRanks own) {
  if (!idle_time.exceeds(seconds_before_comparing_calls)) return;
  idle_time.stall.watch(idle_time.seconds(), [&] {
    std::vector<int> ranks = own();
    Context::for_each([&](const Context& context) {
      for (const auto& operation : context.started) {
        for (const int rank : operation->awaited_ranks()) ranks.push_back(rank);
      }
    });
    return ranks;
  });
}

bool poll_once(AwaitedRanks awaited, bool is_waiting) {
  bool moved = false;
  Context::for_each([&](Context& context) {
    auto& operations = context.started;
    for (const auto& operation : operations) moved = operation->advance() || moved;
    const auto is_done = [](const auto& operation) { return !operation->is_running(); };
    operations.erase(std::remove_if(operations.begin(), operations.end(), is_done), operations.end());
    is_waiting = is_waiting || !operations.empty();
  });
  moved ? idle_time.reset() : idle_time.count_poll();
  // Here and not in `wait_until`, so that a user's loop over `progress` ends too.
  if (idle_time.exceeds(seconds_before_comparing_calls)) ProcessGroup::compare_calls();
  if (is_waiting) watch_for_stall(awaited);
  return moved;
}

bool poll_until(FunctionRef<bool()> is_done, double seconds, AwaitedRanks awaited) {
  for (idle_time.reset(); !is_done();) {
    poll_once(awaited, true);
    if (idle_time.exceeds(seconds)) return false;
    // Where ranks outnumber cores, the peer cannot run until this rank makes way. Elsewhere it costs a microsecond.
    if (idle_time.has_spun()) std::this_thread::yield();
  }
  return true;
}

constexpr auto nobody = [] { return std::vector<int>(); };

// NOLINTNEXTLINE(readability-non-const-parameter,modernize-avoid-variadic-functions): MPI fixes the signature
void abort_with_mpi_error(MPI_Comm* /*comm*/, int* code, ...) {
  char text[MPI_MAX_ERROR_STRING] = {};
  int length = 0;
  int kind = 0;
  MPI_Error_string(*code, text, &length);
  MPI_Error_class(*code, &kind);
  if (kind != MPI_ERR_TRUNCATE) abort_job(fmt::format("MPI failed: {}", text));
  abort_job("the ranks make different calls, with messages of different sizes; KSHARD_CHECK=1 shows the calls");
}

}  // namespace

MPI_Comm from_fortran(MPI_Fint comm) { return MPI_Comm_f2c(comm); }

bool any_thread_may_call_mpi() {
  int level = MPI_THREAD_SINGLE;
  MPI_Query_thread(&level);
  return level >= MPI_THREAD_SERIALIZED;
}

bool mpi_is_running() {
  int started = 0;
  int stopped = 0;
  MPI_Initialized(&started);
  MPI_Finalized(&stopped);
  return started != 0 && stopped == 0;
}

std::string host_name() {
  char name[MPI_MAX_PROCESSOR_NAME] = {};
  int length = 0;
  MPI_Get_processor_name(name, &length);
  return name;
}

int rank_in(MPI_Comm comm) {
  int rank = 0;
  MPI_Comm_rank(comm, &rank);
  return rank;
}

int size_of(MPI_Comm comm) {
  int size = 0;
  MPI_Comm_size(comm, &size);
  return size;
}

std::vector<int> translate_ranks(MPI_Comm from, const std::vector<int>& ranks, MPI_Comm to) {
  if (ranks.empty()) return {};
  MPI_Group groups[2];
  MPI_Comm_group(from, &groups[0]);
  MPI_Comm_group(to, &groups[1]);
  std::vector<int> translated(ranks.size());
  MPI_Group_translate_ranks(groups[0], static_cast<int>(ranks.size()), ranks.data(), groups[1], translated.data());
  for (MPI_Group& group : groups) MPI_Group_free(&group);
  return translated;
}

MPI_Comm duplicate_of(MPI_Comm comm) {
  MPI_Comm copy = MPI_COMM_NULL;
  MPI_Request request = MPI_REQUEST_NULL;
  if (MPI_Comm_idup(comm, &copy, &request) != MPI_SUCCESS) abort_job("MPI cannot make another communicator");
  wait(request);
  return copy;
}

std::optional<int> probe_any(MPI_Comm comm, int tag) {
  int is_there = 0;
  MPI_Status status;
  MPI_Iprobe(MPI_ANY_SOURCE, tag, comm, &is_there, &status);
  return is_there != 0 ? std::optional(status.MPI_SOURCE) : std::nullopt;
}

std::string receive_text(MPI_Comm comm, int source, int tag) {
  MPI_Status status;
  int length = 0;
  MPI_Probe(source, tag, comm, &status);
  MPI_Get_count(&status, MPI_CHAR, &length);
  std::string text(static_cast<std::size_t>(length), '\0');
  MPI_Recv(text.data(), length, MPI_CHAR, source, tag, comm, MPI_STATUS_IGNORE);
  return text;
}

void attach_job() {
  this_job.rank = rank_in(MPI_COMM_WORLD);
  this_job.abort = [] {
    if (!mpi_is_running()) return;
    // Once it hears of an abort, MPICH's launcher drops the output that it has not yet passed on, and so the cause.
    std::this_thread::sleep_for(std::chrono::milliseconds(200));
    MPI_Abort(MPI_COMM_WORLD, 1);
  };
}

void at_mpi_finalize(void (*f)()) {
  const auto on_finalize = [](MPI_Comm, int, void* function, void*) -> int {
    reinterpret_cast<void (*)()>(function)();
    return MPI_SUCCESS;
  };
  int key = MPI_KEYVAL_INVALID;
  MPI_Comm_create_keyval(MPI_COMM_NULL_COPY_FN, on_finalize, &key, nullptr);
  MPI_Comm_set_attr(MPI_COMM_SELF, key, reinterpret_cast<void*>(f));
  MPI_Comm_free_keyval(&key);
}

void abort_on_errors(MPI_Comm comm) {
  static MPI_Errhandler handler = MPI_ERRHANDLER_NULL;
  if (handler == MPI_ERRHANDLER_NULL) MPI_Comm_create_errhandler(abort_with_mpi_error, &handler);
  MPI_Comm_set_errhandler(comm, handler);
}

void keep_advancing(Context& context, std::shared_ptr<Operation> operation) {
  if (static bool is_hooked = false; !std::exchange(is_hooked, true)) {
    Kokkos::push_finalize_hook(finish_dropped_plans);
    at_mpi_finalize(finish_dropped_plans);
  }
  context.started.reserve(16);  // so that timing does not decide when it grows
  context.started.push_back(std::move(operation));
  idle_time.reset();
}

void abandon_all() {
  static auto& abandoned = *new std::vector<std::shared_ptr<Operation>>;
  Context::for_each([](Context& context) {
    for (auto& operation : std::exchange(context.started, {})) {
      operation->abandon();
      abandoned.push_back(std::move(operation));
    }
  });
}

bool advance_all() { return poll_once(nobody, false); }

bool wait_until(FunctionRef<bool()> is_done, double seconds) { return poll_until(is_done, seconds, nobody); }

void wait_for_messages(MPI_Comm comm, MPI_Request* requests, const int* peers, std::size_t count) {
  std::size_t done = 0;
  const auto are_done = [&] {
    while (done < count && is_complete(requests[done])) ++done;
    return done == count;
  };
  poll_until(are_done, no_time_limit, [&] {
    std::vector<int> awaited;
    for (std::size_t i = done; i < count; ++i) {
      if (!is_complete(requests[i])) awaited.push_back(peers[i]);
    }
    return translate_ranks(comm, awaited);
  });
}

bool is_complete(MPI_Request& request) {
  int done = 0;
  MPI_Test(&request, &done, MPI_STATUS_IGNORE);
  return done != 0;
}

void cancel_receives(std::vector<MPI_Request> requests) {
  for (MPI_Request& request : requests) {
    if (request != MPI_REQUEST_NULL) MPI_Cancel(&request);
  }
  const double deadline = MPI_Wtime() + 1;
  while (!std::all_of(requests.begin(), requests.end(), is_complete) && MPI_Wtime() < deadline) {
  }
}

void wait(MPI_Request& request) {
  if (const auto cause = failure_of([&] { wait_until([&] { return is_complete(request); }); })) abort_job(*cause);
}

}  // namespace kshard::detail
