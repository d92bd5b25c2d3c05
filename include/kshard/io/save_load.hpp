#pragma once

// Arrays as plain HDF5 datasets. Both functions are collective. Only rank 0 of the mesh opens the file, and the array
// streams through it in slabs. Whatever goes wrong there is thrown as an `Error` on every rank.

#include <kshard/array/array.hpp>

#include <string>

namespace kshard {
namespace io {

struct SaveOptions {
  /// The buffer on rank 0, from 1 byte to 128 MiB. It always holds at least one element.
  Index slab_bytes = Index{16} << 20;
};

struct LoadOptions {
  Index slab_bytes = Index{16} << 20;

  /// Whether to convert from a type with values that the array's cannot hold. Reals round, and integers saturate.
  bool allow_narrowing = false;
};

}  // namespace io

namespace detail {

void save(const std::string& path, const std::string& name, const AnyArray& array, const io::SaveOptions& options);
AnyArray load(const std::string& path, const std::string& name, const ElementType& type, int rank,
              const Sharding& sharding, const Ghosts& ghosts, const io::LoadOptions& options);

}  // namespace detail

namespace io {

/// Adds or replaces the dataset `name`, which may lie in groups as in "step/10/u", and keeps the file's others. A new
/// file appears under its name only when it is whole.
template <class T, int Rank>
void save(const std::string& path, const std::string& name, const Array<T, Rank>& array,
          const SaveOptions& options = {}) {
  detail::save(path, name, array.erased(), options);
}

/// A new array with the dataset's shape, on any sharding.
template <class T, int Rank>
Array<T, Rank> load(const std::string& path, const std::string& name, const Sharding& sharding,
                    const Ghosts& ghosts = {}, const LoadOptions& options = {}) {
  return Array<T, Rank>(detail::load(path, name, element_type<T>(), Rank, sharding, ghosts, options));
}

}  // namespace io
}  // namespace kshard
