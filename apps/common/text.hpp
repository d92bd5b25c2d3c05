#pragma once

// Text as people save and type it. Each function throws an `Error` that names the fault.

#include <kshard/core/index.hpp>

#include <limits>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace kshard::app {

struct Line {
  Index number;  ///< From 1.
  std::string content;
  std::string comment;  ///< It starts with #, !, % or // at the start or after a blank, outside quotes.
};

/// The lines that hold more than separators and rules, with plain characters for typographic ones.
std::vector<Line> lines_of(const std::string& text);

std::string_view trimmed(std::string_view text, std::string_view blanks = " \t");
std::string lower_case(std::string_view text);

/// In quotes, and cut short if it is long.
std::string excerpt(std::string_view text);

/// The cells, without blanks and quotes around them, up to the last that is not empty. ' ' separates at runs of blanks.
std::vector<std::string> split(std::string_view text, char separator);

/// A number as C or Fortran writes it, which may be infinite or NaN.
std::optional<double> to_real(std::string_view text);

/// The finite numbers from `min` to `max`.
struct Interval {
  double min = std::numeric_limits<double>::lowest();
  double max = std::numeric_limits<double>::max();
};

double parse_real(std::string_view text, const Interval& allowed = {});

/// Numbers between semicolons, commas or blanks, and perhaps in brackets. A `count` of 0 allows any number of them.
std::vector<double> parse_reals(std::string_view text, const Interval& allowed = {}, std::size_t count = 0);

/// `count` numbers as in "8x6x6", or one for all.
std::vector<double> parse_extents(std::string_view text, const Interval& allowed, std::size_t count);
std::vector<Index> parse_counts(std::string_view text, const Interval& allowed, std::size_t count);

}  // namespace kshard::app
