#include "comm/placement.hpp"
#include "comm/waiting.hpp"
#include "core/fail.hpp"
#include "platform/affinity.hpp"
#include "platform/job.hpp"
#include "platform/launcher.hpp"

#include <kshard/core/detail/threads.hpp>
#include <kshard/core/runtime.hpp>

#include <chrono>
#include <thread>

namespace kshard {
namespace detail {
namespace {

void start_mpi() {
#ifdef OPEN_MPI
  constexpr bool is_open_mpi = true;
#else
  constexpr bool is_open_mpi = false;
#endif
  if (const auto warning = checks_launch() ? warning_before_mpi(is_open_mpi) : std::nullopt) warn(*warning);
  int provided = 0;
  MPI_Init_thread(nullptr, nullptr, MPI_THREAD_FUNNELED, &provided);
}

void check_world(MPI_Comm world) {
  int size = 0;
  MPI_Comm_size(world, &size);
  if (size > 1 || !checks_launch()) return;
  if (const auto error = lone_rank_error()) throw Error(*error, ErrorCode::invalid_state);
  if (const auto warning = lone_rank_warning()) warn(*warning);
}

/// Gives each of Kokkos's host threads its own part of these cores. OpenMP knows nothing of other ranks, and binds the
/// threads of all that share cores to the same ones.
void bind_kokkos_threads(const std::vector<int>& cores) {
  const DefaultQueue queue;
  const int threads = queue.get().tuning().host_threads;
  on_threads(queue.get(), "kshard::bind_threads", threads, [&](int thread, Index /*begin*/, Index /*end*/) {
    bind_this_thread(part_of_cores(cores, thread, threads));
  });
}

/// Only the lowest rank that is crowded speaks.
void warn_of_crowding(MPI_Comm world) {
  const std::vector<std::string> warnings = crowding_of(placement(world));
  int rank = 0;
  MPI_Comm_rank(world, &rank);
  int speaker = warnings.empty() ? std::numeric_limits<int>::max() : rank;
  MPI_Allreduce(MPI_IN_PLACE, &speaker, 1, MPI_INT, MPI_MIN, world);
  if (speaker != rank || !checks_launch()) return;
  for (const std::string& warning : warnings) warn(warning);
}

}  // namespace

/// Keeps MPI running, and settles what becomes of an exception that leaves the program.
class MpiScope {
 public:
  MpiScope() : owns_mpi_(!mpi_is_running()) {
    int stopped = 0;
    MPI_Finalized(&stopped);
    if (stopped != 0)
      fail(ErrorCode::invalid_state, "MPI has been finalized, and cannot start again; use one Runtime for the program");
    if (owns_mpi_) start_mpi();
    attach_job();
    MPI_Comm_dup(MPI_COMM_WORLD, &world_);
  }

  MpiScope(const MpiScope&) = delete;
  MpiScope& operator=(const MpiScope&) = delete;

  ~MpiScope() {
    if (!mpi_is_running()) return;
    MPI_Comm_free(&world_);
    if (owns_mpi_) MPI_Finalize();
  }

  MPI_Comm world() const { return world_; }

  /// Returns if every rank calls it within a few seconds, and otherwise aborts the job.
  void expect_all_to_fail(std::string_view cause) const {
    if (!mpi_is_running()) abort_job(cause);
    const auto deadline = std::chrono::steady_clock::now() + std::chrono::seconds(3);
    MPI_Request request = MPI_REQUEST_NULL;
    MPI_Ibarrier(world_, &request);
    for (int done = 0; MPI_Test(&request, &done, MPI_STATUS_IGNORE), done == 0;) {
      if (std::chrono::steady_clock::now() > deadline) abort_job(cause);
      std::this_thread::sleep_for(std::chrono::milliseconds(1));
    }
  }

  /// Prints rank 0's cause, and any other that differs from it.
  void report(const std::string& cause) const {
    expect_all_to_fail(cause);
    int rank = 0;
    MPI_Comm_rank(world_, &rank);
    const std::uint64_t mine = std::hash<std::string>()(cause);
    std::uint64_t first = mine;
    MPI_Bcast(&first, 1, MPI_UINT64_T, 0, world_);
    if (rank == 0) fmt::print(stderr, "kshard: error: {}\n", cause);
    if (mine != first) fmt::print(stderr, "kshard: error on rank {}: {}\n", rank, cause);
    // The launcher kills the job when the first rank fails, and might lose the message.
    std::fflush(nullptr);
    MPI_Barrier(world_);
  }

