#pragma once

#include "comm/checked_reduce.hpp"

#include <kshard/core/error.hpp>
#include <kshard/core/index.hpp>

#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace kshard::detail {

/// A collective that has been started. An empty one has nothing to wait for.
struct Request {
  MPI_Request handle = MPI_REQUEST_NULL;

  void wait() { detail::wait(handle); }
};

/// Owns an MPI communicator, and has the small collectives by which its ranks stay in step.
///
/// The all-reduces of a checked communicator throw if the ranks have made different calls, or one of their
/// `DeferredChecks` has failed. Any other collective on its communicator should follow one of them, with no
/// `Network::enter` in between.
class Communicator {
 public:
  /// These four are collective over `parent`.
  static Communicator checked(MPI_Comm parent);
  static Communicator duplicate(MPI_Comm parent) { return Communicator(duplicate_of(parent)); }
  static Communicator split(MPI_Comm parent, int color, int key);
  static Communicator on_node(MPI_Comm parent);

  Communicator(Communicator&& other) noexcept;
  Communicator& operator=(Communicator&&) = delete;
  ~Communicator();

  MPI_Comm comm() const { return comm_; }
  int fortran_handle() const { return MPI_Comm_c2f(comm_); }
  int rank() const { return rank_; }
  int size() const { return size_; }

  /// These two, `compare_calls` and `all_reduce` are for a checked communicator.
  ProcessGroup& group() const { return check_->group(); }
  Index serial() const { return check_->id(); }

  /// Throws on every rank unless all have made the same calls. Aborts the job if some do not come in time.
  void compare_calls(double seconds = no_time_limit) const;

  /// Combines one value of `bytes` from each rank, in order of rank.
  void all_reduce(void* value, Index bytes, Combine combine) const;

  /// The most values that travel in one piece. MPI cuts a longer vector, which gains more than a second all-reduce
  /// costs.
  static constexpr Index max_short_vector = 8192;

  /// Replaces each value by the sum or the largest of all ranks'.
  void sum(Index* values, Index count) const;
  void sum(double* values, Index count) const;
  void largest(Index* values, Index count) const;

  /// The sums without a check of the calls, or nothing if nothing moves for `seconds`. Throws if the ranks turn out to
  /// make different calls, after which this communicator is of no use.
  std::optional<std::array<double, 2>> sum_within(double seconds, const std::array<double, 2>& values) const;

  /// A copy of a checked communicator, once all ranks have come to the same call.
  Communicator unchecked() const;

  /// Whether `value` is true on every rank.
  bool all(bool value) const;

  Index largest(Index value) const;

  /// The sum of the lower ranks' values.
  Index exclusive_sum(Index value) const;

  /// Of host memory. The one that only starts is for less than 2 GiB, which must live until the request is waited for.
  void broadcast(void* data, Index bytes, int root) const;
  Request start_broadcast(void* data, Index bytes, int root) const;

  /// A text of more than 64 MiB is cut short.
  std::string broadcast(std::string text, int root) const;

  /// Passes texts up a binomial tree to rank 0: each rank takes its children's, and then gives its own. For a checked
  /// communicator.
  void merge_at_rank_0(FunctionRef<void(const std::string&)> take, FunctionRef<std::string()> give) const;

  /// Every rank's values, one rank after another.
  template <class T = Index>
  std::vector<T> all_gather(const std::vector<T>& values) const {
    std::vector<T> all(values.size() * static_cast<std::size_t>(size_));
    const auto bytes = static_cast<int>(values.size() * sizeof(T));
    call_and_wait(MPI_Iallgather, values.data(), bytes, MPI_BYTE, all.data(), bytes, MPI_BYTE, comm_);
    return all;
  }

  /// The error that `root` has.
  Error share(const std::optional<Error>& error, int root) const;

  /// Runs `f`. If it throws anywhere, every rank throws an `Error` with `call` and the lowest failing rank's message.
  void agree(std::string_view call, FunctionRef<void()> f) const;

  /// The same for an `f` that runs on `root` alone.
  void agree_with(int root, std::string_view call, FunctionRef<void()> f) const;

  struct Difference {
    std::string on_rank_0;
    int rank = 0;
    std::string on_rank;
  };

  /// The lowest rank whose text is not that of rank 0, if there is one.
  std::optional<Difference> find_difference(const std::string& text) const;

 private:
  explicit Communicator(MPI_Comm comm) : comm_(comm), rank_(rank_in(comm)), size_(size_of(comm)) {}

  template <class T, class F>
  void reduce_each(T* values, Index count, MPI_Datatype type, MPI_Op op, const F& f) const;

  std::unique_ptr<CheckedReduce> check_;
  MPI_Comm comm_;
  int rank_;
  int size_;
  mutable bool has_open_request_ = false;  // MPI cannot cancel a collective
};

}  // namespace kshard::detail
