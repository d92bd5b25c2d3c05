#pragma once

#include <kshard/array/array.hpp>
#include <kshard/io/attribute.hpp>
#include <kshard/io/dataset_info.hpp>
#include <kshard/io/options.hpp>

#include <functional>
#include <memory>

namespace kshard {
namespace detail {
struct FileState;
class PathLock;
}  // namespace detail

namespace io {

/// The version of the format that this release writes, and the highest that it reads.
inline constexpr Index format_version = 1;

enum class Access {
  read,
  update,   ///< Keeps what the file has, and makes it if it is missing. What a call has written survives a kill.
  replace,  ///< Starts an empty file, which takes the place of any old one only on `close`.
};

/// An open HDF5 file. Everything here is collective, and whatever goes wrong is the same `Error` on every rank.
///
/// A name may lie in groups, as in "step/10/u", which are made as needed. Arrays may be on any mesh of the same
/// processes. A call that throws, or is killed, leaves the file as it was.
class File {
 public:
  File(const Mesh& mesh, const std::string& path, Access access = Access::read);
  File(File&& other) noexcept;
  File& operator=(File&& other) noexcept;

  /// Closes the file without waiting for other ranks, and ends the job if that fails. While an exception is passing, a
  /// replacement is dropped.
  ~File();

  void close();

  /// Runs `calls`, whose changes to this file then take effect all together or not at all.
  void transaction(const std::function<void()>& calls);

  /// All datasets, in order of name.
  std::vector<DatasetInfo> datasets() const;
  DatasetInfo info(const std::string& name) const;

  /// Whether there is a dataset or a group.
  bool contains(const std::string& name) const;

  /// Those of a dataset or a group, and by default of the file. Ones of other kinds than `Attribute`'s are left out.
  Attributes attributes(const std::string& object = "/") const;

  /// Adds or replaces some, each of at most 32 KiB. If nothing has the name, a group is made.
  void set_attributes(const std::string& object, const Attributes& attributes);

  /// Adds a dataset, or overwrites one of the same shape and type. Throws if there is another, unless `options.replace`
  /// is set, or one with steps, which only `remove` discards.
  template <class T, int Rank>
  void save(const std::string& name, const Array<T, Rank>& array, const SaveOptions& options = {}) {
    save(name, array.erased(), options);
  }
  void save(const std::string& name, const AnyArray& array, const SaveOptions& options = {});

  /// Adds a dataset of zeros, for `save_box` to fill. Throws if the name is taken.
  void create(const std::string& name, const ElementType& type, const Dims& shape, const SaveOptions& options = {});

  /// Overwrites the part of a dataset that starts at `origin`. The element types must be the same.
  template <class T, int Rank>
  void save_box(const std::string& name, const Array<T, Rank>& array, const Point<Rank>& origin,
                const SaveOptions& options = {}) {
    save_box(name, array.erased(), origin, options);
  }
  void save_box(const std::string& name, const AnyArray& array, const Dims& origin, const SaveOptions& options = {});

  /// Adds a step to a dataset that has one more axis in front, which the first call makes. Returns the step's number.
  template <class T, int Rank>
  Index append(const std::string& name, const Array<T, Rank>& array, const SaveOptions& options = {}) {
    return append(name, array.erased(), options);
  }
  Index append(const std::string& name, const AnyArray& array, const SaveOptions& options = {});

  /// The same for a row of rank 0's numbers, such as the time and the energy.
  Index append(const std::string& name, const std::vector<double>& row);

  /// Drops the steps from number `count` on. For a `count` of 0 the dataset may be missing. Throws if a restart has
  /// found no checkpoint, or if it would drop all steps without one. `CheckpointOptions::outputs` does this for a
  /// restart.
  void keep_steps(const std::string& name, Index count);

  /// Removes a dataset. A file of kshard's own gets its room back, by way of a copy.
  void remove(const std::string& name);

  /// A new array, on any sharding, with the names of the dataset's axes.
  template <class T, int Rank>
  Array<T, Rank> load(const std::string& name, const Sharding& sharding, const Ghosts& ghosts = {},
                      const LoadOptions& options = {}) const {
    return Array<T, Rank>(load(name, element_type<T>(), Rank, sharding, ghosts, options));
  }
  AnyArray load(const std::string& name, const ElementType& type, int rank, const Sharding& sharding,
                const Ghosts& ghosts = {}, const LoadOptions& options = {}) const;

  /// Sets the owned cells of an array of the right shape. Axes that both it and the dataset name are matched by name.
  void load_into(const AnyArray& array, const std::string& name, const LoadOptions& options = {}) const;

  /// The number or text of a dataset that holds only one, as other programs store a time or a title.
  Attribute load_scalar(const std::string& name) const;

  /// For the library's own use.
  File(std::string_view call, const Mesh& mesh, const std::string& path, std::optional<Access> access);
  detail::FileState& state() const;

 private:
  std::unique_ptr<detail::FileState> state_;
};

/// While one exists, no other job can write to a path, and this one may open and close it as often as it likes. Making
/// one is collective, and throws if another job is writing there.
class WriteLock {
 public:
  WriteLock(const Mesh& mesh, const std::string& path);

 private:
  std::shared_ptr<const detail::PathLock> lock_;
};

}  // namespace io
}  // namespace kshard
