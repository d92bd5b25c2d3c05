#pragma once

#include "comm/mesh_state.hpp"
#include "core/fail.hpp"
#include "io/parcel.hpp"
#include "io/store.hpp"

namespace kshard::detail {

/// Rank 0 of the mesh has the file open, and tells the others what they need.
struct FileState {
  bool is_root() const { return mesh.rank() == 0; }

  /// Begins a collective call.
  template <class... Subject>
  void check(std::string_view call, const Subject&... subject) const {
    network_of(mesh).enter(call, "of", subject..., "in", path);
  }

  /// Runs `f` on the root, and throws on every rank if it fails.
  void on_root(std::string_view call, FunctionRef<void()> f) const {
    network_of(mesh).all().agree_with(0, call, [&] {
      const h5::Silence silence;
      store ? store->checked(f) : f();
    });
  }

  /// The same, and returns on every rank what `f` does.
  template <class F>
  auto ask_root(std::string_view call, const F& f) const {
    decltype(f()) answer{};
    on_root(call, [&] { answer = f(); });
    Parcel::broadcast(network_of(mesh).all(), 0, answer);
    return answer;
  }

  /// Runs a collective `f` that changes the file, and then has the root commit, or roll back if it throws. Within
  /// another change it leaves both to that one, which its failure makes fail.
  void change(std::string_view call, FunctionRef<void()> f);

  Mesh mesh;
  std::string path;
  std::optional<Store> store = {};
  int depth = 0;  ///< Of changes.
  bool has_failed = false;
  int exceptions = std::uncaught_exceptions();
};

}  // namespace kshard::detail
