#pragma once

// Mistakes in how a job was started, as the variables of Slurm and of MPI's launchers show them.

#include <optional>
#include <string>

namespace kshard::detail {

/// False under KSHARD_LAUNCH_CHECKS=0, which silences these and the warnings of crowded cores and GPUs.
bool checks_launch();

/// A warning that must come before `MPI_Init`, in which Open MPI would abort with a misleading text.
std::optional<std::string> doubt_before_mpi(bool is_open_mpi);

/// For a process that MPI has left alone in its world: why it must not go on, since its siblings would all write the
/// same files; and why it may not have been meant.
std::optional<std::string> fault_of_lone_rank();
std::optional<std::string> doubt_of_lone_rank();

}  // namespace kshard::detail
