#include "comm/communicator.hpp"
#include "comm/placement.hpp"
#include "core/fail.hpp"
#include "platform/affinity.hpp"
#include "platform/job.hpp"
#include "vendor/device.hpp"

#include <kshard/core/detail/threads.hpp>
#include <kshard/core/runtime.hpp>

#include <chrono>
#include <thread>

namespace kshard {
namespace detail {
namespace {

void start_mpi() {
#ifdef OPEN_MPI
  if (const auto warning = checks_launch() ? warning_before_open_mpi() : std::nullopt) warn(*warning);
#endif
  int provided = 0;
  MPI_Init_thread(nullptr, nullptr, MPI_THREAD_SERIALIZED, &provided);  // as ELPA needs with OpenMP
}

void check_world(const Communicator& world) {
  if (world.size() > 1 || !checks_launch()) return;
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
void warn_of_crowding(const Communicator& world) {
  const std::vector<std::string> warnings = crowding_of(placement(world.comm()));
  const Index speaker = -world.largest(warnings.empty() ? -world.size() : -world.rank());
  if (speaker != world.rank() || !checks_launch()) return;
  for (const std::string& warning : warnings) warn(warning);
}

/// Returns if every rank calls it within a few seconds, and otherwise aborts the job. Neither this nor `report` uses
/// kshard's waits, which might find that the calls differ and hide the cause.
void expect_all_to_fail(const Communicator& world, std::string_view cause) {
  if (!mpi_is_running()) abort_job(cause);
  const double deadline = MPI_Wtime() + 3;
  MPI_Request request = start_request(MPI_Ibarrier, world.comm());
  while (!is_complete(request)) {
    if (MPI_Wtime() > deadline) abort_job(cause);
    std::this_thread::sleep_for(std::chrono::milliseconds(1));
  }
}

/// Prints rank 0's cause, and any other that differs from it.
void report(const Communicator& world, const std::string& cause) {
  expect_all_to_fail(world, cause);
  const std::uint64_t mine = std::hash<std::string>()(cause);
  std::uint64_t first = mine;
  MPI_Bcast(&first, 1, MPI_UINT64_T, 0, world.comm());
  if (world.rank() == 0) fmt::print(stderr, "kshard: error: {}\n", cause);
  if (mine != first) fmt::print(stderr, "kshard: error on rank {}: {}\n", world.rank(), cause);
  // The launcher kills the job when the first rank fails, and might lose the message.
  std::fflush(nullptr);
  MPI_Barrier(world.comm());
}

}  // namespace

/// Keeps MPI running.
class MpiScope : NonCopyable {
 public:
  MpiScope() : owns_mpi_(!mpi_is_running()) {
    int stopped = 0;
    MPI_Finalized(&stopped);
    if (stopped != 0)
      fail(ErrorCode::invalid_state, "MPI has been finalized, and cannot start again; use one Runtime for the program");
    if (owns_mpi_) start_mpi();
    attach_job();
  }

  ~MpiScope() {
    if (owns_mpi_ && mpi_is_running()) MPI_Finalize();
  }

 private:
  bool owns_mpi_;
};

/// Keeps Kokkos running.
class KokkosScope : NonCopyable {
 public:
  KokkosScope(int& argc, char** argv, const Communicator& world) : owns_kokkos_(!Kokkos::is_initialized()) {
    check_world(world);
    if (owns_kokkos_) start(argc, argv, choose_share(world.comm()));
    warn_of_crowding(world);
  }

  ~KokkosScope() {
    if (owns_kokkos_ && Kokkos::is_initialized()) Kokkos::finalize();
  }

 private:
  void start(int& argc, char** argv, const Share& place) {
    if (on_gpu && place.gpu < 0) fail(ErrorCode::unsupported, "{}", device::advice_without_gpu());
    take_flags(argc, argv);
    if (on_gpu && !is_gpu_chosen()) flags_.push_back(fmt::format("--kokkos-device-id={}", place.gpu));
    if (!is_given("threads") && !environment("OMP_NUM_THREADS") && !environment("KOKKOS_NUM_THREADS")) {
      flags_.push_back(fmt::format("{}={}", threads_flag, place.threads));
    }
    place_blas_threads(place.cores, place.threads);
    std::vector<char*> arguments(flags_.size() + 1, nullptr);
    for (std::size_t n = 0; n < flags_.size(); ++n) arguments[n] = flags_[n].data();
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
  detail::Communicator world = detail::Communicator::duplicate(MPI_COMM_WORLD);
  detail::KokkosScope kokkos;
  int exceptions = std::uncaught_exceptions();

  State(int& argc, char** argv) : kokkos(argc, argv, world) {}
};

Runtime::Runtime() {
  int argc = 0;
  state_ = std::make_unique<State>(argc, nullptr);
}

Runtime::Runtime(int& argc, char** argv) : state_(std::make_unique<State>(argc, argv)) {}

Runtime::~Runtime() {
  if (std::uncaught_exceptions() > state_->exceptions) {
    detail::expect_all_to_fail(state_->world,
                               "an exception left the scope of the Runtime; use kshard::run to see its message");
  }
}

std::string gpu_runtime_version() { return detail::device::runtime_version(); }

bool on_cluster() { return detail::is_in_scheduler_job(); }

int detail::run(int argc, char** argv, const std::function<int(int, char**)>& body) {
  const MpiScope mpi;
  const Communicator world = Communicator::duplicate(MPI_COMM_WORLD);
  std::optional<KokkosScope> kokkos;
  int code = 1;
  const std::optional<Error> cause = failure_of([&] {
    kokkos.emplace(argc, argv, world);
    code = body(argc, argv);
  });
  if (cause) report(world, cause->what());
  return code;
}

}  // namespace kshard
