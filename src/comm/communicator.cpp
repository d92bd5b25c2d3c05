#include "comm/communicator.hpp"
#include "core/fail.hpp"

#include <functional>
#include <utility>

namespace kshard::detail {

Communicator Communicator::checked(MPI_Comm parent) {
  std::shared_ptr<ProcessGroup> group = ProcessGroup::join(parent);
  Communicator communicator = duplicate(parent);
  abort_on_errors(communicator.comm_);
  const Index serial = group->log().next_mesh();
  communicator.check_ = std::make_unique<CheckedReduce>(std::move(group), communicator.comm_, serial);
  return communicator;
}

Communicator Communicator::split(MPI_Comm parent, int color, int key) {
  MPI_Comm comm = MPI_COMM_NULL;
  MPI_Comm_split(parent, color, key, &comm);
  return Communicator(comm);
}

Communicator Communicator::on_node(MPI_Comm parent) {
  MPI_Comm comm = MPI_COMM_NULL;
  MPI_Comm_split_type(parent, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &comm);
  return Communicator(comm);
}

Communicator::Communicator(Communicator&& other) noexcept
    : check_(std::move(other.check_)),
      comm_(std::exchange(other.comm_, MPI_COMM_NULL)),
      rank_(other.rank_),
      size_(other.size_) {}

Communicator::~Communicator() {
  if (comm_ == MPI_COMM_NULL || !mpi_is_running()) return;
  if (has_open_request_ || (check_ && check_->group().is_stopped())) return;  // a collective may be under way for good
  MPI_Comm_free(&comm_);
}

void Communicator::compare_calls(double seconds) const {
  if (size_ > 1) check_->compare_calls(seconds);
}

void Communicator::all_reduce(void* value, Index bytes, Combine combine) const {
  DeferredChecks& deferred = group().deferred_checks;
  if (!(size_ > 1 ? check_->run(value, bytes, combine) : deferred.has_failed())) return;
  const std::optional<Error> error = deferred.take_error(size_ > 1 ? fmt::format("on rank {}: ", rank_) : "");
  throw share(error, static_cast<int>(-largest(error ? -rank_ : -size_)));
}

template <class T, class F>
void Communicator::reduce_each(T* values, Index count, MPI_Datatype type, MPI_Op op, const F& f) const {
  if (size_ == 1 && !check_) return;
  if (!check_ || count > max_short_vector) {
    if (check_) compare_calls();
    const std::vector<T> own(values, values + count);  // in place, Open MPI would send it all through rank 0
    return call_and_wait(MPI_Iallreduce, own.data(), values, static_cast<int>(count), type, op, comm_);
  }
  constexpr Index size = sizeof(T);
  all_reduce(values, count * size, [&](const void* earlier, void* later) {
    for (Index at = 0; at < count * size; at += size) {
      T a{};
      T b{};
      std::memcpy(&a, static_cast<const std::byte*>(earlier) + at, sizeof a);
      std::memcpy(&b, static_cast<std::byte*>(later) + at, sizeof b);
      b = f(a, b);
      std::memcpy(static_cast<std::byte*>(later) + at, &b, sizeof b);
    }
  });
}

void Communicator::sum(Index* values, Index count) const {
  reduce_each(values, count, MPI_INT64_T, MPI_SUM, std::plus<>());
}
void Communicator::sum(double* values, Index count) const {
  reduce_each(values, count, MPI_DOUBLE, MPI_SUM, std::plus<>());
}

void Communicator::largest(Index* values, Index count) const {
  reduce_each(values, count, MPI_INT64_T, MPI_MAX, [](Index a, Index b) { return std::max(a, b); });
}

std::optional<std::array<double, 2>> Communicator::sum_within(double seconds,
                                                              const std::array<double, 2>& values) const {
  static auto* buffer = new std::array<double, 2>;
  auto* const sums = buffer != nullptr ? std::exchange(buffer, nullptr) : new std::array<double, 2>;
  *sums = values;
  has_open_request_ = true;  // unless it completes, MPI keeps the sums and the communicator
  MPI_Request request = start_request(MPI_Iallreduce, MPI_IN_PLACE, sums->data(), 2, MPI_DOUBLE, MPI_SUM, comm_);
  if (!wait_until([&] { return is_complete(request); }, seconds)) return std::nullopt;
  has_open_request_ = false;
  buffer = sums;
  return *sums;
}

Communicator Communicator::unchecked() const {
  all(true);  // which compares the calls, as duplicating does not
  return duplicate(comm_);
}

bool Communicator::all(bool value) const { return largest(value ? 0 : 1) == 0; }

Index Communicator::largest(Index value) const {
  largest(&value, 1);
  return value;
}

Index Communicator::exclusive_sum(Index value) const {
  Index total = 0;
  call_and_wait(MPI_Iscan, &value, &total, 1, MPI_INT64_T, MPI_SUM, comm_);
  return total - value;
}

Request Communicator::start_broadcast(void* data, Index bytes, int root) const {
  return {start_request(MPI_Ibcast, data, static_cast<int>(bytes), MPI_BYTE, root, comm_)};
}

void Communicator::broadcast(void* data, Index bytes, int root) const {
  constexpr Index step = Index{1} << 30;
  for (Index at = 0; at < bytes; at += step) {
    start_broadcast(static_cast<std::byte*>(data) + at, std::min(step, bytes - at), root).wait();
  }
}

void Communicator::merge_at_rank_0(FunctionRef<void(const std::string&)> take, FunctionRef<std::string()> give) const {
  const Communicator tree = unchecked();  // all ranks have come, so what follows may block
  for (int step = 1; (rank_ & step) == 0 && step < size_ - rank_; step *= 2)
    take(receive_text(tree.comm_, rank_ + step, 0));
  if (rank_ == 0) return;
  const std::string text = give();
  MPI_Send(text.data(), static_cast<int>(text.size()), MPI_CHAR, rank_ & (rank_ - 1), 0, tree.comm_);
}

std::string Communicator::broadcast(std::string text, int root) const {
  int length = static_cast<int>(std::min<std::size_t>(text.size(), 1U << 26U));
  broadcast(&length, sizeof length, root);
  text.resize(static_cast<std::size_t>(length));
  broadcast(text.data(), length, root);
  return text;
}

Error Communicator::share(const std::optional<Error>& error, int root) const {
  const std::string text = broadcast(error ? static_cast<char>(error->code()) + std::string(error->what()) : "", root);
  return Error(text.substr(1), static_cast<ErrorCode>(text.front()));
}

void Communicator::agree(std::string_view call, FunctionRef<void()> f) const {
  const std::optional<Error> cause = failure_of(f);
  Index negated[] = {cause ? -rank_ : -size_, cause ? -size_ : -rank_};  // the lowest rank to fail, and to succeed
  largest(negated, 2);
  const auto failed = static_cast<int>(-negated[0]);
  if (failed == size_) return;
  const Error error = share(cause, failed);
  if (-negated[1] == size_) fail(error.code(), "{}: {}", call, error.what());
  fail(error.code(), "{}: on rank {}: {}", call, failed, error.what());
}

void Communicator::agree_with(int root, std::string_view call, FunctionRef<void()> f) const {
  const std::optional<Error> cause = rank_ == root ? failure_of(f) : std::nullopt;
  if (!all(!cause)) in_call(call, [&] { throw share(cause, root); });
}

std::optional<Communicator::Difference> Communicator::find_difference(const std::string& text) const {
  const auto hash = static_cast<Index>(Call(text).hash() >> 1U);
  Index bounds[] = {hash, -hash};
  largest(bounds, 2);
  if (bounds[0] == -bounds[1]) return std::nullopt;
  const std::string first = broadcast(text, 0);
  const auto other = static_cast<int>(-largest(text == first ? -size_ : -rank_));
  return Difference{first, other, broadcast(text, other)};
}

}  // namespace kshard::detail
