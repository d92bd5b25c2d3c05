#pragma once

// Which axis of one array goes with which of another, in calls that pair their cells.

#include <kshard/array/any_array.hpp>

#include <array>
#include <initializer_list>
#include <string_view>

namespace kshard::detail {

/// The axes that several arrays have together. They are in the order of the first array that has them all. It refers to
/// the arrays' names, and allocates nothing.
class Alignment {
 public:
  /// Throws if arrays have different names for one axis.
  Alignment(const char* call, std::initializer_list<const AnyArray*> arrays);

  /// For a call that writes `out` as it reads the inputs. Also throws if one is `out` with its axes in another order.
  static Alignment with_output(const char* call, std::initializer_list<const AnyArray*> out_and_inputs);

  int rank() const { return rank_; }
  AxisNames names() const { return {names_.begin(), names_.begin() + rank_}; }

  /// The common axis for each axis of one of the arrays: that of the same name, and otherwise that of the same number.
  /// Throws where the number is ambiguous.
  std::array<int, max_rank> axes_of(const AnyArray& array) const;

 private:
  int find(std::string_view name) const;

  const char* call_;
  int rank_ = 0;
  std::array<std::string_view, max_rank> names_{};
  std::array<bool, max_rank> is_permuted_{};  // in some array
};

/// For calls that pair axes by number alone. Throws if a name has another place in `a` than in `b`.
void expect_names_in_place(const char* call, const AxisNames& a, const AxisNames& b);

/// The same, and throws if an axis has one name in `a` and another in `b`.
void expect_same_names(const char* call, const AxisNames& a, const AxisNames& b);

}  // namespace kshard::detail
