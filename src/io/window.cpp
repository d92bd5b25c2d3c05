#include "io/catalog.hpp"
#include "io/window.hpp"

namespace kshard::detail {
namespace {

bool is_one_span(const Region& box, const std::vector<Index>& shape) {
  int d = 0;
  while (d + 1 < box.lo.rank() && box.shape()[d] == 1) ++d;
  for (++d; d < box.lo.rank(); ++d) {
    if (box.shape()[d] != shape[static_cast<std::size_t>(d)]) return false;
  }
  return true;
}

}  // namespace

Window window_of(const Store& store, hid_t dataset, const ElementType& type, const Region& box,
                 const Dims& array_axes) {
  const io::DatasetInfo info = h5::describe(dataset, "");
  Window window{box, array_axes, Dims::filled(box.lo.rank(), 1)};
  for (std::size_t d = 0; d < info.chunks.size(); ++d) window.chunks[static_cast<int>(d)] = info.chunks[d];
  const bool is_own_type = H5Tequal(h5::Id(H5Dget_type(dataset)), h5::type_for(type)) > 0;
  if (!info.chunks.empty() || H5Dget_storage_size(dataset) == 0 || !is_own_type || !is_one_span(box, info.shape))
    return window;
  // A link may lead to a dataset of another file.
  if (const haddr_t start = H5Dget_offset(dataset); start != HADDR_UNDEF && h5::is_in_file(dataset, store.id())) {
    Index first = 0;
    for (int d = 0; d < box.lo.rank(); ++d) first = first * info.shape[static_cast<std::size_t>(d)] + box.lo[d];
    window.offset = static_cast<Index>(start) + first * type.bytes;
    window.is_in_memory = store.bytes().descriptor().is_in_memory();
  }
  return window;
}

}  // namespace kshard::detail
