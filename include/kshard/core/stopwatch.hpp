#pragma once

#include <kshard/core/compat.hpp>

#include <memory>

namespace kshard {

/// Adds up the time of some stretches of a program, their kernels included, without making the host wait for them. On a
/// GPU a stretch runs from when the device reaches its `start` to when it reaches its `stop`. Not collective.
class Stopwatch {
 public:
  /// Times the work of the default instance.
  Stopwatch();

  /// Times the work of another instance.
  /// @param instance Such as `mesh.execution_space()`.
  explicit Stopwatch(const ExecutionSpace& instance);

  /// Takes over the stretches, a running one included.
  /// @param other It is left as a new one on the default instance.
  Stopwatch(Stopwatch&& other) noexcept;

  /// Forgets its own stretches, and takes over another's.
  /// @param other It is left as a new one on the default instance.
  Stopwatch& operator=(Stopwatch&& other) noexcept;
  ~Stopwatch();

  /// Starts a stretch. One that was not stopped is forgotten.
  void start();

  /// Ends the stretch, without waiting. Throws `invalid_state` if none has been started.
  void stop();

  /// The sum of the stretches that have been stopped. It waits for their kernels.
  double seconds() const;

 private:
  struct State;
  std::unique_ptr<State> state_;
};

/// As in "1.5 s". On a GPU it waits, as `seconds` does.
/// @param stopwatch What to describe.
std::string to_string(const Stopwatch& stopwatch);

}  // namespace kshard
