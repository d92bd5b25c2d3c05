#pragma once

// One checkpoint's file. Everything here is collective.

#include "io/series.hpp"

#include <kshard/io/checkpoints.hpp>

namespace kshard::detail {

void write_checkpoint(const Mesh& mesh, const std::string& path, Index step, const Tree& arrays,
                      const io::Attributes& scalars, const std::vector<SeriesLengths>& outputs,
                      const io::SaveOptions& options);

/// What a checkpoint holds besides its elements.
struct CheckpointContents {
  void pass_to(Parcel& parcel) { parcel(arrays, checksums, scalars, outputs, is_sealed, damage); }

  std::vector<io::DatasetInfo> arrays;
  std::vector<std::uint64_t> checksums;
  io::Attributes scalars;
  std::vector<SeriesLengths> outputs;
  bool is_sealed = false;
  std::string damage;
};

/// A checkpoint that is open for reading. Damage is a finding and not an exception. What does throw, such as a failed
/// read or a lock, says nothing against the file.
class CheckpointFile {
 public:
  CheckpointFile(const Mesh& mesh, std::string path, const io::LoadOptions& options);

  /// What is wrong with it, as far as it has been read.
  const std::string& damage() const { return contents_.damage; }
  bool is_damaged() const { return !damage().empty(); }

  const CheckpointContents& contents() const { return contents_; }
  const AbstractTree& leaves() const { return leaves_; }

  /// Throws unless it has each leaf of `like`, and unless `allows_partial` no other.
  void expect_to_suit(const AbstractTree& like, bool allows_partial) const;

  /// Reads the owned cells, and checks them.
  void read_into(const Tree& arrays);

  /// Checks some leaves in pieces of bounded size, which it does not keep.
  void verify(const std::vector<std::string>& paths);

 private:
  /// `read` returns the checksum of what it has read from the dataset that it is given.
  void check(const std::string& leaf, FunctionRef<std::uint64_t(const std::string&)> read);

  Mesh mesh_;
  std::string path_;
  io::LoadOptions options_;
  CheckpointContents contents_;
  AbstractTree leaves_;
  std::optional<io::File> file_;
};

}  // namespace kshard::detail
