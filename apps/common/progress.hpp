#pragma once

#include <kshard/core/index.hpp>
#include <kshard/core/stopwatch.hpp>

#include <functional>
#include <list>
#include <string>
#include <utility>

namespace kshard::app {

/// Tells on rank 0 how far a run is: in one line that is rewritten on a terminal, and in a few plain lines elsewhere.
class Progress {
 public:
  Progress(Index first, Index last);
  Progress(const Progress&) = delete;
  Progress& operator=(const Progress&) = delete;
  ~Progress() { end_line(); }

  void show(Index step, const std::function<std::string()>& state);

  /// Makes way for other output.
  void end_line();

 private:
  Index first_;
  Index last_;
  bool is_terminal_;
  double start_;
  double shown_at_;
  bool is_line_open_ = false;
};

/// Adds up the time of each phase of a run. Phases do not nest.
class Phases {
 public:
  Phases();

  /// The kernels of `f` count, but it does not wait for them.
  void time(const char* name, const std::function<void()>& f);

  /// Prints the shortest and the longest time that a rank took. Collective: all ranks have been through the same
  /// phases.
  void report() const;

 private:
  double start_;
  std::list<std::pair<std::string, Stopwatch>> watches_;
};

}  // namespace kshard::app
