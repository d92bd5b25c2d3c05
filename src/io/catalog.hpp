#pragma once

// What a file says about its objects: attributes, and descriptions of datasets and links.

#include "io/types.hpp"

#include <kshard/io/file.hpp>

namespace kshard::detail::h5 {

/// Reads all cells of an attribute or a dataset, as a type in memory.
using ReadAs = FunctionRef<void(hid_t, void*)>;

/// So many cells as one value or a vector. None if an `Attribute` cannot hold them exactly.
std::optional<io::Attribute> read_cells(const Encoding& encoding, std::size_t count, bool is_scalar, ReadAs read);

/// None if it is missing, or an `Attribute` cannot hold it exactly.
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

/// Throws, with the target and the cause, if a link on the way to `name` leads to nothing that can be opened.
void expect_sound_links(hid_t file, const std::string& name);

/// The first few datasets of a file, for a message.
std::string list_datasets(hid_t file);

}  // namespace kshard::detail::h5
