#pragma once

#include "core/fail.hpp"

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace kshard::detail {

/// This process's rank, and the means to end all ranks. The layer `comm` fills it in once MPI runs.
struct Job {
  int rank = 0;
  void (*abort)() = nullptr;
};

inline Job this_job;

/// Prints the rank and the cause, and ends the job. It is for failures that the other ranks cannot be told of.
[[noreturn]] void abort_job(std::string_view cause);
[[noreturn]] inline void abort_job(const Error& cause) { abort_job(cause.what()); }

void warn(std::string_view text);

/// The value of an environment variable, unless it is unset or empty.
std::optional<std::string_view> environment(const char* name);

/// The whole number that its value starts with, or `otherwise`.
std::int64_t count_in(const char* variable, std::int64_t otherwise = 0);

// Mistakes in how a job was started, as the variables of Slurm and of MPI's launchers show them.

/// Of Slurm, PBS, LSF or Flux.
bool is_in_scheduler_job();

/// False under KSHARD_LAUNCH_CHECKS=0, which silences these and the warnings of crowded cores and GPUs.
bool checks_launch();

/// A warning that must come before `MPI_Init`, in which Open MPI would abort with a misleading text.
std::optional<std::string> warning_before_open_mpi();

/// For a process that is alone in MPI's world: an error if others were started, since all would write the same files.
std::optional<std::string> lone_rank_error();

/// For such a process: a warning if the job has room for more.
std::optional<std::string> lone_rank_warning();

}  // namespace kshard::detail
