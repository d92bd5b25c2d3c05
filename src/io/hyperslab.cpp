#include "io/catalog.hpp"
#include "io/hyperslab.hpp"

namespace kshard::detail {

Dims match_axes(int array_rank, const AxisNames& of_array, const AxisNames& of_dataset, bool is_reversed,
                bool has_steps) {
  Dims axes = has_steps ? Dims{-1} : Dims();
  for (int d = 0; d < array_rank; ++d) axes.push_back(is_reversed ? array_rank - 1 - d : d);
  std::vector<int> unmatched;
  std::vector<Index> spare(axes.begin(), axes.end());
  for (int d = has_steps ? 1 : 0; d < axes.rank(); ++d) {
    const std::string name = d < static_cast<int>(of_dataset.size()) ? of_dataset[static_cast<std::size_t>(d)] : "";
    const auto found = name.empty() ? of_array.end() : std::find(of_array.begin(), of_array.end(), name);
    if (found == of_array.end()) {
      unmatched.push_back(d);
    } else {
      axes[d] = found - of_array.begin();
      spare.erase(std::find(spare.begin(), spare.end(), axes[d]));
    }
  }
  const auto keeps_its_place = [&](int d) { return std::count(spare.begin(), spare.end(), axes[d]) > 0; };
  if (std::all_of(unmatched.begin(), unmatched.end(), keeps_its_place)) return axes;
  if (unmatched.size() > 1) {
    fail("the dataset's axes are named {} and the array's {}, which leaves their order in doubt; name both alike",
         of_dataset, of_array);
  }
  axes[unmatched.front()] = spare.back();
  return axes;
}

Index run_length(const Dims& box, const Dims& whole) {
  Index run = 1;
  for (int d = box.rank() - 1; d >= 0; --d) {
    run *= box[d];
    if (box[d] < whole[d]) break;
  }
  return run;
}

Hyperslab hyperslab_of(const SerialFile& file, hid_t dataset, const ElementType& type, const Region& box,
                       const Dims& array_axes) {
  const io::DatasetInfo info = h5::describe(dataset, "");
  const h5::Encoding encoding{h5::Id(H5Dget_type(dataset))};
  std::vector<Index> chunks = info.chunks.empty() ? encoding.cell_shape : info.chunks;
  chunks.insert(chunks.begin(), static_cast<std::size_t>(box.lo.rank()) - chunks.size(), 1);
  Hyperslab hyperslab{box, array_axes, dims_of(chunks)};

  // A link may lead to a dataset of another file.
  if (!info.chunks.empty() || H5Dget_storage_size(dataset) == 0 || H5Dget_offset(dataset) == HADDR_UNDEF ||
      H5Tequal(encoding.cell_type, h5::type_for(type)) <= 0 || !h5::is_in_file(dataset, file.id())) {
    return hyperslab;
  }
  Index first = 0;
  Index last = 0;
  for (int d = 0; d < static_cast<int>(info.shape.size()); ++d) {
    first = first * info.shape[static_cast<std::size_t>(d)] + box.lo[d];
    last = last * info.shape[static_cast<std::size_t>(d)] + box.hi[d] - 1;
  }
  if (last + 1 - first != box.shape().size()) return hyperslab;
  hyperslab.offset = static_cast<Index>(H5Dget_offset(dataset)) + first * type.bytes;
  hyperslab.is_in_memory = file.bytes().descriptor().file_system() == FileSystem::memory;
  return hyperslab;
}

}  // namespace kshard::detail
