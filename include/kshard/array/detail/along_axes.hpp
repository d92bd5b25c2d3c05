#pragma once

// The arguments of a reduction along axes.

#include <kshard/array/axes.hpp>

namespace kshard {

/// The type of `keepdims`.
struct KeepDims {};

/// "keepdims".
inline std::string to_string(const KeepDims& /*option*/) { return "keepdims"; }

/// Keeps the reduced axes, uncut and with extent 1, so that the result goes into a `map` with its array.
inline constexpr KeepDims keepdims{};

/// NumPy's "delta degrees of freedom": a variance of `n` values is divided by `n - value`.
struct Ddof {
  /// It is explicit, since a bare number is an axis.
  /// @param degrees 0 for the variance of the values themselves, and 1 for the unbiased estimate.
  explicit Ddof(Index degrees) : value(degrees) {}

  Index value;  ///< What is taken from the count.
};

/// As in "Ddof(1)".
/// @param ddof What to describe.
inline std::string to_string(const Ddof& ddof) { return "Ddof(" + std::to_string(ddof.value) + ")"; }

namespace detail {

struct AlongAxes {
  std::vector<Axis> axes;  ///< None stands for all.
  bool keeps_dims = false;
  Index ddof = 0;

  void add(KeepDims /*option*/) { keeps_dims = true; }
  void add(Ddof option) { ddof = option.value; }

  template <class T>
  void add(const T& axis) {
    axes.push_back(as_axis(axis));
  }
};

template <class Option, class... Arguments>
inline constexpr int occurrences = (0 + ... + (std::is_same_v<Option, Arguments> ? 1 : 0));

/// One of a pair of reductions that share their code.
struct EitherReduction {
  AnyArray (*reduce)(const AnyArray&, const AlongAxes&, bool);
  bool is_first;

  AnyArray operator()(const AnyArray& array, const AlongAxes& along) const { return reduce(array, along, is_first); }
};

/// Calls `reduce(array, along)` with the axes and options, and gives the result its type.
template <class Result, int Rank, int MaxDdofs, class Reduce, class... Arguments>
auto reduce_along(const Reduce& reduce, const AnyArray& array, const Arguments&... arguments) {
  constexpr int ddofs = occurrences<Ddof, Arguments...>;
  constexpr int axes = static_cast<int>(sizeof...(Arguments)) - ddofs - occurrences<KeepDims, Arguments...>;
  constexpr int rank = occurrences<KeepDims, Arguments...> == 0 ? Rank - axes : Rank;
  static_assert(ddofs <= MaxDdofs, "kshard: only variance and standard_deviation take a Ddof, and only one");
  static_assert(
      rank > 0,
      "kshard: a bare number is an axis, and no axis would be left. Give none, as in sum(a), or add keepdims. "
      "The degrees of freedom are given as variance(a, Ddof(1))");
  AlongAxes along;
  (along.add(arguments), ...);
  return Array<Result, std::max(rank, 1)>(reduce(array, along));
}

}  // namespace detail
}  // namespace kshard
