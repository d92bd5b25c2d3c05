#pragma once

#include "io/store.hpp"

namespace kshard::detail {

/// How a new dataset is to be stored.
class Blueprint {
 public:
  /// With steps, the first axis of `shape` is unlimited. Throws if an option is wrong.
  Blueprint(const ElementType& type, const Dims& shape, const io::SaveOptions& options, bool has_steps = false);

  /// Whether writing over a dataset gives the same as making a new one, and is sure to need no more room.
  bool is_met_by(hid_t dataset) const;

  /// Reserves the room, and makes a dataset that has no name yet.
  h5::Id create(Store& store, bool of_zeros) const;

 private:
  ElementType type_;
  Dims shape_;
  Dims chunks_;  // of rank 0 if there are none
  int compression_;
  bool checksum_;
  bool has_steps_;
};

/// The most by which writing a box of a dataset can grow its file. `chunks` is empty if there are none.
Index room_for(const Dims& shape, const ElementType& type, const std::vector<Index>& chunks);

}  // namespace kshard::detail
