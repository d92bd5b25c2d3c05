#pragma once

// Moves an array to or from a box of a dataset, in slabs that pass through a few ranks.

#include "io/file_state.hpp"

namespace kshard::detail {

/// Where an array lies in a dataset, and how the dataset lies in its file. The root works it out for all ranks.
struct Window {
  Region box;
  Dims array_axes;  ///< For each axis of the dataset, the array's, or -1 for the axis of steps.
  Dims chunks;      ///< All ones if there are none.

  /// If the box is one span of the file, in the array's own type: where it begins. Otherwise negative.
  Index offset = -1;
  bool is_in_memory = false;  ///< Whether such a span is in a memory file system.

  void pass_to(Parcel& parcel) { parcel(box, array_axes, chunks, offset, is_in_memory); }
};

/// On the root.
Window window_of(const Store& store, hid_t dataset, const ElementType& type, const Region& box, const Dims& array_axes);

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
