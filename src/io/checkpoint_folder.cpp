#include "io/checkpoint_folder.hpp"

#include <charconv>
#include <set>

namespace kshard::detail {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view prefix = "checkpoint-";

std::string file_name(Index step) { return fmt::format("{}{:010}.h5", prefix, step); }

/// A missing folder holds nothing.
std::vector<std::string> names_in(const std::string& folder) {
  std::vector<std::string> names;
  std::error_code error;
  for (fs::directory_iterator entry(folder, error); !error && entry != fs::directory_iterator();
       entry.increment(error)) {
    names.push_back(entry->path().filename());
  }
  if (error && error != std::errc::no_such_file_or_directory) fail_on_file("list", folder, error.value());
  return names;
}

/// It differs once a file is changed or replaced.
using FileVersion = std::array<Index, 5>;

FileVersion version_of(const std::string& path) {
  struct stat status {};
  if (stat(path.c_str(), &status) != 0) fail_on_file("open", path);
  return {static_cast<Index>(status.st_dev), static_cast<Index>(status.st_ino), status.st_size, status.st_ctim.tv_sec,
          status.st_ctim.tv_nsec};
}

/// Whether each is sound.
std::map<FileVersion, bool>& verdicts() {
  static auto& known = *new std::map<FileVersion, bool>;  // a static object may be used at any time
  return known;
}

std::set<const CheckpointFolder*>& live_folders() {
  static auto& folders = *new std::set<const CheckpointFolder*>;  // a static object may die at any time
  return folders;
}

}  // namespace

CheckpointFolder::CheckpointFolder(const Mesh& mesh, const std::string& folder, io::CheckpointOptions chosen)
    : root{mesh, folder}, options(std::move(chosen)) {
  live_folders().insert(this);
}

CheckpointFolder::~CheckpointFolder() { live_folders().erase(this); }

void CheckpointFolder::expect_to_allow_dropping(const io::DatasetInfo& series, Index count) {
  bool has_step = false;
  for (const CheckpointFolder* folder : live_folders()) {
    has_step = has_step || folder->current_step;
    if (!folder->has_found_nothing) continue;
    fail(ErrorCode::invalid_state,
         "{} has {} steps, but '{}' had no checkpoint; check the folder's name, or call rewind(-1) to start anew",
         to_string(series), series.shape[0], folder->root.path);
  }
  if (count > 0 || has_step) return;
  fail(ErrorCode::invalid_state,
       "that would drop all {} steps of {}, and no checkpoint was restored; to start anew, remove it", series.shape[0],
       to_string(series));
}

void CheckpointFolder::go_to(Index step) {
  current_step = step;
  has_found_nothing = false;
}

std::string CheckpointFolder::path(Index step) const { return fs::path(root.path) / file_name(step); }

std::vector<Index> CheckpointFolder::steps() const {
  return root.ask_root("checkpoint", [&] {
    std::vector<Index> found;
    for (const std::string& name : names_in(root.path)) {
      Index step = -1;
      std::from_chars(name.data() + std::min(prefix.size(), name.size()), name.data() + name.size(), step);
      if (step >= 0 && name == file_name(step)) found.push_back(step);
    }
    std::sort(found.begin(), found.end());
    return found;
  });
}

void CheckpointFolder::lock(std::string_view call) {
  root.on_root(call, [&] {
    std::vector locks{PathLock::acquire(root.path)};
    for (const std::string& output : options.outputs) locks.push_back(PathLock::acquire(output));
    locks_ = std::move(locks);
  });
}

void CheckpointFolder::prepare() const {
  root.on_root("checkpoint", [&] {
    std::error_code error;
    fs::create_directory(root.path, error);
    if (error) fail_on_file("create folder", root.path, error.value());
    for (const std::string& name : names_in(root.path)) {
      const fs::path leftover = fs::path(root.path) / name;
      const bool is_own = name.rfind(fmt::format(".kshard-{}", prefix), 0) == 0;
      if (is_own && (leftover.extension() == ".tmp" || leftover.extension() == ".lock")) fs::remove(leftover, error);
    }
  });
}

bool CheckpointFolder::is_sound(Index step) const {
  const std::optional<bool> known = root.ask_root("checkpoint", [&]() -> std::optional<bool> {
    const auto found = verdicts().find(version_of(path(step)));
    return found != verdicts().end() ? std::optional(found->second) : std::nullopt;
  });
  if (known) return *known;
  const std::optional<std::string> damage = damage_found_by([&] {
    const CheckpointFile file = open(step);
    file.verify(file.leaves().paths());
  });
  remember(step, !damage);
  return !damage;
}

void CheckpointFolder::remember(Index step, bool is_sound) const {
  if (root.is_root()) failure_of([&] { verdicts()[version_of(path(step))] = is_sound; });
}

void CheckpointFolder::prune() const {
  std::vector<Index> earlier = steps();
  // If a file cannot be read or removed just now, more than enough are kept.
  failure_of([&] {
    for (Index missing = options.keep; missing > 0; earlier.pop_back()) {
      if (static_cast<Index>(earlier.size()) <= missing) return;
      missing -= is_sound(earlier.back()) ? 1 : 0;
    }
    remove("checkpoint", earlier);
  });
}

void CheckpointFolder::remove(std::string_view call, const std::vector<Index>& steps) const {
  root.on_root(call, [&] {
    for (const Index step : steps) {
      verdicts().erase(version_of(path(step)));
      if (std::remove(path(step).c_str()) != 0) fail_on_file("remove", path(step));
    }
  });
}

}  // namespace kshard::detail
