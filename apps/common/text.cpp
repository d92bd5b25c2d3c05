#include "common/text.hpp"

#include <kshard/core/error.hpp>

#include <fmt/format.h>

#include <algorithm>
#include <cstdlib>
#include <iomanip>
#include <sstream>

namespace kshard::app {
namespace {

std::size_t comment_start(std::string_view line) {
  for (std::size_t i = 0; i < line.size(); ++i) {
    const bool is_mark = line[i] == '#' || line[i] == '!' || line[i] == '%' || line.substr(i, 2) == "//";
    if (is_mark && (i == 0 || line[i - 1] == ' ' || line[i - 1] == '\t')) return i;
    const std::size_t closing = line[i] == '"' || line[i] == '\'' ? line.find(line[i], i + 1) : i;
    if (closing != std::string_view::npos) i = closing;
  }
  return line.size();
}

}  // namespace

std::vector<Line> lines_of(const std::string& text) {
  constexpr std::pair<std::string_view, std::string_view> stand_ins[] = {
      {"\x1A", ""},    {"\f", ""},      {"\uFEFF", ""},  {"\u200B", ""},   {"\u00A0", " "},
      {"\u2212", "-"}, {"\u2018", "'"}, {"\u2019", "'"}, {"\u201C", "\""}, {"\u201D", "\""}};
  std::vector<Line> lines;
  std::istringstream in(text);
  Index number = 0;
  for (std::string line; std::getline(in, line);) {
    if (++number > 1'000'000) throw Error("there are more than 1000000 lines");
    if (line.size() > 100'000) throw Error(fmt::format("line {}: it is longer than 100000 bytes", number));
    for (const auto& [from, to] : stand_ins) {
      for (std::size_t at = 0; (at = line.find(from, at)) != std::string::npos;) line.replace(at, from.size(), to);
    }
    const std::size_t end = comment_start(line);
    if (!trimmed(line, ",;-=\" \t").empty()) lines.push_back({number, line.substr(0, end), line.substr(end)});
  }
  return lines;
}

std::string_view trimmed(std::string_view text, std::string_view blanks) {
  text.remove_prefix(std::min(text.find_first_not_of(blanks), text.size()));
  return text.substr(0, text.find_last_not_of(blanks) + 1);
}

std::string lower_case(std::string_view text) {
  std::string result(text);
  for (char& c : result) c = c >= 'A' && c <= 'Z' ? static_cast<char>(c - 'A' + 'a') : c;
  return result;
}

std::string excerpt(std::string_view text) {
  std::size_t length = std::min<std::size_t>(text.size(), 60);
  while (length > 0 && length < text.size() && (text[length] & 0xC0) == 0x80) --length;  // not within a character
  return fmt::format("'{}{}'", text.substr(0, length), length < text.size() ? "..." : "");
}

std::vector<std::string> split(std::string_view text, char separator) {
  std::string plain(separator == ' ' ? trimmed(text) : text);
  if (separator != '\t') std::replace(plain.begin(), plain.end(), '\t', ' ');
  std::istringstream in(plain + separator);
  std::vector<std::string> cells;
  for (std::string cell, part; in.peek() != EOF; cell.clear()) {
    while (in.peek() == ' ') in.ignore();
    const char quote = in.peek() == '\'' ? '\'' : '"';
    while (in.peek() == quote && in >> std::quoted(part, quote, '\0')) cell += part;
    if (!std::getline(in, part, separator)) part = plain;  // a quote is never closed
    cells.emplace_back(trimmed(cell + part));
  }
  while (!cells.empty() && cells.back().empty()) cells.pop_back();
  return cells;
}

std::optional<double> to_real(std::string_view text) {
  if (text.empty() || text.size() > 400 || text.find_first_of("xX( \t") != std::string_view::npos) return std::nullopt;
  std::string plain = lower_case(text);
  std::replace(plain.begin(), plain.end(), 'd', 'e');
  // Fortran drops the letter to make room for an exponent of three digits.
  const std::size_t sign = std::min(plain.find_last_of("+-"), plain.size());
  if (sign + 4 == plain.size() && plain.find('.') < sign && plain[sign - 1] != 'e') plain.insert(sign, "e");
  char* end = nullptr;
  const double value = std::strtod(plain.c_str(), &end);
  return *end == '\0' ? std::optional(value) : std::nullopt;
}

double parse_real(std::string_view text, const Interval& allowed) {
  const std::optional<double> value = to_real(text);
  if (value && *value >= allowed.min && *value <= allowed.max) return *value;
  const std::string quote = excerpt(text);
  if (allowed.max == Interval().max) throw Error("expected a finite number, not " + quote);
  throw Error(fmt::format("expected a number from {:.10g} to {:.10g}, not {}", allowed.min, allowed.max, quote));
}

std::vector<double> parse_reals(std::string_view text, const Interval& allowed, std::size_t count) {
  std::vector<double> values;
  // One kind of separator, so that decimal commas cannot pass for it.
  const char separator = text.find(';') < text.size() ? ';' : text.find(',') < text.size() ? ',' : ' ';
  for (const std::string& cell : split(trimmed(text, "[]() "), separator)) values.push_back(parse_real(cell, allowed));
  if (values.empty()) throw Error("expected a number");
  if (count > 0 && values.size() != count) throw Error(fmt::format("expected {} numbers in {}", count, excerpt(text)));
  return values;
}

std::vector<double> parse_extents(std::string_view text, const Interval& allowed, std::size_t count) {
  std::string list = lower_case(text);
  std::replace(list.begin(), list.end(), 'x', ',');
  std::vector<double> values = parse_reals(list, allowed);
  if ((values.size() != 1 && values.size() != count) || list.back() == ',') {
    throw Error(fmt::format("expected one number, or {} joined by x, not {}", count, excerpt(text)));
  }
  values.resize(count, values[0]);
  return values;
}

std::vector<Index> parse_counts(std::string_view text, const Interval& allowed, std::size_t count) {
  const std::vector<double> values = parse_extents(text, allowed, count);
  std::vector<Index> counts(values.begin(), values.end());
  if (std::equal(values.begin(), values.end(), counts.begin())) return counts;
  throw Error(fmt::format("expected whole numbers, not {}", excerpt(text)));
}

}  // namespace kshard::app
