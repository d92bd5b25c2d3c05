#pragma once

// What the programs that run on several ranks share.

#include "common/command_line.hpp"

#include <kshard/kshard.hpp>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <vector>

namespace kshard::app {

/// The whole of `main`: reads the command line, and returns what `body()` does.
template <class Body>
int run_program(int argc, char** argv, CommandLine& command_line, const Body& body) {
  if (command_line.answers(argc, argv)) return 0;
  return run(argc, argv, [&](int count, char** arguments) {
    command_line.parse(count, arguments);
    return body();
  });
}

/// Prints on rank 0.
template <class... Args>
void say(fmt::format_string<Args...> format, Args&&... args) {
  int rank = 0;
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  if (rank != 0) return;
  fmt::print(format, std::forward<Args>(args)...);
  std::fflush(stdout);
}

/// Runs `f` on rank 0. If that throws an `Error`, every rank does.
inline void on_first_rank(const std::function<void()>& f) {
  int rank = 0;
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  struct {
    ErrorCode code;
    char text[4096];
  } cause{};
  try {
    if (rank == 0) f();
  } catch (const Error& error) {
    cause.code = error.code();
    fmt::format_to_n(cause.text, sizeof cause.text - 1, "{}", error.what());
  }
  MPI_Bcast(&cause, sizeof cause, MPI_BYTE, 0, MPI_COMM_WORLD);
  if (cause.text[0] != '\0') throw Error(cause.text, cause.code);
}

/// Saves a program's result. One that is there already needs `--overwrite`.
inline void save_result(const std::string& path, const std::string& name, const AnyArray& result, bool overwrites) {
  io::File file(result.mesh(), path, io::Access::update);
  if (!overwrites && file.contains(name)) {
    throw Error(fmt::format("{} has a dataset '{}' already; choose another file, or add --overwrite", path, name));
  }
  io::SaveOptions options;
  options.replace = true;
  file.save(name, result, options);
  file.close();
}

inline double largest_of_ranks(double value) {
  MPI_Allreduce(MPI_IN_PLACE, &value, 1, MPI_DOUBLE, MPI_MAX, MPI_COMM_WORLD);
  return value;
}

/// How long the slowest rank takes over `f` and its kernels, from a common start.
template <class F>
double seconds_of(const F& f) {
  Kokkos::fence();
  MPI_Barrier(MPI_COMM_WORLD);
  const double start = MPI_Wtime();
  f();
  Kokkos::fence();
  return largest_of_ranks(MPI_Wtime() - start);
}

inline double median(std::vector<double> values) {
  std::sort(values.begin(), values.end());
  return (values[(values.size() - 1) / 2] + values[values.size() / 2]) / 2;
}

}  // namespace kshard::app
