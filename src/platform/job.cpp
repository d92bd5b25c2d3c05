#include "platform/job.hpp"

#include <fmt/format.h>

#include <charconv>
#include <cstdlib>

namespace kshard::detail {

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

}  // namespace kshard::detail
