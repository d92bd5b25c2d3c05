#pragma once

#include "io/parcel.hpp"
#include "io/store.hpp"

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

}  // namespace kshard::detail
