#pragma once

// Moves an array to or from a box of a dataset, in slabs that pass through a few ranks.

#include "io/file_state.hpp"

namespace kshard::detail {

/// Where an array lies in a dataset, and how the dataset lies in its file. The root works it out for all ranks.
struct Window {
  Region box;
  bool has_step_axis = false;  ///< Whether the array lacks the first axis.
  bool is_reversed = false;
  Dims chunks;  ///< All ones if there are none.

  /// If the box is one span of the file, in the array's own type: where it begins. Otherwise negative.
  Index offset = -1;
  std::string location;
  bool is_temporary = false;

  /// The array's axis for an axis of the dataset, or -1.
  int array_axis(int axis) const {
    if (has_step_axis && axis == 0) return -1;
    return is_reversed ? box.lo.rank() - 1 - axis : axis - (has_step_axis ? 1 : 0);
  }

  void pass_to(Parcel& parcel) { parcel(box, has_step_axis, is_reversed, chunks, offset, location, is_temporary); }
};

/// On the root.
Window window_of(const Store& store, hid_t dataset, const ElementType& type, const Region& box, bool has_step_axis,
                 bool is_reversed);

struct Streaming {
  std::string_view call;
  Index slab_bytes;
  io::Mode mode;
  int ranks;
};

/// Throws if an option is out of range.
void expect_valid(const Streaming& how);

/// Collective. Where MPI-IO is not used, the root's `access` writes or reads a region of the dataset.
using SlabAccess = FunctionRef<void(const Region&, void*)>;
void stream_out(const FileState& file, const AnyArray& array, const Window& window, const Streaming& how,
                SlabAccess access);
void stream_in(const FileState& file, const AnyArray& array, const Window& window, const Streaming& how,
               SlabAccess access);

}  // namespace kshard::detail
