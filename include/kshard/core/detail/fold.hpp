#pragma once

// Reduces a loop on one rank. `Kokkos::parallel_reduce` is not used: its rules for a user's value type differ between
// versions, and its single accumulator per thread holds a CPU well below the speed of memory.

#include <kshard/core/detail/block_reduce.hpp>

namespace kshard::detail {

/// How many accumulators a host thread keeps, so that one addition need not wait for the last.
template <class T>
inline constexpr int lane_count = sizeof(T) <= 8    ? 8
                                  : sizeof(T) <= 32 ? 2
                                                    : 1;

/// Folds the values of a sequence in several lanes. `Op` has a `Value`, an `identity` and a `combine(a, b)`.
template <class Op>
class Lanes {
 public:
  using Value = typename Op::Value;
  static constexpr int count = lane_count<Value>;

  explicit Lanes(const Op& op) : op_(op) {
    for (Value& lane : lanes_) lane = op.identity;
  }

  /// Takes in `at(first)`, `at(first + step)` and so on below `end`.
  template <class At>
  __attribute__((always_inline)) void take(const At& at, Index first, Index end, Index step) {
    for (; first + (count - 1) * step < end; first += count * step) {
      for (int lane = 0; lane < count; ++lane) add(lane, at(first + lane * step));
    }
    for (; first < end; first += step) add(0, at(first));
  }

  Value total() const {
    Value result = lanes_[0];
    for (int lane = 1; lane < count; ++lane) result = op_.combine(result, lanes_[lane]);
    return result;
  }

 private:
  template <class T>
  __attribute__((always_inline)) void add(int lane, const T& value) {
    lanes_[lane] = op_.combine(lanes_[lane], Convert<Value>()(value));
  }

  Op op_;
  Value lanes_[count];
};

/// Takes short pieces from the four quarters of a long row in turn, where that is faster.
template <class Op, class At>
void take_interleaved(Lanes<Op>& lanes, const At& at, Index length, bool interleaves) {
  constexpr Index piece = 32;
  const Index in_quarter = length < 4096 || !interleaves ? 0 : length / (4 * piece);
  for (Index i = 0; i <= 4 * in_quarter; ++i) {
    const bool is_rest = i == 4 * in_quarter;
    const Index first = piece * (is_rest ? i : i % 4 * in_quarter + i / 4);
    lanes.take(at, first, is_rest ? length : first + piece, 1);
  }
}

template <class Op, class Loop>
typename Op::Value fold_on_host(Queue& queue, const std::string& label, const Op& op, const Loop& loop) {
  using Value = typename Op::Value;
  const Tuning& tuning = queue.tuning();
  const Memory memory = queue.borrow(Space::host, tuning.host_threads * Index{sizeof(Value)});
  auto* const results = memory.as<Value>();
  on_threads(queue, label, loop.size(), [&](int thread, Index begin, Index end) {
    const Loop local = untracked_copy(loop);
    Lanes<Op> lanes(op);
    for_each_row(local.row_length(), begin, end, [&](Index flat, Index length) {
      local.row(flat, [&](const auto& at) { take_interleaved(lanes, at, length, tuning.interleaves_reads); });
    });
    results[thread] = lanes.total();
  });
  Value total = results[0];
  for (int i = 1; i < tuning.host_threads; ++i) total = op.combine(total, results[i]);
  return total;
}

/// Combines the values of a loop that is not empty into device or pinned memory, and does not wait. The order depends
/// only on the loop's shape, the backend, the thread count and the processor.
template <class Op, class Loop>
void fold_into(Queue& queue, const std::string& label, const Op& op, const Loop& loop, typename Op::Value* result) {
  static_assert(std::is_trivially_copyable_v<typename Op::Value>,
                "kshard: the value of a reduction must be trivially copyable");
  if constexpr (is_asynchronous) {
    if (has_gpu_loops(queue)) return reduce_as_gpu(queue, label, op, loop, result);
  }
  if constexpr (!on_gpu) {
    const auto total = fold_on_host(queue, label, op, loop);
    queue.upload(result, &total, sizeof total);
  }
}

/// The same for any loop, as a value that the host waits for.
template <class Op, class Loop>
typename Op::Value fold(Queue& queue, const std::string& label, const Op& op, const Loop& loop) {
  using Value = typename Op::Value;
  if (loop.size() == 0) return op.identity;
  const Memory result = queue.borrow(Space::pinned, sizeof(Value));
  fold_into(queue, label, op, loop, result.as<Value>());
  queue.synchronize(WaitFor::result);
  return *result.as<Value>();
}

}  // namespace kshard::detail
