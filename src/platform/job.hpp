#pragma once

#include "core/fail.hpp"

#include <cstdint>
#include <optional>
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

}  // namespace kshard::detail
