#pragma once

// How a new dataset is to be stored. With steps, the first axis of its shape is unlimited.

#include "io/serial_file.hpp"

namespace kshard::detail {

/// Of rank 0 if the dataset is to be contiguous. Throws if an option is wrong.
Dims chunks_for(const ElementType& type, const Dims& shape, const io::SaveOptions& options, bool has_steps);

enum class Contents { undefined, zeros, steps };

/// Reserves the room, and makes the dataset.
h5::Id create_dataset(SerialFile& file, const std::string& name, const ElementType& type, const Dims& shape,
                      const io::SaveOptions& options, Contents contents);

/// The most by which writing a box of a dataset can grow its file. `chunks` has rank 0 if there are none.
Index room_for(const Dims& shape, const ElementType& type, const Dims& chunks);

}  // namespace kshard::detail
