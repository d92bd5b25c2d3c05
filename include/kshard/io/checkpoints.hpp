#pragma once

#include <kshard/io/file.hpp>
#include <kshard/tree/abstract.hpp>

#include <functional>

namespace kshard::detail {
class CheckpointFolder;
}

namespace kshard::io {

struct Checkpoint {
  Index step = 0;
  Tree arrays;
  Attributes scalars;                ///< Numbers, text and random keys.
  std::vector<std::string> skipped;  ///< From `restore_latest`: what was wrong with each newer checkpoint.
};

struct CheckpointOptions {
  Index keep = 3;  ///< How many sound ones to keep, at least 1.
  SaveOptions save = {};
  LoadOptions load = {};  ///< Only its slabs, mode and readers count.

  /// Files that the run appends to. A checkpoint records the length of each of their series. Restoring the latest, and
  /// `rewind`, drop the steps that came after it, and throw if steps are missing or no checkpoint goes with them.
  std::vector<std::string> outputs = {};
};

struct RestoreOptions {
  bool allow_partial = false;  ///< Whether the checkpoint may have leaves that are not asked for.
};

/// The checkpoints of one run, each a file in a folder. Everything but the constructor and `path` is collective.
///
/// From its first change until it and its copies die, no other job can write to the folder or the outputs.
class Checkpoints {
 public:
  Checkpoints(const Mesh& mesh, const std::string& folder, const CheckpointOptions& options = {});

  /// Writes a file under a temporary name, syncs it and renames it, and only then removes the oldest. It makes the
  /// folder, but not the folders above. `step` is not negative. Throws if a sound checkpoint has a later step, or has
  /// this one and was not the last that this object restored or saved.
  void save(Index step, const Tree& arrays, const Attributes& scalars = {}) const;

  /// Discards the checkpoints after `step`, and the outputs' steps after the last that is left. `rewind(-1)` starts
  /// anew.
  void rewind(Index step) const;

  /// The steps that have a file, in rising order.
  std::vector<Index> steps() const;

  /// The leaves of a checkpoint, without shardings.
  AbstractTree inspect(Index step) const;

  /// Reads the leaves of `like`, onto its shardings and with its ghosts, and verifies each. Axes that both sides name
  /// are matched by name. Throws if a leaf is missing or left out, has another type or shape, or is damaged.
  Checkpoint restore(const AbstractTree& like, Index step, const RestoreOptions& options = {}) const;

  /// The newest that is not damaged, or none if there is no file at all. Throws if every file is damaged, or the newest
  /// of the others cannot be read or does not suit `like`.
  std::optional<Checkpoint> restore_latest(const AbstractTree& like, const RestoreOptions& options = {}) const;

  /// The same into the owned cells of the caller's arrays, whose ghosts stay. It verifies a file before it changes
  /// them, and so reads it twice.
  std::optional<Checkpoint> restore_latest_into(const Tree& arrays, const RestoreOptions& options = {}) const;

  /// The same where shapes change during a run, as a particle set's may. `choose` gets the leaves of a checkpoint, as
  /// from `inspect`, and returns those to read, with their shardings.
  std::optional<Checkpoint> restore_latest_as(const std::function<AbstractTree(const AbstractTree&)>& choose) const;

  std::string path(Index step) const;

 private:
  std::shared_ptr<detail::CheckpointFolder> folder_;
};

/// A hash of an array's bytes and their places, the same on any sharding. Collective.
std::uint64_t checksum(const AnyArray& array);

template <class T, int Rank>
std::uint64_t checksum(const Array<T, Rank>& array) {
  return checksum(array.erased());
}

}  // namespace kshard::io
