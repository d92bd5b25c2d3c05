#pragma once

#include <kshard/array/any_array.hpp>
#include <kshard/layout/cost.hpp>

#include <memory>

namespace kshard {
namespace detail {

struct PlanState;

/// Arrays that the caller keeps alive for the length of a call.
class ArraySpan {
 public:
  ArraySpan(const AnyArray* first, std::size_t size) : first_(first), size_(size) {}

  std::size_t size() const { return size_; }
  const AnyArray* begin() const { return first_; }
  const AnyArray* end() const { return first_ + size_; }
  const AnyArray& operator[](std::size_t number) const { return first_[number]; }

 private:
  const AnyArray* first_;
  std::size_t size_;
};

}  // namespace detail

/// A movement that is worked out once and run any number of times. It knows only the types, shapes, shardings and
/// ghosts of the arrays that it was made from. Each run is given arrays like those, and throws for any others.
///
/// Making one does not communicate, and once it has run it allocates nothing. `start` and `run` are collective: all
/// ranks start their plans in the same order, and may finish them in any. In between, the plan keeps the arrays alive,
/// and users may read the source and work on the cells that the plan does not touch.
class ExchangePlan {
 public:
  /// Takes over a plan, which may be started.
  /// @param other Its members throw afterwards.
  ExchangePlan(ExchangePlan&& other) noexcept;

  /// Drops its own plan as the destructor does, and takes over another.
  /// @param other Its members throw afterwards.
  ExchangePlan& operator=(ExchangePlan&& other) noexcept;

  /// Finishes the plan if it is started. If other ranks keep that from happening for a minute, it ends the job.
  ~ExchangePlan();

  /// Moves all started plans along without waiting, and says whether this one is done. `finish` must still follow.
  bool progress();

  /// Waits until the target is written. Throws if the plan has not been started.
  void finish();

  /// What `start` and `finish` ask of this rank, besides a copy of a source that shares memory with its target.
  Cost cost() const;

  /// Does not compile, and says that the arrays are missing.
  template <bool HasArrays = false>
  void start() {
    static_assert(HasArrays, "kshard: give a plan its arrays at each start: halo.start(u), or plan.start(out, in)");
  }

  /// Does not compile, and says that the arrays are missing.
  template <bool HasArrays = false>
  void run() {
    static_assert(HasArrays, "kshard: give a plan its arrays at each run: halo.run(u), or plan.run(out, in)");
  }

 protected:
  /// For the library's own use.
  /// @param state What has been planned.
  explicit ExchangePlan(std::unique_ptr<detail::PlanState> state);

  /// For the library's own use: `start` without types.
  /// @param arrays In the order in which the plan was made from them.
  void start_on(detail::ArraySpan arrays);

  /// For the library's own use: `run` without types.
  /// @param arrays In the order in which the plan was made from them.
  void run_on(detail::ArraySpan arrays);

 private:
  friend std::string to_string(const ExchangePlan& plan);

  detail::PlanState& state() const;

  std::unique_ptr<detail::PlanState> state_;
};

/// What it does, to which arrays, and what that costs this rank.
/// @param plan What to describe.
std::string to_string(const ExchangePlan& plan);  // NOLINT(readability-redundant-declaration)

}  // namespace kshard
