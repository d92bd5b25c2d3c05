#pragma once

// What a file says about its objects: attributes, and descriptions of datasets.

#include "io/hdf5.hpp"

#include <kshard/io/file.hpp>

namespace kshard::detail::h5 {

/// None if it is missing, or of a kind that an `Attribute` cannot hold.
std::optional<io::Attribute> read_attribute(hid_t object, const std::string& name);
io::Attributes read_attributes(hid_t object);

/// Throws unless `write_attribute` would take it.
void expect_storable(const std::string& name, const io::Attribute& attribute);
void write_attribute(hid_t object, const std::string& name, const io::Attribute& attribute);

void remove_attribute(hid_t object, const std::string& name);

/// Sets the labels of a dataset's axes, or removes them if none has a name.
void write_axis_names(hid_t dataset, const AxisNames& names);

/// The first leaves out `stored_bytes`, for which HDF5 visits every chunk.
io::DatasetInfo describe(hid_t dataset, const std::string& name);
io::DatasetInfo describe_with_size(hid_t dataset, const std::string& name);

std::vector<io::DatasetInfo> describe_all(hid_t file, std::size_t most = std::numeric_limits<std::size_t>::max());

/// The first few datasets of a file, for a message.
std::string list_datasets(hid_t file);

}  // namespace kshard::detail::h5
