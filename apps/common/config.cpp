#include "common/config.hpp"
#include "common/text.hpp"

#include <kshard/core/error.hpp>

#include <fmt/ranges.h>

#include <algorithm>

namespace kshard::app {
namespace {

using Options = std::set<std::string>;

std::string option_name(std::string_view word) {
  std::string name = lower_case(trimmed(word.substr(0, word.find_first_of("=:")), "-\"',"));
  std::replace(name.begin(), name.end(), '_', '-');
  return name;
}

/// How many letters lie between what two names share at their starts and at their ends.
std::ptrdiff_t difference(std::string_view a, std::string_view b) {
  const auto [i, j] = std::mismatch(a.begin(), a.end(), b.begin(), b.end());
  const auto [k, l] = std::mismatch(a.rbegin(), std::reverse_iterator(i), b.rbegin(), std::reverse_iterator(j));
  return std::max(k.base() - i, l.base() - j);
}

/// The options that a name is most likely a typo of, or the start of.
Options nearest(const std::string& name, const Options& options) {
  Options found;
  std::ptrdiff_t min_distance = name.size() > 3 ? 2 : 1;
  for (const std::string& option : options) {
    const bool is_start = name.size() > 3 && option != name && option.rfind(name, 0) == 0;
    const std::ptrdiff_t distance = is_start ? 1 : difference(name, option);
    if (distance < min_distance) found.clear();
    if (distance <= min_distance) found.insert(option);
    min_distance = std::min(min_distance, distance);
  }
  return found;
}

/// A line cut at its first separator.
struct Assignment {
  explicit Assignment(std::string_view line) {
    const std::size_t end = std::min(line.find_first_of("=:,; \t"), line.size());
    name = option_name(line.substr(0, end));
    rest = trimmed(line.substr(end));
    const bool is_marked = rest.find_first_of("=:,;") == 0;
    if (end < line.size()) separator = is_marked ? rest[0] : line[end];
    rest = trimmed(rest.substr(is_marked ? 1 : 0));
  }

  /// Whether a line that names no option reads as prose or as the heads of columns, and not as a setting with a typo.
  bool is_title(const Options& options) const {
    const bool is_slip = !nearest(name, options).empty();
    const bool is_one_word = trimmed(rest, ",;").find_first_of(",; \t") == std::string_view::npos;
    const bool has_number = rest.find_first_of("+-.0123456789[") == 0;
    const std::size_t last = rest.find_last_of("=:,;\t");
    const bool has_value = last < rest.size() && (rest[last] == '=' || to_real(trimmed(rest.substr(last + 1))));
    if (separator == '=' || has_value || (has_number && (is_slip || is_one_word || separator != ' '))) return false;
    return !is_one_word || (!is_slip && separator != ':');
  }

  std::vector<std::string> values(const Options& options) const {
    std::string plain(rest);
    for (char& c : plain) c = c == ',' || c == ';' ? ' ' : c;
    const std::vector<std::string> words = split(plain, ' ');
    for (std::size_t i = 1; i < words.size(); ++i) {
      if (options.count(option_name(words[i])) > 0) throw Error("there is a second setting; give each its own line");
    }
    if (separator == ';' && rest.find(',') < rest.size()) throw Error("commas between semicolons are ambiguous");
    return split(rest, separator == ',' || separator == '\t' ? separator : ';');
  }

  std::string name;
  char separator = ' ';
  std::string_view rest;
};

}  // namespace

std::string no_such_option(const std::string& name, const Options& options, const std::string& dashes) {
  const Options guesses = nearest(option_name(name), options);
  const std::string guess = fmt::format("is it '{}{}'?", dashes, fmt::join(guesses, "' or '" + dashes));
  return fmt::format("there is no option {}; {}", excerpt(name), guesses.empty() ? "see --help" : guess);
}

Config parse_config(const std::string& text, const Options& options) {
  Config config;
  for (const Line& whole : lines_of(text)) {
    const std::string_view content = trimmed(whole.content);
    const bool is_section = content.find('[') == 0 && content.back() == ']' && !to_real(content.substr(1, 1));
    if (content.empty() || content[0] == ';' || is_section) continue;
    try {
      const Assignment line(content);
      if (options.count(line.name) > 0) {
        const Setting setting{line.values(options), whole.number};
        const auto [earlier, is_new] = config.settings.insert({line.name, setting});
        if (is_new || earlier->second.values == setting.values) continue;
        throw Error(fmt::format("{} has another value in line {}", line.name, earlier->second.line));
      }
      if (content[0] == '{') throw Error("a config is not JSON; kshard-ferro reads a JSON record with --material");
      const bool is_title = config.settings.empty() && config.titles.size() < 2 && line.is_title(options);
      const bool is_item = !is_title && line.name.find_first_of("abcdefghijklmnopqrstuvwxyz") == std::string::npos;
      if (is_item) throw Error(excerpt(content) + " has no name; write a list on one line, as in 'name = 1, 2, 3'");
      if (!is_title) throw Error(no_such_option(line.name, options, ""));
      config.titles.emplace_back(content);
    } catch (const Error& error) {
      throw Error(fmt::format("line {}: {}", whole.number, error.what()));
    }
  }
  return config;
}

}  // namespace kshard::app
