#pragma once

// Mistakes in how a job was started, as the variables of Slurm and of MPI's launchers show them.

#include <optional>
#include <string>

namespace kshard::detail {

/// Of Slurm, PBS, LSF or Flux.
bool is_in_scheduler_job();

/// False under KSHARD_LAUNCH_CHECKS=0, which silences these and the warnings of crowded cores and GPUs.
bool checks_launch();

/// A warning that must come before `MPI_Init`, in which Open MPI would abort with a misleading text.
std::optional<std::string> warning_before_mpi(bool is_open_mpi);

/// For a process that is alone in MPI's world: an error if others were started, since all would write the same files.
std::optional<std::string> lone_rank_error();

/// For such a process: a warning if the job has room for more.
std::optional<std::string> lone_rank_warning();

}  // namespace kshard::detail
