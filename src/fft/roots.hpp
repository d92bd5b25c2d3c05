#pragma once

// Roots of unity for kernels, accurate at any order.

#include "array/storage.hpp"

#include <cmath>

namespace kshard::detail::fourier {

using Complex128 = Kokkos::complex<double>;

/// `exp(-2 pi i k / order)`, as the product of an entry of each of two tables. It is for kernels.
struct Roots {
  const Complex128* table;  ///< By the low bits of `k`, and after those by the high ones.
  Index order;
  int low_bits;

  /// For `k` from 0 up to the order.
  KOKKOS_FORCEINLINE_FUNCTION Complex128 operator()(Index k) const {
    const Index lows = Index{1} << low_bits;
    return table[k & (lows - 1)] * table[lows + (k >> low_bits)];
  }

  /// Root number `k * k`. The square may wrap around, since so does the multiple of the order that lies near it.
  KOKKOS_FORCEINLINE_FUNCTION Complex128 at_square(Index k) const {
    const auto real = static_cast<double>(k);
    const auto turns = static_cast<std::uint64_t>(real * real / static_cast<double>(order));
    const auto square = static_cast<std::uint64_t>(k) * static_cast<std::uint64_t>(k);
    const Index rest = static_cast<Index>(square - turns * static_cast<std::uint64_t>(order)) % order;
    return (*this)(rest < 0 ? rest + order : rest);
  }
};

/// Holds the tables, each about as long as the square root of the order.
class RootTable {
 public:
  RootTable(Queue& queue, Index order) : order_(order), low_bits_(ceil_log2(order) / 2) {
    std::vector<Complex128> roots;
    const auto add = [&](Index k) {
      const long double angle = -2 * std::acos(-1.0L) * static_cast<long double>(k) / static_cast<long double>(order);
      roots.emplace_back(static_cast<double>(std::cos(angle)), static_cast<double>(std::sin(angle)));
    };
    for (Index k = 0; k < Index{1} << low_bits_; ++k) add(k);
    for (Index k = 0; k < order; k += Index{1} << low_bits_) add(k);
    memory_ = workspace(Space::device, static_cast<Index>(roots.size() * sizeof(Complex128)));
    queue.upload(memory_.data(), roots.data(), memory_.bytes());
  }

  Roots roots() const { return {memory_.as<Complex128>(), order_, low_bits_}; }
  Index bytes() const { return memory_.bytes(); }

 private:
  Index order_;
  int low_bits_;
  Memory memory_;
};

}  // namespace kshard::detail::fourier
