#include "core/fail.hpp"
#include "io/dataset_writer.hpp"

namespace kshard::detail {
namespace {

/// Far more than the headers of one dataset and its groups take.
constexpr Index header_bytes = Index{256} << 10;

}  // namespace

DatasetWriter::DatasetWriter(const std::string& path, std::string name, const ElementType& type, const Dims& shape)
    : cannot_write_(fmt::format("cannot write to '{}'", path)), name_(std::move(name)), type_(h5::type_for(type)) {
  const Index bytes = shape.size() * type.bytes + header_bytes;
  if (is_vacant(path)) {
    const std::filesystem::path& temporary = replacement_.emplace(path).temporary();
    reservation_.emplace(temporary, header_bytes, path);
    file_ = {H5Fcreate(temporary.c_str(), H5F_ACC_TRUNC, H5P_DEFAULT, H5P_DEFAULT), cannot_write_};
  } else {
    file_ = h5::open_file(path, H5F_ACC_RDWR);
  }

  dataset_ = h5::find_dataset(file_, name_);
  if (dataset_ >= 0 && is_overwritable(dataset_, shape)) {
    needs_link_ = false;
    return;
  }
  if (dataset_ >= 0) {
    dataset_.close(cannot_write_);
    file_.close(cannot_write_);
    replacement_.emplace(path).copy_original();
    file_ = {H5Fopen(replacement_->temporary().c_str(), H5F_ACC_RDWR, H5P_DEFAULT), cannot_write_};
    h5::check(H5Ldelete(file_, name_.c_str(), H5P_DEFAULT), cannot_write_);
  }
  reservation_.emplace(replacement_ ? replacement_->temporary() : std::filesystem::path(path), bytes, path);

  const h5::Id properties(H5Pcreate(H5P_DATASET_CREATE));
  H5Pset_obj_track_times(properties, false);  // so that the same array gives the same bytes
  H5Pset_fill_time(properties, H5D_FILL_TIME_NEVER);
  dataset_ = {H5Dcreate_anon(file_, type_, h5::make_space(shape), properties, H5P_DEFAULT), cannot_write_};
}

bool DatasetWriter::is_overwritable(const h5::Id& dataset, const Dims& shape) const {
  // Only a contiguous dataset that has its storage is sure to need no more room.
  const h5::Id space(H5Dget_space(dataset));
  return H5Sget_simple_extent_ndims(space) == shape.rank() && h5::shape_of(dataset) == shape &&
         H5Tequal(h5::Id(H5Dget_type(dataset)), type_) > 0 &&
         (shape.size() == 0 || H5Dget_offset(dataset) != HADDR_UNDEF);
}

void DatasetWriter::write(const Region& region, const void* data) const {
  h5::check(H5Dwrite(dataset_, type_, h5::make_space(region.shape()), h5::select(dataset_, region), H5P_DEFAULT, data),
            cannot_write_);
}

void DatasetWriter::commit() {
  if (needs_link_) {
    const h5::Id properties(H5Pcreate(H5P_LINK_CREATE));
    H5Pset_create_intermediate_group(properties, 1);
    H5Pset_char_encoding(properties, H5T_CSET_UTF8);
    h5::check(H5Olink(dataset_, file_, name_.c_str(), properties, H5P_DEFAULT), cannot_write_);
  }
  dataset_.close(cannot_write_);
  file_.close(cannot_write_);
  reservation_.reset();
  if (replacement_) replacement_->commit();
}

}  // namespace kshard::detail
