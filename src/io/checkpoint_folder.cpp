#include "io/checkpoint_folder.hpp"
#include "platform/job.hpp"

#include <charconv>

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
  if (error && error != std::errc::no_such_file_or_directory) fail("cannot list '{}': {}", folder, error.message());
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

}  // namespace

CheckpointFolder::CheckpointFolder(const Mesh& mesh, const std::string& folder, io::CheckpointOptions options)
    : restart(folder), root_{mesh, folder}, options_(std::move(options)) {}

std::string CheckpointFolder::path(Index step) const { return fs::path(root_.path) / file_name(step); }

std::vector<Index> CheckpointFolder::steps() const {
  return root_.ask_root("checkpoint", [&] {
    std::vector<Index> found;
    for (const std::string& name : names_in(root_.path)) {
      Index step = -1;
      std::from_chars(name.data() + std::min(prefix.size(), name.size()), name.data() + name.size(), step);
      if (step >= 0 && name == file_name(step)) found.push_back(step);
    }
    std::sort(found.begin(), found.end());
    return found;
  });
}

void CheckpointFolder::lock(std::string_view call) {
  root_.on_root(call, [&] {
    std::vector locks{PathLock::acquire(root_.path)};
    for (const std::string& output : options_.outputs) locks.push_back(PathLock::acquire(output));
    locks_ = std::move(locks);
  });
}

void CheckpointFolder::prepare() const {
  root_.on_root("checkpoint", [&] {
    std::error_code error;
    fs::create_directory(root_.path, error);
    if (error) fail("cannot create folder '{}': {}", root_.path, error.message());
    for (const std::string& name : names_in(root_.path)) {
      const fs::path leftover = fs::path(root_.path) / name;
      const bool is_own = name.rfind(fmt::format(".kshard-{}", prefix), 0) == 0;
      if (is_own && (leftover.extension() == ".tmp" || leftover.extension() == ".lock")) fs::remove(leftover, error);
    }
  });
}

bool CheckpointFolder::is_sound(Index step) const {
  const std::optional<bool> known = root_.ask_root("checkpoint", [&]() -> std::optional<bool> {
    const auto found = verdicts().find(version_of(path(step)));
    return found != verdicts().end() ? std::optional(found->second) : std::nullopt;
  });
  if (known) return *known;
  CheckpointFile file = open(step);
  file.verify(file.leaves().paths());
  remember(step, !file.is_damaged());
  return !file.is_damaged();
}

void CheckpointFolder::remember(Index step, bool is_sound) const {
  if (root_.is_root()) failure_of([&] { verdicts()[version_of(path(step))] = is_sound; });
}

void CheckpointFolder::prune() const {
  std::vector<Index> earlier = steps();
  // If a file cannot be read or removed just now, more than enough are kept.
  failure_of([&] {
    for (Index missing = options_.keep; missing > 0; earlier.pop_back()) {
      if (static_cast<Index>(earlier.size()) <= missing) return;
      missing -= is_sound(earlier.back()) ? 1 : 0;
    }
    remove("checkpoint", earlier);
  });
}

void CheckpointFolder::remove(std::string_view call, const std::vector<Index>& steps) const {
  root_.on_root(call, [&] {
    for (const Index step : steps) {
      verdicts().erase(version_of(path(step)));
      if (std::remove(path(step).c_str()) != 0) fail_on_file("remove", path(step));
    }
  });
}

}  // namespace kshard::detail
