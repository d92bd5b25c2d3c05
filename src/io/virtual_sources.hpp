#pragma once

// Datasets whose elements lie in other files: virtual ones, and those with external storage. Where such a file is
// missing or short, HDF5 reads fill values and reports nothing.

#include "io/hdf5.hpp"

namespace kshard::detail::h5 {

/// Throws, naming the source, unless all that a box of the dataset draws on is there. Along axes that the box lacks it
/// is whole.
void expect_sources(hid_t dataset, const Region& box);

}  // namespace kshard::detail::h5
