#pragma once

#include "comm/mesh_state.hpp"

#include <kshard/array/exchange_plan.hpp>

#include <fmt/format.h>

namespace kshard::detail {

/// An exchange with the memory that it moves. It is what an `ExchangePlan` holds, and a one-shot call makes for a
/// moment.
struct BoundExchange {
  struct Binding {
    Memory source;
    Memory target;
  };

  Mesh mesh;
  std::shared_ptr<Exchange> exchange;
  std::vector<Binding> bindings;
  Call call;                    ///< What each start enters.
  bool starts_at_once = false;  ///< Whether `ExchangePlan::start` posts everything.
  Memory aliased_source{};      ///< If set, it is copied to the first binding's source before each run.
  bool is_started = false;

  void start(bool all_at_once);
  void run();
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
