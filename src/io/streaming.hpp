#pragma once

// Moves an array to or from a box of a dataset, in slabs that pass through a few ranks.

#include "io/file_state.hpp"
#include "io/window.hpp"

namespace kshard::detail {

struct Streaming {
  std::string_view call;
  Index slab_bytes;
  io::Mode mode;
  int ranks;
};

/// Throws if an option is out of range.
void expect_valid(const Streaming& how);

/// Collective. Where HDF5 is needed, the root's `access` writes or reads a region of the dataset. A write may run on
/// another thread, beside nothing else that calls HDF5.
using SlabAccess = FunctionRef<void(const Region&, void*)>;
void stream_out(const FileState& file, const AnyArray& array, const Window& window, const Streaming& how,
                SlabAccess access);
void stream_in(const FileState& file, const AnyArray& array, const Window& window, const Streaming& how,
               SlabAccess access);

}  // namespace kshard::detail
