#include "core/fail.hpp"
#include "io/catalog.hpp"
#include "io/rewrite.hpp"
#include "io/store.hpp"

#include <fcntl.h>

namespace kshard::detail {
namespace {

constexpr const char* version_name = "kshard_format";

void expect_known_version(hid_t file, const std::string& path) {
  const std::optional<io::Attribute> version = h5::read_attribute(file, version_name);
  if (version && in_call(version_name, [&] { return version->integer(); }) > io::format_version) {
    throw AccessError(fmt::format("'{}' has format version {}, and this kshard reads up to {}; use a later release",
                                  path, version->integer(), io::format_version));
  }
}

/// The locks let a second writer of the same process in.
std::map<std::filesystem::path, Store*>& writing_stores() {
  static auto& stores = *new std::map<std::filesystem::path, Store*>;  // a static file may close at any time
  return stores;
}

}  // namespace

Store::Store(const std::string& path, std::optional<io::Access> access)
    : path_(path), target_(real_path(path)), absolute_(std::filesystem::absolute(path)) {
  if (access != io::Access::read) {
    if (writer_of(path) != nullptr) fail("'{}' is already open for writing; use that File, or close it first", path);
    lock_ = PathLock::acquire(path);
  }
  if (is_writable() && is_vacant(path)) {
    create();
    file_->commit();
    if (access == io::Access::update) publish();
  } else {
    expect_access(path, is_writable());
    if (access == io::Access::replace) {
      const h5::DriverFile not_being_written(Descriptor(path, O_RDONLY, path), false);
      create();
      file_->commit();
    } else {
      open();
    }
  }
  if (is_writable()) writing_stores()[target_] = this;
}

Store::~Store() {
  if (is_writable()) writing_stores().erase(target_);
}

Store* Store::writer_of(const std::string& path) {
  const auto found = writing_stores().find(real_path(path));
  return found != writing_stores().end() ? found->second : nullptr;
}

void Store::create() {
  replacement_.emplace(original_ ? absolute_.string() : path_);
  file_ = OpenFile::create(replacement_->temporary(), original_ ? absolute_.string() : path_);
  h5::write_attribute(id(), version_name, io::format_version);
}

void Store::open() {
  file_ = OpenFile::open(path_, is_writable());
  checked([&] { expect_known_version(id(), path_); });
}

void Store::publish() {
  replacement_->commit();
  replacement_.reset();
  original_.reset();
  OpenFile::publish(file_);
}

h5::Id Store::dataset(const std::string& name) const {
  in_call(fmt::format("'{}'", path_), [&] { h5::expect_sound_links(id(), name); });
  h5::Id found = h5::find_dataset(id(), name);
  if (found < 0) fail("'{}' has no dataset '{}'; it has {}", path_, name, h5::list_datasets(id()));
  return found;
}

void Store::mark_as_own(hid_t dataset) const {
  if (H5Aexists(id(), version_name) <= 0) h5::write_attribute(dataset, version_name, io::format_version);
}

void Store::expect_own(hid_t object, const std::string& name) const {
  if (!h5::is_in_file(object, id())) fail("'{}' is a link to another file; change that one", name);
}

void Store::checked(FunctionRef<void()> f) const {
  try {
    f();
  } catch (const Error&) {
    if (file_) file_->expect_no_failure();
    throw;
  }
  if (file_) file_->expect_no_failure();
}

void Store::begin_change(Index bytes) {
  if (!is_writable()) fail("'{}' is open only for reading; open it with Access::update", path_);
  is_changing_ = true;
  file_->bytes().reserve(bytes);
}

void Store::remove(const std::string& name) {
  expect_own(dataset(name), name);
  begin_change(0);
  if (!replacement_ && Replacement::can_stand_in_for(target_) && h5::read_attribute(id(), version_name) &&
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

void Store::commit() {
  if (!is_changing_) return;
  file_->commit();
  if (original_) publish();
  is_changing_ = false;
}

void Store::roll_back() {
  if (original_) {
    file_ = std::move(original_);
    replacement_.reset();
  }
  if (std::exchange(is_changing_, false)) file_->roll_back();
}

void Store::close(FunctionRef<void(const Descriptor&)> finish) {
  if (!replacement_) return;
  if (id() < 0) fail("{}: an earlier write has failed", cannot_write());
  file_.reset();
  finish(Descriptor(replacement_->temporary(), O_RDWR, path_));
  replacement_->commit();
  replacement_.reset();
  if (after_close) after_close();
}

}  // namespace kshard::detail
