#pragma once

#include "comm/mesh_state.hpp"
#include "io/serial_file.hpp"
#include "io/serializer.hpp"

#include <kshard/core/detail/profiling.hpp>

namespace kshard::detail {

/// Rank 0 of the mesh has the file open, and tells the others what they need.
struct FileState {
  /// Closes the file unless an exception is passing, and ends the job if that fails. Not collective.
  ~FileState();

  bool is_root() const { return mesh.rank() == 0; }

  /// Begins a collective call, which lasts as long as the result.
  template <class... Subject>
  [[nodiscard]] ProfilingRegion enter(std::string_view call, const Subject&... subject) const {
    network_of(mesh).enter(call, "of", subject..., "in", path);
    return ProfilingRegion(call);
  }

  /// Runs `f` on the root, and throws on every rank if it fails.
  void on_root(std::string_view call, FunctionRef<void()> f) const;

  /// The same, and returns on every rank what `f` does.
  template <class F>
  auto ask_root(std::string_view call, const F& f) const {
    decltype(f()) answer{};
    on_root(call, [&] { answer = f(); });
    Serializer::broadcast(network_of(mesh).all(), answer);
    return answer;
  }

  /// Runs a collective `f` that changes the file, and then has the root commit, or roll back if it throws. Within
  /// another change it leaves both to that one, which its failure makes fail.
  void change(std::string_view call, FunctionRef<void()> f);

  /// These two are whole calls in which only the root has work: one that reads the file, and one that changes it.
  template <class F>
  auto query(std::string_view call, const std::string& subject, const F& f) const {
    const ProfilingRegion region = enter(call, subject);
    return ask_root(call, [&] { return f(*serial); });
  }
  void update(std::string_view call, const std::string& subject, FunctionRef<void(SerialFile&)> f);

  Mesh mesh;
  std::string path;
  std::unique_ptr<SerialFile> serial = {};
  int depth = 0;  ///< Of changes.
  bool has_failed = false;
  int exceptions = std::uncaught_exceptions();
};

}  // namespace kshard::detail
