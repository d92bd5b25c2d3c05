#include "array/callback.hpp"
#include "io/catalog.hpp"
#include "io/file_state.hpp"
#include "platform/job.hpp"

namespace kshard {

void detail::FileState::change(std::string_view call, FunctionRef<void()> f) {
  const h5::Silence silence;
  const bool is_outermost = depth++ == 0;
  if (is_outermost) has_failed = false;
  try {
    f();
    if (has_failed) fail("{}: an earlier call of the transaction has failed", call);
    if (is_outermost) on_root(call, [&] { store->commit(); });
  } catch (...) {
    has_failed = true;
    --depth;
    if (is_outermost && is_root()) failure_of([&] { store->roll_back(); });  // the first cause is the one to tell
    throw;
  }
  --depth;
}

namespace io {
namespace {

namespace h5 = detail::h5;

/// Not collective.
void drop(std::unique_ptr<detail::FileState>& state) {
  if (!state || !state->store) return;
  const h5::Silence silence;
  if (std::uncaught_exceptions() == state->exceptions) {
    if (const auto cause = detail::failure_of([&] { state->store->close(); })) {
      state.reset();
      detail::abort_job(fmt::format("close: {}", cause->what()));
    }
  }
  state.reset();
}

}  // namespace

File::File(const Mesh& mesh, const std::string& path, Access access) : File("File", mesh, path, access) {}

File::File(std::string_view call, const Mesh& mesh, const std::string& path, std::optional<Access> access)
    : state_(new detail::FileState{mesh, path}) {
  constexpr const char* purposes[] = {"reading", "updating", "replacing"};
  state_->check(call, fmt::format("the file, for {}", access ? purposes[static_cast<int>(*access)] : "saving"));
  state_->on_root(call, [&] { state_->store.emplace(path, access); });
}

File::File(File&& other) noexcept = default;

File& File::operator=(File&& other) noexcept {
  if (this != &other) drop(state_);
  state_ = std::move(other.state_);
  return *this;
}

File::~File() { drop(state_); }

detail::FileState& File::state() const {
  if (!state_) detail::fail("the file is closed");
  return *state_;
}

void File::close() {
  state().check("close", "the file");
  if (state_->depth > 0) detail::fail("close: the file is within a transaction");
  const std::unique_ptr<detail::FileState> closing = std::move(state_);
  const h5::Silence silence;
  std::optional<detail::Store>& store = closing->store;
  detail::network_of(closing->mesh).all().agree_with(0, "close", [&] {
    const auto cause = detail::failure_of([&] { store->close(); });
    store.reset();
    if (cause) throw Error(*cause);
  });
}

void File::transaction(const std::function<void()>& calls) {
  state().check("transaction", "the file");
  const detail::CallbackGuard guard(state_->mesh, "transaction", detail::CallbackGuard::IfAllThrow::rethrow);
  state_->change("transaction", [&] { guard.run(calls); });
}

std::vector<DatasetInfo> File::datasets() const {
  state().check("datasets", "the file");
  return state_->ask_root("datasets", [&] { return h5::describe_all(state_->store->id()); });
}

DatasetInfo File::info(const std::string& name) const {
  state().check("info", name);
  return state_->ask_root("info", [&] { return h5::describe_with_size(state_->store->dataset(name), name); });
}

bool File::contains(const std::string& name) const {
  state().check("contains", name);
  return state_->ask_root("contains", [&] { return h5::kind_at(state_->store->id(), name) != H5I_BADID; });
}

Attributes File::attributes(const std::string& object) const {
  state().check("attributes", object);
  return state_->ask_root("attributes", [&] {
    const hid_t file = state_->store->id();
    if (h5::kind_at(file, object) == H5I_BADID) {
      detail::fail("'{}' has nothing named '{}'; it has {}", state_->path, object, h5::list_datasets(file));
    }
    return h5::read_attributes(h5::Id(H5Oopen(file, object.c_str(), H5P_DEFAULT)));
  });
}

void File::set_attributes(const std::string& object, const Attributes& attributes) {
  constexpr std::string_view call = "set_attributes";
  state().check(call, object);
  const auto write = [&] {
    detail::Store& store = *state_->store;
    for (const auto& [name, attribute] : attributes) h5::expect_storable(name, attribute);
    store.begin_change(0);
    const h5::Id target = h5::open_or_make_group(store.id(), object);
    store.expect_own(target, object);
    for (const auto& [name, attribute] : attributes) h5::write_attribute(target, name, attribute);
  };
  state_->change(call, [&] { state_->on_root(call, write); });
}

WriteLock::WriteLock(const Mesh& mesh, const std::string& path) {
  const detail::FileState file{mesh, path};
  file.check("WriteLock", "the file");
  file.on_root("WriteLock", [&] { lock_ = detail::PathLock::acquire(path); });
}

}  // namespace io
}  // namespace kshard
