#include "io/catalog.hpp"
#include "io/serial_file.hpp"
#include "io/series.hpp"

namespace kshard::detail {
namespace {

/// The program may have the output open.
void with_file(const std::string& path, io::Access access, FunctionRef<void(SerialFile&)> f) {
  std::optional<SerialFile> own;
  SerialFile* const open = SerialFile::writer_of(path);
  SerialFile& file = open != nullptr ? *open : own.emplace(path, access);
  file.checked([&] { f(file); });
}

const SeriesLengths* record_of(const std::string& path, const std::vector<SeriesLengths>& recorded) {
  const std::string name = std::filesystem::path(path).filename();
  const auto found = std::find_if(recorded.begin(), recorded.end(), [&](const auto& r) { return r.output == name; });
  return found != recorded.end() ? &*found : nullptr;
}

Index steps_of(const SeriesLengths* lengths, const std::string& name) {
  if (lengths == nullptr) return 0;
  const auto found = std::find(lengths->names.begin(), lengths->names.end(), name);
  return found != lengths->names.end() ? lengths->steps[static_cast<std::size_t>(found - lengths->names.begin())] : 0;
}

}  // namespace

SeriesLengths measure_series(const std::string& path) {
  SeriesLengths lengths{
      std::filesystem::path(path).filename(), SerialFile::writer_of(path) != nullptr || !is_vacant(path), {}, {}};
  if (!lengths.exists) return lengths;
  with_file(path, io::Access::read, [&](const SerialFile& file) {
    for (const std::string& name : h5::dataset_names(file.id())) {
      const io::DatasetInfo info = h5::describe(h5::open(file.id(), name), name);
      if (!info.has_steps || info.shape[0] == 0) continue;
      lengths.names.push_back(info.name);
      lengths.steps.push_back(info.shape[0]);
    }
  });
  return lengths;
}

void expect_series(const std::vector<std::string>& paths, const std::vector<SeriesLengths>& recorded,
                   const std::string& source) {
  for (const SeriesLengths& then : recorded) {
    const auto is_it = [&](const std::string& path) { return record_of(path, recorded) == &then; };
    if (paths.empty() || then.names.empty() || std::any_of(paths.begin(), paths.end(), is_it)) continue;
    fail("the checkpoint goes with the series in '{}', which is not among the outputs", then.output);
  }
  for (const std::string& path : paths) {
    const SeriesLengths now = measure_series(path);
    const SeriesLengths* const then = record_of(path, recorded);
    if (then == nullptr) {
      if (now.names.empty()) continue;
      fail(ErrorCode::invalid_state, "'{}' has {} steps of '{}', but {}", path, now.steps[0], now.names[0], source);
    }
    if (then->exists && !now.exists)
      fail(ErrorCode::not_found, "the output '{}' is gone, and the checkpoint does not hold what it had", path);
    for (const std::string& name : then->names) {
      if (steps_of(&now, name) >= steps_of(then, name)) continue;
      fail(ErrorCode::invalid_state,
           "'{}' has {} steps of '{}', and had {} at the checkpoint; it is an older copy, or another run's", path,
           steps_of(&now, name), name, steps_of(then, name));
    }
  }
}

void cut_series(const std::vector<std::string>& paths, const std::vector<SeriesLengths>& recorded) {
  for (const std::string& path : paths) {
    const SeriesLengths now = measure_series(path);
    const SeriesLengths* const then = record_of(path, recorded);
    if (now.names.empty() || (then != nullptr && then->names == now.names && then->steps == now.steps)) continue;
    with_file(path, io::Access::update, [&](SerialFile& file) {
      try {
        file.begin_change(0);
        for (const std::string& name : now.names) h5::set_steps(file.dataset(name), steps_of(then, name));
        file.commit();
      } catch (const Error&) {
        failure_of([&] { file.roll_back(); });
        throw;
      }
    });
  }
}

}  // namespace kshard::detail
