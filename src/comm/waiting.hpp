#pragma once

// Every wait in kshard drives all started operations. Ranks may therefore wait for them in different orders.
// A wait throws if it turns out that the ranks make different calls; see `ProcessGroup`.

#include <kshard/core/detail/function_ref.hpp>
#include <kshard/core/detail/noncopyable.hpp>

#include <mpi.h>

#include <limits>
#include <memory>
#include <optional>
#include <string>
#include <vector>

namespace kshard::detail {

class Context;

/// Communication that has been started, and needs calls to go on.
class Operation : NonCopyable {
 public:
  virtual ~Operation() = default;

  /// Does what it can without waiting, and says whether that was anything.
  virtual bool advance() = 0;
  virtual bool is_running() const = 0;

  /// Ends it unfinished, so that it writes nothing more. MPI may still read its buffers.
  virtual void abandon() = 0;

  /// The ranks of `MPI_COMM_WORLD` with which it has messages under way.
  virtual std::vector<int> awaited_ranks() const { return {}; }
};

/// Keeps an operation alive and moving until it is done, even if its owner drops it.
void keep_advancing(Context& context, std::shared_ptr<Operation> operation);

/// Advances each started operation of every context once, and says whether any moved.
bool advance_all();

/// Abandons the started operations, and keeps them alive for good.
void abandon_all();

/// Whether MPI has been started and not yet stopped.
bool mpi_is_running();
bool any_thread_may_call_mpi();

std::string host_name();
int rank_in(MPI_Comm comm);
int size_of(MPI_Comm comm);
MPI_Comm from_fortran(MPI_Fint comm);

/// The numbers that some ranks of one communicator have in another.
std::vector<int> translate_ranks(MPI_Comm from, const std::vector<int>& ranks, MPI_Comm to = MPI_COMM_WORLD);

/// Collective. Failure aborts the job.
MPI_Comm duplicate_of(MPI_Comm comm);

/// The sender of a message that is waiting, if there is one.
std::optional<int> probe_any(MPI_Comm comm, int tag);

/// Blocks until a text of any length has come.
std::string receive_text(MPI_Comm comm, int source, int tag);

/// Tells `abort_job` this process's rank, and how to end the others. MPI is running.
void attach_job();

/// Has `f` called when `MPI_Finalize` begins, before those that were given earlier.
void at_mpi_finalize(void (*f)());

/// Makes an error of MPI on `comm`, or on a communicator made from it, end the job with its cause.
void abort_on_errors(MPI_Comm comm);

inline constexpr double no_time_limit = std::numeric_limits<double>::infinity();

/// Returns false if the time runs out first.
bool wait_until(FunctionRef<bool()> is_done, double seconds = no_time_limit);

bool is_complete(MPI_Request& request);

/// Waits for `count` sends and receives, and knows for whom if that takes long. Each request has its peer in `comm`.
void wait_for_messages(MPI_Comm comm, MPI_Request* requests, const int* peers, std::size_t count);

/// Takes back receives, and frees them. One that has begun needs its sender, which may have left MPI, so it gives up
/// after a second.
void cancel_receives(std::vector<MPI_Request> requests);

/// Aborts the job where `wait_until` would throw, since MPI may still write to the caller's buffers.
void wait(MPI_Request& request);

/// Calls a nonblocking MPI function with all its arguments but the request, which it returns.
template <class Function, class... Args>
MPI_Request start_request(Function* function, Args... args) {
  MPI_Request request = MPI_REQUEST_NULL;
  function(args..., &request);
  return request;
}

template <class Function, class... Args>
void call_and_wait(Function* function, Args... args) {
  MPI_Request request = start_request(function, args...);
  wait(request);
}

}  // namespace kshard::detail
