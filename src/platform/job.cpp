#include "platform/job.hpp"

#include <charconv>
#include <cstdlib>

namespace kshard::detail {
namespace {

/// The batch script and salloc's shell have the highest 32-bit numbers, which some releases of Slurm print as negative.
bool is_in_step() {
  const std::int64_t step = count_in("SLURM_STEP_ID", -1);
  return step >= 0 && step < 0xFFFFFFF0;
}

bool is_under_mpirun() { return environment("OMPI_COMM_WORLD_SIZE") || environment("MPI_LOCALNRANKS"); }

}  // namespace

void abort_job(std::string_view cause) {
  fmt::print(stderr, "kshard: error on rank {}: {}\n", this_job.rank, cause);
  std::fflush(nullptr);
  if (this_job.abort != nullptr) this_job.abort();
  std::_Exit(1);
}

void warn(std::string_view text) { fmt::print(stderr, "kshard: warning: {}\n", text); }

std::optional<std::string_view> environment(const char* name) {
  const char* const value = std::getenv(name);
  return value == nullptr || *value == '\0' ? std::nullopt : std::optional<std::string_view>(value);
}

std::int64_t count_in(const char* variable, std::int64_t otherwise) {
  const std::string_view text = environment(variable).value_or("");
  std::int64_t count = otherwise;
  std::from_chars(text.data(), text.data() + text.size(), count);
  return count;
}

bool is_in_scheduler_job() {
  return environment("SLURM_JOB_ID") || environment("PBS_JOBID") || environment("LSB_JOBID") ||
         environment("FLUX_JOB_ID");
}

bool checks_launch() { return environment("KSHARD_LAUNCH_CHECKS") != "0"; }

std::optional<std::string> warning_before_open_mpi() {
  if (!is_in_step() || environment("PMIX_RANK") || count_in("SLURM_PROCID") != 0) return std::nullopt;
  return "srun has started this without PMIx, which most builds of Open MPI need; if MPI fails now, use srun "
         "--mpi=pmix";
}

std::optional<std::string> lone_rank_error() {
  if (is_under_mpirun()) {
    const std::int64_t ranks = std::max(count_in("OMPI_COMM_WORLD_SIZE"), count_in("PMI_SIZE"));
    if (ranks <= 1) return std::nullopt;
    return fmt::format(
        "mpirun started {} processes, but each is alone in MPI; use the mpirun of the MPI that this was built with",
        ranks);
  }
  if (!is_in_step() || count_in("SLURM_STEP_NUM_TASKS") <= 1) return std::nullopt;
  return fmt::format(
      "srun started {} tasks, but each is alone in MPI; use srun --mpi=pmix for Open MPI and --mpi=pmi2 for MPICH, or "
      "set KSHARD_LAUNCH_CHECKS=0 if they are meant to run apart",
      count_in("SLURM_STEP_NUM_TASKS"));
}

std::optional<std::string> lone_rank_warning() {
  if (is_in_step() || is_under_mpirun() || count_in("SLURM_NTASKS") <= 1) return std::nullopt;
  return fmt::format("the job has {} tasks, but this runs as one; put srun before the program's name",
                     count_in("SLURM_NTASKS"));
}

}  // namespace kshard::detail
