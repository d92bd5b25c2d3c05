#include "io/open_file.hpp"
#include "platform/path_lock.hpp"

#include <fcntl.h>

namespace kshard::detail {
namespace {

/// Applies a killed writer's log, after which other programs can read the file too. A reader can do without.
void try_to_recover(const std::string& path) {
  if (!JournaledFile(Descriptor(path, O_RDONLY, path), false).has_pending_writes()) return;
  failure_of([&] {
    const auto lock = PathLock::acquire(path);
    const h5::DriverFile recovered(Descriptor(path, O_RDWR, path), true);
  });
}

/// The oldest format is whole after a flush. Later ones may say in their superblock that a writer has the file open, or
/// keep a list of free space that only closing brings up to date.
bool is_whole_only_when_closed(hid_t file) {
  H5F_info2_t info{};
  h5::check(H5Fget_info2(file, &info), "cannot read the superblock");
  return info.super.version >= 2;
}

}  // namespace

std::map<FileIdentity, std::weak_ptr<OpenFile>>& files_being_written() {
  static auto& files = *new std::map<FileIdentity, std::weak_ptr<OpenFile>>;  // a static file may close at any time
  for (auto at = files.begin(); at != files.end();) at = at->second.expired() ? files.erase(at) : std::next(at);
  return files;
}

OpenFile::OpenFile(Descriptor file, bool is_writable)
    : name_(std::filesystem::absolute(file.shown())),
      is_writable_(is_writable),
      file_(std::make_shared<h5::DriverFile>(std::move(file), is_writable)) {}

std::shared_ptr<OpenFile> OpenFile::open(const std::string& path, bool is_writable) {
  Descriptor descriptor(path, is_writable ? O_RDWR : O_RDONLY, path);
  const FileIdentity identity = descriptor.identity();
  if (files_being_written().count(identity) > 0) return files_being_written()[identity].lock();
  if (!is_writable) try_to_recover(path);
  auto file = std::make_shared<OpenFile>(std::move(descriptor), is_writable);
  file->open_in_hdf5();
  if (is_writable) files_being_written()[identity] = file;
  return file;
}

std::shared_ptr<OpenFile> OpenFile::create(const std::filesystem::path& temporary, const std::string& path) {
  auto file = std::make_shared<OpenFile>(Descriptor(temporary, O_RDWR, path), true);
  files_being_written()[file->bytes().descriptor().identity()] = file;
  file->file_->is_temporary = true;
  file->bytes().set_durable(false);
  const h5::Id properties(H5Pcreate(H5P_FILE_CREATE));
  H5Pset_obj_track_times(properties, false);
  file->id_ = {H5Fcreate(file->name_.c_str(), H5F_ACC_TRUNC, properties, h5::access_to(file->file_)),
               fmt::format("cannot create '{}'", path)};
  return file;
}

void OpenFile::open_in_hdf5() {
  const h5::Id access = h5::access_to(file_);
  const hid_t id = H5Fopen(name_.c_str(), is_writable_ ? H5F_ACC_RDWR : H5F_ACC_RDONLY, access);
  if (id < 0) expect_no_failure();
  id_ = {id, fmt::format("cannot open '{}'", bytes().descriptor().shown())};
  needs_closing_ = is_writable_ && is_whole_only_when_closed(id_);
}

void OpenFile::expect_no_failure() {
  if (file_->failure) throw Error(*std::exchange(file_->failure, std::nullopt));
}

void OpenFile::commit() {
  if (needs_closing_) {
    id_.close(cannot_write());
  } else {
    h5::check(H5Fflush(id_, H5F_SCOPE_LOCAL), cannot_write());
  }
  expect_no_failure();
  bytes().commit(file_->superblock);
  if (id_ < 0) open_in_hdf5();
}

void OpenFile::roll_back() {
  id_.close(cannot_write());
  bytes().roll_back();
  file_->failure.reset();
  open_in_hdf5();
}

}  // namespace kshard::detail
