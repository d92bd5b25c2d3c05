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

/// As `File::save`, adds or overwrites the dataset `name`, which may lie in groups as in "step/10/u", and keeps the
/// file's others. A new file appears under its name only when it is whole.
template <class T, int Rank>
void save(const std::string& path, const std::string& name, const Array<T, Rank>& array,
          const SaveOptions& options = {}) {
  detail::save(path, name, array.erased(), options);
}

inline void save(const std::string& path, const std::string& name, const AnyArray& array,
                 const SaveOptions& options = {}) {
  detail::save(path, name, array, options);
}

/// A new array with the dataset's shape and axis names, on any sharding.
template <class T, int Rank>
Array<T, Rank> load(const std::string& path, const std::string& name, const Sharding& sharding,
                    const Ghosts& ghosts = {}, const LoadOptions& options = {}) {
  return Array<T, Rank>(detail::load(path, name, element_type<T>(), Rank, sharding, ghosts, options));
}

}  // namespace io
}  // namespace kshard
