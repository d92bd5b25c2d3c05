#include "io/catalog.hpp"
#include "io/rewrite.hpp"
#include "io/serial_file.hpp"

#include <fcntl.h>

namespace kshard::detail {
namespace {

void expect_known_version(hid_t file, const std::string& path) {
  const io::Attribute version = h5::read_attribute(file, h5::format_name).value_or(io::format_version);
  if (failure_of([&] { version.integer(); }))
    fail(ErrorCode::damaged_file, "the {} of '{}' is {}", h5::format_name, path, to_string(version));
  if (version.integer() <= io::format_version) return;
  fail(ErrorCode::unsupported, "'{}' has format version {}, and this kshard reads up to {}; use a later release", path,
       version.integer(), io::format_version);
}

/// The locks let a second writer of the same process in.
std::map<std::filesystem::path, SerialFile*>& writers() {
  static auto& files = *new std::map<std::filesystem::path, SerialFile*>;  // a static file may close at any time
  return files;
}

}  // namespace

SerialFile::SerialFile(const std::string& path, std::optional<io::Access> access)
    : path_(path), target_(real_path(path)), absolute_(std::filesystem::absolute(path)) {
  if (access != io::Access::read) {
    if (writer_of(path) != nullptr)
      fail(ErrorCode::invalid_state, "'{}' is already open for writing; use that File, or close it first", path);
    lock_ = PathLock::acquire(path);
  }
  const bool is_new = is_writable() && is_vacant(path);
  if (!is_new) expect_access(path, is_writable());
  if (is_new || access == io::Access::replace) {
    if (!is_new) h5::locked(Descriptor(path, O_RDONLY, path), false);  // throws if another program is writing it
    create();
    file_->commit();
    if (access == io::Access::update) publish();
  } else {
    file_ = OpenFile::open(path, is_writable());
    checked([&] { expect_known_version(id(), path); });
  }
  if (is_writable()) writers()[target_] = this;
}

SerialFile::~SerialFile() {
  if (is_writable()) writers().erase(target_);
}

SerialFile* SerialFile::writer_of(const std::string& path) {
  const auto found = writers().find(real_path(path));
  return found != writers().end() ? found->second : nullptr;
}

void SerialFile::create() {
  replacement_.emplace(original_ ? absolute_.string() : path_);
  file_ = OpenFile::create(replacement_->temporary(), original_ ? absolute_.string() : path_);
  h5::write_attribute(id(), h5::format_name, io::format_version);
}

void SerialFile::publish() {
  replacement_->commit();
  replacement_.reset();
  original_.reset();
  bytes().set_durable(true);
}

h5::Id SerialFile::find(const std::string& name) const {
  return in_call("'" + path_ + "'", [&] { return h5::find_dataset(id(), name); });
}

h5::Id SerialFile::dataset(const std::string& name) const {
  h5::Id found = find(name);
  if (found < 0) fail_to_find("no dataset", name);
  return found;
}

void SerialFile::fail_to_find(std::string_view what, const std::string& name) const {
  fail(ErrorCode::not_found, "'{}' has {} '{}'; it has {}", path_, what, name, h5::list_datasets(id()));
}

void SerialFile::expect_own(hid_t object, const std::string& name) const {
  if (!h5::is_in_file(object, id())) fail("'{}' is a link to another file; change that one", name);
}

void SerialFile::checked(FunctionRef<void()> f) const {
  const std::optional<Error> error = failure_of(f);
  if (file_) file_->expect_no_failure();
  if (error) throw Error(*error);
}

void SerialFile::begin_change(Index bytes) {
  if (!is_writable())
    fail(ErrorCode::invalid_state, "'{}' is open only for reading; open it with Access::update", path_);
  is_changing_ = true;
  file_->bytes().reserve(bytes);
}

void SerialFile::remove(const std::string& name) {
  expect_own(dataset(name), name);
  begin_change(0);
  if (!replacement_ && Replacement::can_stand_in_for(target_) && h5::read_attribute(id(), h5::format_name) &&
      h5::is_rewritable(id())) {
    original_ = file_;
    create();
    begin_change(original_->bytes().size());
    h5::rewrite(original_->id(), id(), name);
    original_->expect_no_failure();
  }
  // A link on the way may have led the rewrite past it.
  if (h5::kind_at(id(), name) != H5I_BADID) h5::check(H5Ldelete(id(), name.c_str(), H5P_DEFAULT), cannot_write());
}

void SerialFile::commit() {
  if (!is_changing_) return;
  file_->commit();
  if (original_) publish();
  is_changing_ = false;
}

void SerialFile::roll_back() {
  if (original_) {
    file_ = std::move(original_);
    replacement_.reset();
  }
  if (std::exchange(is_changing_, false)) file_->roll_back();
}

void SerialFile::close(FunctionRef<void(const Descriptor&)> finish) {
  if (!replacement_) return;
  if (id() < 0) fail(ErrorCode::file_access, "{}: an earlier write has failed", cannot_write());
  file_.reset();
  finish(replacement_->file());
  replacement_->commit();
  replacement_.reset();
  if (after_close) after_close();
}

}  // namespace kshard::detail
