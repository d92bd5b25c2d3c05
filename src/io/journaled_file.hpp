#pragma once

#include "platform/files.hpp"

#include <map>
#include <optional>
#include <vector>

namespace kshard::detail {

/// A file that changes by transactions, through a redo log at its own end. See docs/format.md for the log.
///
/// Until `commit`, no byte that the file had changes. Large writes past its old end go straight to their place, other
/// large ones to the log, and small ones wait in memory. Reads see all three.
class JournaledFile : NonCopyable {
 public:
  /// If a killed writer has left a whole log, a writer applies it, and a reader reads through it.
  JournaledFile(Descriptor file, bool is_writable);
  ~JournaledFile();

  const Descriptor& descriptor() const { return file_; }

  /// Whether there are writes that are not yet in their places.
  bool has_pending_writes() const { return !pending_.empty(); }

  /// Whether commits wait for the disk. A temporary file has no need to.
  void set_durable(bool is_durable) { is_durable_ = is_durable; }

  Index size() const { return size_; }
  void resize(Index bytes) { size_ = bytes; }

  /// Throws unless the disk has room for writes of so many bytes.
  void reserve(Index bytes);

  /// What lies past the end reads as zeros.
  void read(Index offset, void* data, Index bytes) const;

  /// Metadata always stays in memory, so that writing it cannot fail.
  void write(Index offset, const void* data, Index bytes, bool is_metadata);

  /// Where in the file to put a range, for a writer that has a descriptor of its own.
  Index redirect(Index offset, Index bytes);

  /// Makes all writes take effect, or after a kill none. While they are applied, the 8 bytes at `signature` are
  /// spoiled, so that a program that does not know the log refuses the file rather than read a mix.
  void commit(Index signature);

  /// Forgets the writes since the last commit. If a commit has failed while it was applying them, it finishes that.
  void roll_back();

 private:
  /// Where the new contents of a range are: in `held_`, or in the log.
  struct Extent {
    Index bytes;
    Index source;
    bool is_held;
  };

  /// As the log has it. `source` is an offset in the file.
  struct Record {
    Index offset;
    Index bytes;
    Index source;
  };

  Index hold(std::string_view bytes);
  void forget(Index offset, Index bytes);
  void forget_unchanged();
  void move_log(Index start);
  void write_log(Index signature);
  void read_log();
  void apply_log();
  void copy(Index from, Index to, Index bytes) const;
  void sync() const;
  void end_transaction();

  Descriptor file_;
  bool is_writable_;
  bool is_durable_ = true;
  Index committed_size_;
  Index size_;

  std::map<Index, Extent> pending_;  // by offset; they do not overlap
  std::string held_;
  std::optional<Index> log_start_;
  Index log_bytes_ = 0;
  bool has_touched_disk_ = false;
  std::vector<Record> committed_;  // a whole log that has yet to be applied
};

}  // namespace kshard::detail
