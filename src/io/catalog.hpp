#pragma once

// What a file says about its objects: attributes, and descriptions of datasets and links.

#include "io/types.hpp"

#include <kshard/io/file.hpp>

namespace kshard::detail {

/// Throws past `max_rank`.
Dims dims_of(const std::vector<Index>& values);

namespace h5 {

/// The attribute that marks kshard's own files and datasets.
inline constexpr const char* format_name = "kshard_format";

/// Reads all cells of an attribute or a dataset, as a type in memory.
using ReadAs = FunctionRef<void(hid_t, void*)>;

/// So many cells as one value or a vector. None if an `Attribute` cannot hold them exactly.
std::optional<io::Attribute> read_cells(const Encoding& encoding, std::size_t count, bool is_scalar, ReadAs read);

/// None if it is missing, or an `Attribute` cannot hold it exactly.
std::optional<io::Attribute> read_attribute(hid_t object, const std::string& name);
io::Attributes read_attributes(hid_t object);

/// Throws if the name or the value cannot be stored.
void write_attribute(hid_t object, const std::string& name, const io::Attribute& attribute);

/// The labels of a dataset's axes. A repeated one is read as "", and if none has a name they are removed.
AxisNames read_axis_names(hid_t dataset, std::size_t rank);
void write_axis_names(hid_t dataset, const AxisNames& names);

/// The first leaves out `stored_bytes`, for which HDF5 visits every chunk.
io::DatasetInfo describe(hid_t dataset, const std::string& name);
io::DatasetInfo describe_with_size(hid_t dataset, const std::string& name);

/// The dataset at a path, or no identifier if nothing is there. Throws if the path is malformed, something else is in
/// the way, or a link leads to nothing that can be opened.
Id find_dataset(hid_t file, const std::string& name);

/// These two share out the names of a file, but for those of groups. The first follows no soft or external link.
std::vector<std::string> dataset_names(hid_t file);
std::vector<io::LinkInfo> describe_links(hid_t file);

/// The first few datasets of a file, for a message.
std::string list_datasets(hid_t file);

}  // namespace h5
}  // namespace kshard::detail
