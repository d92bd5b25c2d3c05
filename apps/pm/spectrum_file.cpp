#include "common/text.hpp"
#include "pm/spectrum_file.hpp"

#include <kshard/core/error.hpp>

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <regex>
#include <utility>

namespace kshard::pm {
namespace {

using app::excerpt;
using app::Line;
using std::regex;  // It recurses for each repeat, so patterns that see whole lines bound theirs.
using Cells = std::vector<std::string>;
constexpr const char* symbols[] = {"k", "P(k)"};

template <class... Args>
[[noreturn]] void refuse(const Line& line, fmt::format_string<Args...> cause, Args&&... args) {
  throw Error(fmt::format("line {}: {}", line.number, fmt::format(cause, std::forward<Args>(args)...)));
}

/// Refuses a line whose `words` say that the table is not P(k) at z = 0 in Mpc/h.
void check_words(const Line& line, const std::string& words) {
  // Units with an h in them, those of H0 and the pivot scale, and lengths.
  static const std::string gap = R"((?:[^a-z,;=:\[\]]|\\,|per|over|inv|(?:math)?rm){0,9})";
  static const regex harmless("(^|[^a-z])k?h" + gap + "mpc|mpc" + gap + "h(?![a-z]| ?=)|k/h[ ([1/]{1,5}mpc|" +
                              R"((km.s|pivot(.scal[aer]{1,2})?)[^a-z]{1,20}mpc|\d ?[kmg]pc($|[ ,.;)/]))");
  static const std::pair<const char*, regex> faults[] = {
      {"a redshift other than 0",
       regex(R"((^|[^a-z0-9]|\bpk?)(z|z_?(pk|out|init?|start)|redshifts?)( of| is)?[\s"=~:,;_([]{0,20})"
             R"((0[0.,p]{0,20}|\.0{0,20})?[1-9]|(\ba\s{0,20}=|scale.factor)[\s=:,;]{0,20}(0?[.,]\d|\d[.\d]{0,20}e-))")},
      {"other units, such as 1/Mpc", regex("[kmg]pc(?![a-gi-z])")},
      {"a transfer function", regex(R"(^(?!.{0,200}(power|p\(k)).{0,200}(transfer|\bt[ _(]{0,2}k\b|cdm\s{1,40}b))")},
      {"logarithms", regex(R"((^|[^a-z])(log|ln|lg)[-_{}10 ([]{0,6}(pk?|power)(?![a-z])|logarithm(s| of)|are log1)")},
      {"another kind of power",
       regex(R"((dimensionless|non.?linear) (matter )?p(ower|\(k)|delta[_^]?2|k\^3 ?\*? ?p)")}};
  const std::string text = regex_replace(app::lower_case(words), harmless, " ");
  for (const auto& [fault, pattern] : faults) {
    if (!regex_search(text, pattern)) continue;
    refuse(line, "{} speaks of {}; it must be k in h/Mpc and P(k) in (Mpc/h)^3 at z = 0", excerpt(words), fault);
  }
}

/// The columns with the name `chosen`, or else with a usual one for k (`role` 0), P (1) or the redshift (2).
std::vector<std::size_t> columns_named(const Cells& names, std::size_t role, const std::string& chosen) {
  // The stem of "2:P(k) [(Mpc/h)^3]" is "p".
  static const regex trimmings(R"(^\d+:|[([${\\1/]*(h[^a-z]*(per|\\mathrm.)?)?[kmg]pc.*|\((k|k?z[^)]*)\)|[$:{}])");
  static const regex usual[] = {regex("k|k/?h|wavenumberk?"),
                                regex("(linear)?(matter)?(p|power(spectrum)?p?)k?(l|lin|linear|m|mm|matter)?k?(z0)?"),
                                regex("z|redshift")};
  static const regex blanks("[ _]");
  const std::string wanted = app::to_real(chosen) ? "" : regex_replace(app::lower_case(chosen), blanks, "");
  std::vector<std::size_t> found;
  for (std::size_t i = 0; i < names.size(); ++i) {
    const std::string name = regex_replace(app::lower_case(names[i].substr(0, 100)), blanks, "");
    const std::string stem = regex_replace(name, trimmings, "");
    if (wanted.empty() ? regex_match(stem, usual[role]) : wanted == name || wanted == stem) found.push_back(i);
  }
  return found;
}

std::optional<double> number_in(std::string cell) {
  if (app::trimmed(cell, ",").size() == cell.size()) std::replace(cell.begin(), cell.end(), ',', '.');
  return app::to_real(cell);
}

auto count_numbers(const Cells& cells) { return std::count_if(cells.begin(), cells.end(), number_in); }
auto count_tabs(const Line& line) { return std::count(line.content.begin(), line.content.end(), '\t'); }
bool has_unit(const Line& line) { return line.content.find("pc") != std::string::npos; }
bool has_content(const Line& line) { return !app::trimmed(line.content).empty(); }

/// The separator that makes a line a row of numbers, or 0.
char separator_of(const Line& line) {
  for (const char separator : {';', '\t', ' ', ','}) {
    Cells cells = app::split(line.content, separator);
    if (separator == ' ') cells.resize(2);  // prose has numbers too, further on
    if (count_numbers(cells) >= 2) return separator;
  }
  return 0;
}

/// The lines of a table, and how its rows are laid out.
struct Layout {
  Layout(const std::string& text, const std::string& name_of_k) : lines(app::lines_of(text)) {
    // What pandas calls unnamed columns looks like a row, and a spreadsheet's #DIV/0! like a comment.
    static const regex default_names(R"([,;\s"]{0,4}0[,;\s"]{1,3}1([,;\s"]{1,3}2([,;\s"]{1,3}[3-9]){0,7})?"?)");
    static const regex error(R"(^#([A-Z/0]{3,9}[!?]|N/?[ADV]\b))");
    if (!lines.empty() && regex_match(lines[0].content, default_names)) lines.erase(lines.begin());
    for (Line& line : lines) line.content += regex_search(line.comment, error) ? std::exchange(line.comment, "") : "";

    while (first < lines.size() && (separator = separator_of(lines[first])) == 0) ++first;
    if (first == lines.size()) throw Error("it needs at least two rows of k and P(k)");
    // Tabs may only be there to align the columns, unless the line above has as many.
    if (separator == '\t' && (first == 0 || count_tabs(lines[first - 1]) != count_tabs(lines[first]))) separator = ' ';
    width = app::split(lines[first].content, separator).size();
    header = first;
    for (std::size_t i = 0; i < first; ++i) {
      const Cells words = names_in(lines[i]);
      const bool names_k = !columns_named(words, 0, name_of_k).empty();
      if (names_k && count_numbers(words) == 0) std::tie(header, names) = std::tie(i, words);
    }
  }

  /// A name for each column, or none. A header in a comment need not use the separator of the rows.
  Cells names_in(const Line& line) const {
    static const regex joints(R"(^[A-Za-z ]{1,20}: {1,20}| {1,20}(in )?(?=[(\[]|h/Mpc|Mpc)| (and|vs\.?)(?= ))");
    static const regex in_brackets(R"([ ,](?=[^([\t;]{0,20}[)\]]))");
    const std::string text = has_content(line) ? line.content : std::string(app::trimmed(line.comment, "#!%/ \t"));
    const std::string joined = regex_replace(regex_replace(text, in_brackets, "_"), joints, "");
    for (const char mark : {separator == ' ' ? '\t' : separator, ';', ',', '\t', ' '}) {
      const bool may_end_empty = mark == separator && mark != ' ' && has_content(line);
      Cells words = app::split(joined, mark);
      if (may_end_empty && line.content.back() == mark) words.resize(std::max(words.size(), width));
      if (may_end_empty ? words.size() >= width : words.size() == width) return words;
    }
    return {};
  }

  std::size_t column(std::size_t role, const std::string& chosen) const {
    std::vector<std::size_t> found = columns_named(names, role, chosen);
    if (const std::optional<double> number = app::to_real(chosen)) found = {static_cast<std::size_t>(*number) - 1};
    if (chosen.empty() && names.empty() && width == 2) found = {role};
    if (found.size() == 1 && found[0] < std::max(width, names.size())) return found[0];
    if (found.empty() && chosen.empty()) check_words(lines[header], lines[header].content + lines[header].comment);
    const std::string wanted = chosen.empty() ? symbols[role] : excerpt(chosen);
    refuse(lines[header], "cannot tell which of {} columns is {}; choose with --columns K,P", width, wanted);
  }

  /// The lines above the rows that are neither comments nor the header, its units or the number of rows.
  Cells titles(bool are_columns_chosen) const {
    const auto rows = std::count_if(lines.begin() + static_cast<Index>(first), lines.end(), has_content);
    Cells found;
    for (std::size_t i = 0; i < first; ++i) {
      const Line& line = lines[i];
      if (i != header || has_content(line)) check_words(line, (i == header ? "" : line.content) + line.comment);
      const Cells cells = app::split(line.content, separator);
      if (i == header || cells.empty() || (i > header && has_unit(line)) || cells == Cells{std::to_string(rows)})
        continue;
      if (i > header || (names.empty() && cells.size() <= width && count_numbers(cells) > 0)) {
        refuse(line, "{} lacks a number; mend the row, or start the line with #", excerpt(line.content));
      }
      if (names.empty() && !are_columns_chosen && line.number + 1 == lines[first].number && cells.size() == width) {
        refuse(line, "{} names no k; choose with --columns, or start the line with #", excerpt(line.content));
      }
      found.push_back(line.content);
    }
    return found;
  }

  std::vector<Line> lines;
  std::size_t first = 0;   ///< The first row.
  std::size_t header = 0;  ///< The last line above it that names k, or else `first`.
  Cells names;
  char separator = 0;
  std::size_t width = 0;
};

double value_in(const Line& line, const std::string& cell, const char* symbol, char& decimal_mark) {
  const std::optional<double> value = number_in(cell);
  if (cell.empty()) refuse(line, "{} is missing", symbol);
  if (!value || !std::isfinite(*value)) refuse(line, "{} is not a number: {}", symbol, excerpt(cell));
  if (*value < 0) refuse(line, "{} is negative: {}; the table cannot hold logarithms", symbol, cell);
  const std::size_t at = cell.find_first_of(".,");
  const bool is_mixed = at < cell.size() && std::exchange(decimal_mark, cell[at]) == (cell[at] == '.' ? ',' : '.');
  if (is_mixed) refuse(line, "{} is ambiguous, since the numbers have both commas and points", excerpt(cell));
  return *value;
}

Spectrum read_rows(const Layout& layout, std::size_t k_column, std::size_t power_column) {
  const std::size_t most = std::max(layout.width, layout.names.size());
  const std::vector<std::size_t> redshifts = columns_named(layout.names, 2, "");
  Spectrum spectrum;
  char decimal_mark = 0;
  double last_k = -1;
  for (std::size_t i = layout.first; i < layout.lines.size(); ++i) {
    const Line& line = layout.lines[i];
    if (!line.comment.empty() || has_unit(line)) check_words(line, line.content + line.comment);
    if (!has_content(line)) continue;
    Cells cells = app::split(line.content, layout.separator);
    if (cells.size() > most || (layout.separator == ' ' && cells.size() < most)) {
      refuse(line, "{} does not have the table's {} columns", excerpt(line.content), most);
    }
    cells.resize(most);
    if (!redshifts.empty() && number_in(cells[redshifts[0]]) != 0) check_words(line, "z = " + cells[redshifts[0]]);
    const double k = value_in(line, cells[k_column], symbols[0], decimal_mark);
    if (k <= last_k) refuse(line, "k must rise, and {} follows {}", k, last_k);
    spectrum.k.push_back(last_k = k);
    spectrum.power.push_back(value_in(line, cells[power_column], symbols[1], decimal_mark));
  }
  if (spectrum.k.size() < 2) throw Error("it needs at least two rows of k and P(k)");
  return spectrum;
}

}  // namespace

SpectrumTable parse_spectrum(const std::string& text, const Columns& chosen) {
  const Layout layout(text, chosen[0]);
  const Cells titles = layout.titles(!chosen[0].empty());
  const std::array columns{layout.column(0, chosen[0]), layout.column(1, chosen[1])};
  if (columns[0] == columns[1]) throw Error("--columns gives one column for both k and P");
  for (std::size_t i = 0; i < layout.names.size(); ++i) {
    const bool is_unused = i != columns[0] && i != columns[1] && i < layout.width;  // it may be of another redshift
    if (!is_unused) check_words(layout.lines[layout.header], layout.names[i]);
  }
  const Spectrum spectrum = read_rows(layout, columns[0], columns[1]);
  const std::vector<double>& k = spectrum.k;
  const bool counts = (k[0] == 0 || k[0] == 1) && k.back() - k[0] + 1 == static_cast<double>(k.size());
  if (counts && layout.names.empty() && chosen[0].empty())
    throw Error("k may number the rows; if not, say --columns 1,2");
  return {spectrum, columns, layout.names, titles};
}

}  // namespace kshard::pm
