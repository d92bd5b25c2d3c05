#include "common/program.hpp"
#include "common/progress.hpp"

#include <unistd.h>

#include <cmath>

namespace kshard::app {
namespace {

std::string clock_text(double seconds) {
  const auto whole = std::llround(std::min(seconds, 1e15));
  return fmt::format("{}:{:02}:{:02}", whole / 3600, whole / 60 % 60, whole % 60);
}

}  // namespace

Progress::Progress(Index first, Index last)
    : first_(first),
      last_(last),
      // Open MPI gives its ranks a terminal even where its own output goes to a file.
      is_terminal_(isatty(STDOUT_FILENO) != 0 && std::getenv("OMPI_COMM_WORLD_SIZE") == nullptr),
      start_(MPI_Wtime()),
      shown_at_(start_) {}

void Progress::show(Index step, const std::function<std::string()>& state) {
  const double now = MPI_Wtime();
  const double pause = is_terminal_ ? 0.2 : std::clamp((now - start_) / 10, 2.0, 60.0);
  if (now - shown_at_ < pause && step != first_ + 1 && step != last_) return;
  shown_at_ = now;
  const double left = (now - start_) * static_cast<double>(last_ - step) / static_cast<double>(step - first_);
  say("{}step {} of {}, {}, {} left{}", is_terminal_ ? "\r" : "", step, last_, state(), clock_text(left),
      is_terminal_ ? "\033[K" : "\n");
  is_line_open_ = is_terminal_;
}

void Progress::end_line() {
  if (std::exchange(is_line_open_, false)) say("\n");
}

Phases::Phases() : start_(MPI_Wtime()) {}

void Phases::time(const char* name, const std::function<void()>& f) {
  auto entry = std::find_if(watches_.begin(), watches_.end(), [&](const auto& pair) { return pair.first == name; });
  if (entry == watches_.end()) entry = watches_.emplace(entry, name, Stopwatch());
  entry->second.start();
  f();
  entry->second.stop();
}

void Phases::report() const {
  Kokkos::fence();
  const double total = largest_of_ranks(MPI_Wtime() - start_);
  say("\n{:<16}{:>12}{:>12}{:>8}\n", "phase", "min (s)", "max (s)", "share");
  for (const auto& [name, watch] : watches_) {
    const double seconds = watch.seconds();
    const double min = -largest_of_ranks(-seconds);
    const double max = largest_of_ranks(seconds);
    say("{:<16}{:>12.3f}{:>12.3f}{:>7.0f}%\n", name, min, max, 100 * max / total);
  }
  say("{:<16}{:>24.3f}\n", "total", total);
}

}  // namespace kshard::app
