#pragma once

#include "io/checkpoint_file.hpp"
#include "io/file_state.hpp"
#include "io/restarts.hpp"

namespace kshard::detail {

/// The files of a `Checkpoints`, and what is known of them. All but `path` is collective.
class CheckpointFolder {
 public:
  CheckpointFolder(const Mesh& mesh, const std::string& folder, io::CheckpointOptions options);

  const FileState& root() const { return root_; }
  const io::CheckpointOptions& options() const { return options_; }
  std::string path(Index step) const;
  std::vector<Index> steps() const;

  /// From now on no other job can write to the folder or the outputs.
  void lock(std::string_view call);

  /// Makes the folder, and removes what killed writers have left in it.
  void prepare() const;

  CheckpointFile open(Index step) const { return {root_.mesh, path(step), options_.load}; }

  /// It reads all of the file, unless this process has done so or has written it, and it has not changed since.
  bool is_sound(Index step) const;
  void remember(Index step, bool is_sound) const;

  /// Removes those before the last `keep` sound ones.
  void prune() const;

  void remove(std::string_view call, const std::vector<Index>& steps) const;

  Restart restart;

 private:
  FileState root_;
  io::CheckpointOptions options_;
  std::vector<std::shared_ptr<const PathLock>> locks_;
};

}  // namespace kshard::detail
