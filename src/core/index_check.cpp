#include <kshard/core/detail/index_check.hpp>

#include <fmt/ranges.h>

#include <cstdlib>
#include <vector>

namespace kshard::detail {

void abort_outside(const char* what, const Index* index, const Index* lo, const Index* hi, int rank,
                   const char* advice) {
  std::vector<std::string> ranges;
  ranges.reserve(static_cast<std::size_t>(rank));
  for (int d = 0; d < rank; ++d) ranges.push_back(fmt::format("[{}, {})", lo[d], hi[d]));
  fmt::print(stderr, "kshard: {} ({}) is outside {}: {}\n", what, fmt::join(index, index + rank, ", "),
             fmt::join(ranges, " x "), advice);
  std::abort();  // and not MPI_Abort, which only the main thread may call
}

}  // namespace kshard::detail
