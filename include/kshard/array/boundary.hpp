#pragma once

#include <kshard/core/element.hpp>
#include <kshard/layout/detail/halo_planner.hpp>

#include <string>
#include <utility>

namespace kshard {

/// What the ghosts beyond one end of an axis hold. For an axis with the cells `a b c`, the two before it are shown.
class Boundary {
 public:
  static Boundary periodic() { return Boundary(detail::Rule::periodic); }    ///< `b c | a b c`
  static Boundary untouched() { return Boundary(detail::Rule::untouched); }  ///< Whatever they held.
  static Boundary nearest() { return Boundary(detail::Rule::nearest); }      ///< `a a | a b c`
  static Boundary even() { return Boundary(detail::Rule::even); }            ///< `b a | a b c`
  static Boundary odd() { return Boundary(detail::Rule::odd); }              ///< `-b -a | a b c`

  /// `v v | a b c`
  /// @param value A real or complex number. It is converted to each array's type; the exchange throws if that cannot
  ///   hold it.
  template <class T>
  static Boundary constant(const T& value) {
    static_assert(detail::is_number<T>, "kshard: a constant is a real or complex number");
    Boundary boundary(detail::Rule::constant);
    if constexpr (detail::is_complex<T>) {
      boundary.real_ = value.real();
      boundary.imaginary_ = value.imag();
    } else {
      boundary.real_ = static_cast<long double>(value);
    }
    return boundary;
  }

  /// For the library's own use: which of the six it is.
  detail::Rule rule() const { return rule_; }

  /// For the library's own use: converts the constant, or throws.
  /// @param type What to convert it to.
  /// @param element Host memory for one such element.
  void write_constant(const ElementType& type, void* element) const;

 private:
  friend std::string to_string(const Boundary& boundary);

  explicit Boundary(detail::Rule rule) : rule_(rule) {}

  detail::Rule rule_;
  long double real_ = 0;  // wide enough for every 64-bit integer
  double imaginary_ = 0;
};

/// As in "periodic" or "constant(1.5)".
/// @param boundary What to describe.
std::string to_string(const Boundary& boundary);  // NOLINT(readability-redundant-declaration)

/// The boundaries at the two ends of an axis, which may be given by its name: `{"x", Boundary::even()}`.
struct AxisBoundary {
  /// One boundary for both ends.
  /// @param both For the low end and the high one.
  AxisBoundary(const Boundary& both) : low(both), high(both) {}

  /// One for each end.
  /// @param at_low Before index 0.
  /// @param at_high After the last index.
  AxisBoundary(const Boundary& at_low, const Boundary& at_high) : low(at_low), high(at_high) {}

  /// One for both ends of a named axis.
  /// @param name That of an axis of the array.
  /// @param both For the low end and the high one.
  AxisBoundary(std::string name, const Boundary& both) : low(both), high(both), axis(std::move(name)) {}

  /// One for each end of a named axis.
  /// @param name That of an axis of the array.
  /// @param at_low Before index 0.
  /// @param at_high After the last index.
  AxisBoundary(std::string name, const Boundary& at_low, const Boundary& at_high)
      : low(at_low), high(at_high), axis(std::move(name)) {}

  Boundary low;      ///< Before index 0.
  Boundary high;     ///< After the last index.
  std::string axis;  ///< Its name, or "" if its place in the list tells.
};

/// Its members, by name.
/// @param ends What to describe.
std::string to_string(const AxisBoundary& ends);

}  // namespace kshard
