#pragma once

// One array to or from one plain HDF5 dataset. Both functions are collective, and throw the same `Error` on every rank.

#include <kshard/io/file.hpp>

namespace kshard {
namespace detail {

void save(const std::string& path, const std::string& name, const AnyArray& array, const io::SaveOptions& options);
AnyArray load(const std::string& path, const std::string& name, const ElementType& type, int rank,
              const Sharding& sharding, const Ghosts& ghosts, const io::LoadOptions& options);

}  // namespace detail

namespace io {

/// As `File::save`, adds or overwrites one dataset, and keeps the file's others. Collective.
/// @param path A new file appears under it only when it is whole.
/// @param name The dataset's path in the file, which may lie in groups as in "step/10/u".
/// @param array Its owned cells and the names of its axes are stored.
/// @param options How it is stored, and which ranks write.
template <class T, int Rank>
void save(const std::string& path, const std::string& name, const Array<T, Rank>& array,
          const SaveOptions& options = {}) {
  detail::save(path, name, array.erased(), options);
}

/// The same for a type and a rank that are known only at run time.
/// @param path,name,array,options As for an `Array`.
inline void save(const std::string& path, const std::string& name, const AnyArray& array,
                 const SaveOptions& options = {}) {
  detail::save(path, name, array, options);
}

/// A new array with the dataset's shape and axis names, on any sharding. Collective.
/// @param path Of an HDF5 file, which any program may have written.
/// @param name The dataset's path in the file.
/// @param sharding That of the result.
/// @param ghosts Those of the result, which are zero.
/// @param options Which part to read, how to convert it, and which ranks read.
template <class T, int Rank>
Array<T, Rank> load(const std::string& path, const std::string& name, const Sharding& sharding,
                    const Ghosts& ghosts = {}, const LoadOptions& options = {}) {
  return Array<T, Rank>(detail::load(path, name, element_type<T>(), Rank, sharding, ghosts, options));
}

}  // namespace io
}  // namespace kshard
