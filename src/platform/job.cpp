#include "platform/job.hpp"

#include <fmt/format.h>
#include <mpi.h>

#include <charconv>
#include <cstdlib>

namespace kshard::detail {

bool mpi_is_running() {
  int started = 0;
  int stopped = 0;
  MPI_Initialized(&started);
  MPI_Finalized(&stopped);
  return started != 0 && stopped == 0;
}

void abort_job(std::string_view cause) {
  int rank = 0;
  if (mpi_is_running()) MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  fmt::print(stderr, "kshard: error on rank {}: {}\n", rank, cause);
  std::fflush(nullptr);
  if (mpi_is_running()) MPI_Abort(MPI_COMM_WORLD, 1);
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

}  // namespace kshard::detail
