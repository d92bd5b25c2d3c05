#include "core/fail.hpp"
#include "io/dataset_reader.hpp"

namespace kshard::detail {

DatasetReader::DatasetReader(const std::string& path, const std::string& name, const ElementType& type, int rank,
                             bool allow_narrowing)
    : subject_(fmt::format("dataset '{}' of '{}'", name, path)),
      file_(h5::open_file(path, H5F_ACC_RDONLY)),
      dataset_(h5::find_dataset(file_, name)),
      type_(h5::type_for(type)) {
  if (dataset_ < 0) fail("'{}' has no dataset '{}'; it has {}", path, name, h5::list_datasets(file_));
  const int stored_rank = H5Sget_simple_extent_ndims(h5::Id(H5Dget_space(dataset_)));
  if (stored_rank != rank) fail("{} has {} axes, not {}", subject_, stored_rank, rank);

  const std::optional<ElementType> stored = h5::element_type_of(h5::Id(H5Dget_type(dataset_)));
  const h5::Conversion conversion = stored ? h5::conversion(*stored, type) : h5::Conversion::impossible;
  if (conversion == h5::Conversion::impossible) {
    fail("{} holds {}, which cannot be read as {}", subject_, stored ? to_string(*stored) : "text or records",
         to_string(type));
  }
  if (conversion == h5::Conversion::narrowing && !allow_narrowing) {
    fail("{} holds {}, which {} cannot hold exactly; load it as that type, or set allow_narrowing", subject_,
         to_string(*stored), to_string(type));
  }
}

void DatasetReader::read(const Region& region, void* data) const {
  h5::check(H5Dread(dataset_, type_, h5::make_space(region.shape()), h5::select(dataset_, region), H5P_DEFAULT, data),
            "cannot read " + subject_);
}

}  // namespace kshard::detail
