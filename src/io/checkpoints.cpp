#include "array/callback.hpp"
#include "io/checkpoint_folder.hpp"
#include "platform/job.hpp"
#include "tree/leaves.hpp"

#include <fmt/ranges.h>

#include <set>

namespace kshard::io {
namespace {

using detail::CheckpointFile;
using detail::CheckpointFolder;
using detail::fail;

/// Reads the arrays of an undamaged file, and may find damage in it meanwhile.
using Reader = detail::FunctionRef<Tree(CheckpointFile&)>;

Tree read_new_arrays(CheckpointFile& file, const AbstractTree& like, bool allows_partial) {
  file.expect_to_suit(like, allows_partial);
  Tree arrays = like.map([&](const std::string& path, AbstractArray leaf) {
    if (leaf.names.empty()) leaf.names = file.leaves().at(path).names;
    return detail::allocate_leaf("restore", path, leaf, detail::Zeroed::everything);
  });
  file.read_into(arrays);
  return arrays;
}

void expect_undamaged(const CheckpointFile& file) {
  if (file.is_damaged()) fail("restore: {}", file.damage());
}

/// Throws unless the outputs can go back to a checkpoint, or without one to the start.
void expect_outputs(std::string_view call, const CheckpointFolder& folder, const CheckpointFile* file) {
  const std::string source =
      file != nullptr
          ? "the checkpoint has no record of that file; leave it out of the outputs, and call keep_steps"
          : fmt::format(
                "'{}' has no checkpoint to go with them; check the folder's name, or call rewind(-1) to start anew",
                folder.root().path);
  folder.root().on_root(call, [&] {
    expect_series(folder.options().outputs,
                  file != nullptr ? file->contents().outputs : std::vector<detail::SeriesLengths>(), source);
  });
}

std::optional<Checkpoint> restore_newest(CheckpointFolder& folder, Reader read) {
  folder.root().check("restore", "the latest checkpoint");
  const std::vector<std::string>& outputs = folder.options().outputs;
  if (!outputs.empty()) folder.lock("restore");
  std::vector<std::string> skipped;
  const std::vector<Index> all = folder.steps();
  for (auto step = all.rbegin(); step != all.rend(); ++step) {
    CheckpointFile file = folder.open(*step);
    if (!file.is_damaged()) expect_outputs("restore", folder, &file);
    const Tree arrays = file.is_damaged() ? Tree() : read(file);
    if (file.is_damaged() || arrays.size() == file.leaves().size()) folder.remember(*step, !file.is_damaged());
    if (file.is_damaged()) {
      skipped.push_back(file.damage());
      continue;
    }
    for (const std::string& cause : skipped) {
      if (folder.root().is_root()) detail::warn(fmt::format("going back to step {}: {}", *step, cause));
    }
    folder.root().on_root("restore", [&] { cut_series(outputs, file.contents().outputs); });
    folder.restart.go_to(*step);
    return Checkpoint{*step, arrays, file.contents().scalars, skipped};
  }
  if (!all.empty()) fail("no checkpoint in '{}' is whole:\n  {}", folder.root().path, fmt::join(skipped, "\n  "));
  expect_outputs("restore", folder, nullptr);
  folder.restart.find_nothing();
  return std::nullopt;
}

}  // namespace

Checkpoints::Checkpoints(const Mesh& mesh, const std::string& folder, const CheckpointOptions& options)
    : folder_(std::make_shared<CheckpointFolder>(mesh, folder, options)) {
  if (options.keep < 1) fail("Checkpoints: at least one must be kept, not {}", options.keep);
  if (options.save.reverse_axes || options.save.chunks)
    fail("Checkpoints: reverse_axes and chunks suit one array, not a tree");
  if (folder.empty() || folder.find('\0') != std::string::npos)
    fail("Checkpoints: the folder's path is empty, or holds a null character");
  std::set<std::string> names;
  for (const std::string& output : options.outputs) {
    const std::string name = std::filesystem::path(output).filename();
    if (!names.insert(name).second) fail("Checkpoints: outputs go by their files' names, and two are '{}'", name);
  }
}

std::string Checkpoints::path(Index step) const { return folder_->path(step); }

void Checkpoints::save(Index step, const Tree& arrays, const Attributes& scalars) const {
  if (step < 0) fail("checkpoint: the step cannot be {}", step);
  const detail::FileState& root = folder_->root();
  root.check("checkpoint", fmt::format("step {} with {} leaves", step, arrays.size()));
  folder_->lock("checkpoint");
  const std::vector<Index> all = folder_->steps();
  for (auto other = all.rbegin(); other != all.rend() && *other >= step; ++other) {
    if ((*other == step && folder_->restart.step() == step) || !folder_->is_sound(*other)) continue;
    fail(
        "checkpoint: cannot save step {}, since '{}' has step {}; restore that, take another folder, or call rewind to "
        "discard it",
        step, root.path, *other);
  }
  folder_->prepare();
  folder_->lock("checkpoint");  // outputs may lie in the folder that has just been made
  const auto outputs = root.ask_root("checkpoint", [&] {
    std::vector<detail::SeriesLengths> lengths;
    for (const std::string& output : folder_->options().outputs) lengths.push_back(detail::measure_series(output));
    return lengths;
  });
  write_checkpoint(root.mesh, path(step), step, arrays, scalars, outputs, folder_->options().save);
  folder_->restart.save(step);
  folder_->remember(step, true);
  folder_->prune();
}

void Checkpoints::rewind(Index step) const {
  folder_->root().check("rewind", fmt::format("step {}", step));
  folder_->lock("rewind");
  const std::vector<Index> all = folder_->steps();
  const auto last = std::find_if(all.rbegin(), all.rend(), [&](Index other) { return other <= step; });
  const auto sound = std::find_if(last, all.rend(), [&](Index other) { return folder_->is_sound(other); });
  std::vector<detail::SeriesLengths> recorded;
  if (sound != all.rend()) {
    const CheckpointFile file = folder_->open(*sound);
    expect_outputs("rewind", *folder_, &file);
    recorded = file.contents().outputs;
  } else if (step >= 0) {
    fail("rewind: '{}' has no sound checkpoint up to step {}; rewind(-1) starts anew", folder_->root().path, step);
  }
  folder_->remove("rewind", {all.rbegin(), last});
  folder_->root().on_root("rewind", [&] { cut_series(folder_->options().outputs, recorded); });
  folder_->restart.go_to(step);
}

std::vector<Index> Checkpoints::steps() const {
  folder_->root().check("steps", "the checkpoints");
  return folder_->steps();
}

AbstractTree Checkpoints::inspect(Index step) const {
  folder_->root().check("inspect", fmt::format("step {}", step));
  const CheckpointFile file = folder_->open(step);
  expect_undamaged(file);
  return file.leaves();
}

Checkpoint Checkpoints::restore(const AbstractTree& like, Index step, const RestoreOptions& options) const {
  folder_->root().check("restore", fmt::format("step {}", step));
  detail::expect_allocatable("restore", like);
  CheckpointFile file = folder_->open(step);
  expect_undamaged(file);
  const Tree arrays = read_new_arrays(file, like, options.allow_partial);
  expect_undamaged(file);
  folder_->restart.go_to(step);
  return {step, arrays, file.contents().scalars, {}};
}

std::optional<Checkpoint> Checkpoints::restore_latest(const AbstractTree& like, const RestoreOptions& options) const {
  detail::expect_allocatable("restore", like);
  return restore_newest(*folder_,
                        [&](CheckpointFile& file) { return read_new_arrays(file, like, options.allow_partial); });
}

std::optional<Checkpoint> Checkpoints::restore_latest_into(const Tree& arrays, const RestoreOptions& options) const {
  return restore_newest(*folder_, [&](CheckpointFile& file) {
    file.expect_to_suit(abstract(arrays), options.allow_partial);
    file.verify(arrays.paths());  // first, so that damage never reaches the caller's arrays
    file.read_into(arrays);
    return arrays;
  });
}

std::optional<Checkpoint> Checkpoints::restore_latest_as(
    const std::function<AbstractTree(const AbstractTree&)>& choose) const {
  return restore_newest(*folder_, [&](CheckpointFile& file) {
    AbstractTree like;
    detail::CallbackGuard(folder_->root().mesh, "restore").run([&] { like = choose(file.leaves()); });
    detail::expect_allocatable("restore", like);
    return read_new_arrays(file, like, true);
  });
}

}  // namespace kshard::io
