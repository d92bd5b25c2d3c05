#include "array/storage.hpp"
#include "core/fail.hpp"
#include "io/blueprint.hpp"
#include "io/catalog.hpp"

namespace kshard::detail {
namespace {

constexpr Index usual_chunk_bytes = Index{1} << 20;
constexpr Index max_chunk_bytes = Index{128} << 20;

/// Halves the first axis that can be, so that chunks are runs of whole rows.
Dims usual_chunks(Dims chunks, const ElementType& type) {
  for (int d = 0; d < chunks.rank(); ++d) chunks[d] = std::max<Index>(chunks[d], 1);
  for (int d = 0; d < chunks.rank(); ++d) {
    while (chunks[d] > 1 && bytes_of(chunks, type) > usual_chunk_bytes) chunks[d] = ceil_div(chunks[d], 2);
  }
  return chunks;
}

Dims given_chunks(const Dims& given, const Dims& shape, const ElementType& type, bool has_steps) {
  Dims chunks = has_steps ? Dims{1} : Dims();
  if (given.rank() + chunks.rank() != shape.rank() || *std::min_element(given.begin(), given.end()) < 1) {
    fail("chunks {} need a positive extent for each of {} axes", to_string(given), shape.rank() - chunks.rank());
  }
  for (const Index extent : given) chunks.push_back(std::clamp<Index>(shape[chunks.rank()], 1, extent));
  if (bytes_of(chunks, type) > max_chunk_bytes) fail("a chunk has at most 128 MiB, and {} has more", to_string(chunks));
  return chunks;
}

}  // namespace

Blueprint::Blueprint(const ElementType& type, const Dims& shape, const io::SaveOptions& options, bool has_steps)
    : type_(type),
      shape_(shape),
      compression_(options.compression),
      checksum_(options.checksum),
      has_steps_(has_steps) {
  if (std::any_of(shape.begin(), shape.end(), [](Index extent) { return extent < 0; }) || shape.rank() == 0) {
    fail("a dataset cannot have shape {}", to_string(shape));
  }
  if (compression_ < 0 || compression_ > 9) fail("the level of compression is from 0 to 9, not {}", compression_);
  if (options.chunks) {
    chunks_ = given_chunks(*options.chunks, shape, type, has_steps);
  } else if (has_steps || compression_ > 0 || checksum_) {
    chunks_ = usual_chunks(shape, type);
  }
  if (!has_steps && shape.size() == 0) chunks_ = {};
}

bool Blueprint::is_met_by(hid_t dataset) const {
  const io::DatasetInfo info = h5::describe(dataset, "");
  const auto is_same = [](const std::vector<Index>& a, const Dims& b) {
    return std::equal(a.begin(), a.end(), b.begin(), b.end());
  };
  return chunks_.rank() == 0 && info.chunks.empty() && is_same(info.shape, shape_) &&
         H5Tequal(h5::Id(H5Dget_type(dataset)), h5::type_for(type_)) > 0 &&
         (shape_.size() == 0 || H5Dget_offset(dataset) != HADDR_UNDEF);
}

h5::Id Blueprint::create(Store& store, bool of_zeros) const {
  const h5::Id properties(H5Pcreate(H5P_DATASET_CREATE));
  H5Pset_obj_track_times(properties, false);  // so that the same array gives the same bytes
  if (chunks_.rank() == 0) {
    H5Pset_alloc_time(properties, H5D_ALLOC_TIME_EARLY);  // parallel writers need to know where the elements go
    H5Pset_fill_time(properties, of_zeros ? H5D_FILL_TIME_ALLOC : H5D_FILL_TIME_NEVER);
  } else {
    H5Pset_chunk(properties, chunks_.rank(), h5::sizes(chunks_).data());
    if (compression_ > 0) {
      if (H5Zfilter_avail(H5Z_FILTER_DEFLATE) <= 0) fail("this HDF5 was built without zlib, and cannot compress");
      H5Pset_shuffle(properties);
      H5Pset_deflate(properties, static_cast<unsigned>(compression_));
    }
    if (checksum_) H5Pset_fletcher32(properties);
  }
  const bool stays_empty = of_zeros && chunks_.rank() > 0;
  store.begin_change(stays_empty ? 0 : room_for(shape_, type_, {chunks_.begin(), chunks_.end()}));
  h5::Sizes limits = h5::sizes(shape_);
  for (int d = 0; d < shape_.rank(); ++d) {
    if (has_steps_ && shape_[d] == 0) limits[static_cast<std::size_t>(d)] = H5S_UNLIMITED;
  }
  const h5::Id space(H5Screate_simple(shape_.rank(), h5::sizes(shape_).data(), limits.data()));
  h5::Id dataset(H5Dcreate_anon(store.id(), h5::type_for(type_), space, properties, H5P_DEFAULT), store.cannot_write());
  store.mark_as_own(dataset);
  return dataset;
}

Index room_for(const Dims& shape, const ElementType& type, const std::vector<Index>& chunks) {
  if (chunks.empty()) return std::min(bytes_of(shape, type), Index{1} << 62);
  double count = 1;
  auto bytes = static_cast<double>(type.bytes);
  for (int d = 0; d < shape.rank(); ++d) {
    const Index side = chunks[static_cast<std::size_t>(d)];
    count *= static_cast<double>(ceil_div(shape[d], side));
    bytes *= static_cast<double>(side);
  }
  // A chunk has an entry in a tree, and noise grows a little when it is compressed.
  return static_cast<Index>(std::min(count * (1.002 * bytes + 192), 0x1p62));
}

}  // namespace kshard::detail
