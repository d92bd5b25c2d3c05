#pragma once

#include <kshard/core/compat.hpp>
#include <kshard/core/detail/divisor.hpp>
#include <kshard/layout/dims.hpp>

#include <utility>

namespace kshard::detail {

/// One operand of an element loop. `first` is a pointer or a `Counter`; a stride of 0 repeats an element.
template <class Pointer>
struct Operand {
  Pointer first;
  Dims strides;
};

/// Stands in for a pointer to an array whose elements are their own addresses.
struct Counter {
  Index first;

  KSHARD_FUNCTION Index operator[](Index offset) const { return first + offset; }
};

/// Drops the axes of extent 1, and joins those that follow each other in every operand. One axis always remains.
void merge_axes(Dims& extents, Dims* strides, int operands);

/// Where the elements of `N` operands lie.
template <int N>
class Offsets {
 public:
  Offsets() = default;

  template <class... Strides>
  explicit Offsets(Dims extents, const Strides&... strides) : size_(extents.size()) {
    Dims merged[] = {strides...};
    merge_axes(extents, merged, N);
    rank_ = extents.rank();
    for (int d = 0; d < rank_; ++d) {
      extents_[d] = Divisor(extents[rank_ - 1 - d], size_);
      for (int n = 0; n < N; ++n) strides_[d][n] = merged[n][rank_ - 1 - d];
    }
  }

  KSHARD_FUNCTION Index size() const { return size_; }
  KSHARD_FUNCTION Index row_length() const { return extents_[0].value(); }
  KSHARD_FUNCTION Index row_stride(int operand) const { return strides_[0][operand]; }

  /// Adds the offsets of element number `flat`.
  KOKKOS_FORCEINLINE_FUNCTION void locate(Index flat, Index (&offsets)[N]) const {
    for (int d = 0; d < max_rank; ++d) {
      const bool is_last = d + 1 == rank_;
      const Index index = is_last ? flat : extents_[d].divide(flat);
      for (int n = 0; n < N; ++n) offsets[n] += index * strides_[d][n];
      if (is_last) return;
    }
  }

 private:
  Divisor extents_[max_rank];  // the fastest axis first
  Index strides_[max_rank][N] = {};
  Index size_ = 0;
  int rank_ = 1;
};

template <int Number, class Pointer>
struct Slot {
  Pointer first;
};

template <class F, class Numbers, class... Pointers>
class ElementLoop;

/// The loop that evaluates `f(a[...], b[...], ...)` at each index of several operands of one shape.
template <class F, int... N, class... Pointers>
class ElementLoop<F, std::integer_sequence<int, N...>, Pointers...> : Slot<N, Pointers>... {
 public:
  ElementLoop(const Dims& extents, const F& f, const Operand<Pointers>&... operands)
      : Slot<N, Pointers>{operands.first}..., f_(f), offsets_(extents, operands.strides...) {}

  KOKKOS_FUNCTION Index size() const { return offsets_.size(); }
  Index row_length() const { return offsets_.row_length(); }

  KOKKOS_FORCEINLINE_FUNCTION auto operator()(Index flat) const {
    Index at[sizeof...(N)] = {};
    offsets_.locate(flat, at);
    return f_(Slot<N, Pointers>::first[at[N]]...);
  }

  template <class Body>
  void row(Index flat, const Body& body) const {
    Index at[sizeof...(N)] = {};
    offsets_.locate(flat, at);
    if (((offsets_.row_stride(N) == 1) && ...)) {
      body([&](Index j) { return f_(Slot<N, Pointers>::first[at[N] + j]...); });
    } else {
      body([&](Index j) { return f_(Slot<N, Pointers>::first[at[N] + j * offsets_.row_stride(N)]...); });
    }
  }

 private:
  F f_;
  Offsets<sizeof...(N)> offsets_;
};

template <class F, class... Pointers>
auto element_loop(const Dims& extents, const F& f, const Operand<Pointers>&... operands) {
  return ElementLoop<F, std::make_integer_sequence<int, sizeof...(Pointers)>, Pointers...>(extents, f, operands...);
}

}  // namespace kshard::detail
