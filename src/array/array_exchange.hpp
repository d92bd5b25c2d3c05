#pragma once

#include "comm/mesh_state.hpp"

#include <kshard/array/exchange_plan.hpp>

#include <fmt/format.h>

namespace kshard::detail {

/// An exchange between arrays that are given at each run.
struct ArrayExchange {
  /// Where a field of the exchange comes from and goes to, as numbers in the list of arrays.
  struct Binding {
    std::optional<std::size_t> source;
    std::size_t target;
    Memory constants{};  ///< The source, if that is no array.
  };

  const char* name;  ///< Of the user's call.
  Mesh mesh;
  std::shared_ptr<Exchange> exchange;
  std::vector<Binding> bindings;
  Call call;             ///< What each start enters, but for the arrays.
  bool is_halo = false;  ///< Whether each array is its own source and target.
  Memory source_copy{};  ///< Of a source that shares memory with its target.

  /// Both are collective. The arrays are like those that it was planned for.
  void start(ArraySpan arrays, bool all_at_once);
  void run(ArraySpan arrays);

 private:
  const Memory& copy_of(const Memory& source);
};

/// Builds the key of a plan in the cache, out of the raw bytes of all that the plan depends on.
class PlanKey {
 public:
  void add(std::string_view text) {
    add(static_cast<Index>(text.size()));
    bytes_.append(text.data(), text.data() + text.size());
  }
  void add(Index number) {
    const auto* const first = reinterpret_cast<const char*>(&number);
    bytes_.append(first, first + sizeof number);
  }
  void add(const Dims& dims) {
    for (const Index value : dims) add(value);
  }

  std::string_view text() const { return {bytes_.data(), bytes_.size()}; }

 private:
  fmt::memory_buffer bytes_;
};

/// Where a plan comes from: the mesh's cache for a one-shot call, and afresh for an explicit plan, which may be running
/// while such a call is made.
enum class Reuse { cached, fresh };

}  // namespace kshard::detail
