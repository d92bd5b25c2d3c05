#include "array/storage.hpp"
#include "io/catalog.hpp"
#include "io/dataset_properties.hpp"

namespace kshard::detail {
namespace {

/// Halves the first axis that can be, down to 1 MiB, so that chunks are runs of whole rows.
Dims usual_chunks(Dims chunks, const ElementType& type) {
  for (int d = 0; d < chunks.rank(); ++d) chunks[d] = std::max<Index>(chunks[d], 1);
  for (int d = 0; d < chunks.rank(); ++d) {
    while (chunks[d] > 1 && bytes_of(chunks, type) > 1 << 20) chunks[d] = ceil_div(chunks[d], 2);
  }
  return chunks;
}

Dims given_chunks(const Dims& given, const Dims& shape, const ElementType& type, bool has_steps) {
  Dims chunks = has_steps ? Dims{1} : Dims();
  if (given.rank() + chunks.rank() != shape.rank() || *std::min_element(given.begin(), given.end()) < 1) {
    fail("chunks {} need a positive extent for each of {} axes", to_string(given), shape.rank() - chunks.rank());
  }
  for (const Index extent : given) chunks.push_back(std::clamp<Index>(shape[chunks.rank()], 1, extent));
  if (bytes_of(chunks, type) > 128 << 20) fail("a chunk has at most 128 MiB, and {} has more", to_string(chunks));
  return chunks;
}

h5::Id dataset_properties(const Dims& chunks, const io::SaveOptions& options, Contents contents) {
  h5::Id properties(H5Pcreate(H5P_DATASET_CREATE));
  H5Pset_obj_track_times(properties, false);  // so that the same array gives the same bytes
  if (chunks.rank() == 0) {
    H5Pset_alloc_time(properties, H5D_ALLOC_TIME_EARLY);  // parallel writers need to know where the elements go
    H5Pset_fill_time(properties, contents == Contents::zeros ? H5D_FILL_TIME_ALLOC : H5D_FILL_TIME_NEVER);
    return properties;
  }
  H5Pset_chunk(properties, chunks.rank(), h5::extents(chunks).data());
  if (options.compression > 0) {
    if (H5Zfilter_avail(H5Z_FILTER_DEFLATE) <= 0)
      fail(ErrorCode::unsupported, "this HDF5 has no zlib to compress with");
    H5Pset_shuffle(properties);
    H5Pset_deflate(properties, static_cast<unsigned>(options.compression));
  }
  if (options.checksum) H5Pset_fletcher32(properties);
  return properties;
}

}  // namespace

Dims chunks_for(const ElementType& type, const Dims& shape, const io::SaveOptions& options, bool has_steps) {
  if (shape.rank() == 0 || *std::min_element(shape.begin(), shape.end()) < 0)
    fail("a dataset cannot have shape {}", to_string(shape));
  const int level = options.compression;
  if (level < 0 || level > 9) fail("the level of compression is from 0 to 9, not {}", level);
  if (!options.chunks && !has_steps && level == 0 && !options.checksum) return {};
  const Dims chunks =
      options.chunks ? given_chunks(*options.chunks, shape, type, has_steps) : usual_chunks(shape, type);
  return has_steps || shape.size() > 0 ? chunks : Dims();
}

h5::Id create_dataset(SerialFile& file, const std::string& name, const ElementType& type, const Dims& shape,
                      const io::SaveOptions& options, Contents contents) {
  const Dims chunks = chunks_for(type, shape, options, contents == Contents::steps);
  const h5::Id properties = dataset_properties(chunks, options, contents);
  const bool stays_empty = contents == Contents::zeros && chunks.rank() > 0;
  file.begin_change(stays_empty ? 0 : room_for(shape, type, chunks));
  h5::Extents limits = h5::extents(shape);
  if (contents == Contents::steps) std::replace(limits.begin(), limits.end(), hsize_t{0}, H5S_UNLIMITED);
  const h5::Id space(H5Screate_simple(shape.rank(), h5::extents(shape).data(), limits.data()));
  h5::Id dataset(H5Dcreate_anon(file.id(), h5::type_for(type), space, properties, H5P_DEFAULT), file.cannot_write());
  // In another program's file it is marked, so that no attribute is taken to change what its values mean.
  if (!h5::has_attribute(file.id(), h5::format_name)) h5::write_attribute(dataset, h5::format_name, io::format_version);
  h5::link(dataset, file.id(), name);
  return dataset;
}

Index room_for(const Dims& shape, const ElementType& type, const Dims& chunks) {
  if (chunks.rank() == 0) return std::min(bytes_of(shape, type), Index{1} << 62);
  double count = 1;
  for (int d = 0; d < shape.rank(); ++d) count *= static_cast<double>(ceil_div(shape[d], chunks[d]));
  // A chunk has an entry in a tree, and noise grows a little when it is compressed.
  return static_cast<Index>(std::min(count * (1.002 * static_cast<double>(bytes_of(chunks, type)) + 192), 0x1p62));
}

}  // namespace kshard::detail
