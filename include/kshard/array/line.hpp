#pragma once

#include <kshard/core/detail/index_check.hpp>

namespace kshard {

/// The elements of an array along one axis, as a kernel sees them. It is valid only within that call of the kernel.
template <class T>
class Line {
 public:
  /// For the library's own use.
  /// @param first,size,stride Where the elements lie.
  KOKKOS_FORCEINLINE_FUNCTION Line(T* first, Index size, Index stride) : first_(first), size_(size), stride_(stride) {}

  /// The number of elements.
  KOKKOS_FORCEINLINE_FUNCTION Index size() const { return size_; }

  /// One element.
  /// @param i From 0 up to the size. It is checked without `NDEBUG`, and in the page-protected build.
  KOKKOS_FORCEINLINE_FUNCTION T& operator()(Index i) const {
#if KSHARD_CHECKS_INDICES
    if (i < 0 || i >= size_) detail::abort_outside<1>("the index", {i}, {{0}, {size_}}, "a Line has size() elements");
#endif
    return first_[i * stride_];
  }

  /// The same.
  /// @param i From 0 up to the size.
  KOKKOS_FORCEINLINE_FUNCTION T& operator[](Index i) const { return (*this)(i); }

 private:
  T* first_;
  Index size_;
  Index stride_;
};

}  // namespace kshard