 private:
  bool owns_mpi_;
  MPI_Comm world_ = MPI_COMM_NULL;
};

/// Keeps Kokkos running.
class KokkosScope {
 public:
  KokkosScope(int& argc, char** argv, MPI_Comm world) : owns_kokkos_(!Kokkos::is_initialized()) {
    check_world(world);
    if (owns_kokkos_) start(argc, argv, choose_share(world));
    warn_of_crowding(world);
  }

  KokkosScope(const KokkosScope&) = delete;
  KokkosScope& operator=(const KokkosScope&) = delete;

  ~KokkosScope() {
    if (owns_kokkos_ && Kokkos::is_initialized()) Kokkos::finalize();
  }

 private:
  void start(int& argc, char** argv, const Share& place) {
    if (on_gpu && place.gpu < 0) {
      fail(ErrorCode::unsupported,
           "this build needs a CUDA GPU, and none is visible; check the driver and CUDA_VISIBLE_DEVICES");
    }
    take_flags(argc, argv);
    if (on_gpu && !is_gpu_chosen()) flags_.push_back(fmt::format("--kokkos-device-id={}", place.gpu));
    if (!is_given("threads") && !environment("OMP_NUM_THREADS") && !environment("KOKKOS_NUM_THREADS")) {
      flags_.push_back(fmt::format("{}={}", threads_flag, place.threads));
    }
    place_blas_threads(place.cores, place.threads);
    std::vector<char*> arguments;
    for (std::string& flag : flags_) arguments.push_back(flag.data());
    arguments.push_back(nullptr);
    int count = static_cast<int>(flags_.size());
    Kokkos::initialize(count, arguments.data());
    if (place.shares_cores && openmp_binds_threads()) bind_kokkos_threads(place.cores);
  }

  /// Kokkos gets only its own flags, since it would answer --help and swallow --threads.
  void take_flags(int& argc, char** argv) {
    if (argc == 0) return;
    flags_.front() = argv[0];
    char** const end = std::remove_if(argv + 1, argv + argc, [&](std::string_view argument) {
      if (argument.rfind("--kokkos-", 0) != 0) return false;
      flags_.emplace_back(argument);
      return true;
    });
    if (end != argv + argc) *end = nullptr;
    argc = static_cast<int>(end - argv);
  }

  bool is_given(std::string_view word) const {
    return std::any_of(flags_.begin() + 1, flags_.end(),
                       [&](const std::string& flag) { return flag.find(word) != std::string::npos; });
  }

  bool is_gpu_chosen() const {
    return is_given("device") || environment("KOKKOS_DEVICE_ID") || environment("KOKKOS_MAP_DEVICE_ID_BY") ||
           environment("KOKKOS_NUM_DEVICES") || environment("KOKKOS_RAND_DEVICES");
  }

  bool owns_kokkos_;
  std::vector<std::string> flags_{"kshard"};
};

}  // namespace detail

struct Runtime::State {
  detail::MpiScope mpi;
  detail::KokkosScope kokkos;
  int exceptions = std::uncaught_exceptions();

  State(int& argc, char** argv) : kokkos(argc, argv, mpi.world()) {}
};

Runtime::Runtime() {
  int argc = 0;
  state_ = std::make_unique<State>(argc, nullptr);
}

Runtime::Runtime(int& argc, char** argv) : state_(std::make_unique<State>(argc, argv)) {}

Runtime::~Runtime() {
  if (std::uncaught_exceptions() > state_->exceptions) {
    state_->mpi.expect_all_to_fail("an exception left the scope of the Runtime; use kshard::run to see its message");
  }
}

bool on_cluster() { return detail::is_in_scheduler_job(); }

int detail::run(int argc, char** argv, const std::function<int(int, char**)>& body) {
  const MpiScope mpi;
  std::optional<KokkosScope> kokkos;
  int code = 1;
  const std::optional<Error> cause = failure_of([&] {
    kokkos.emplace(argc, argv, mpi.world());
    code = body(argc, argv);
  });
  if (cause) mpi.report(cause->what());
  return code;
}

}  // namespace kshard
