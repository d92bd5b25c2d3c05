#include "common/command_line.hpp"
#include "common/config.hpp"

#include <kshard/config.hpp>
#include <kshard/core/error.hpp>

#include <CLI/CLI.hpp>
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <charconv>
#include <limits>
#include <set>

namespace kshard::app {
namespace {

bool is_first_process() {
  for (const char* variable : {"OMPI_COMM_WORLD_RANK", "PMIX_RANK", "PMI_RANK", "SLURM_PROCID"}) {
    if (const char* const rank = std::getenv(variable)) return std::string_view(rank) == "0";
  }
  return true;
}

/// CLI11 would read "010" as octal, and clip a number that is too large.
Index parse_number(const std::string& flag, const std::string& text, Index min) {
  Index value = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value);
  if (error != std::errc() || end != text.data() + text.size() || value < min) {
    throw CLI::ValidationError(flag, "expected a whole number from " + std::to_string(min) + " to " +
                                         std::to_string(std::numeric_limits<Index>::max()) + ", not '" + text + "'");
  }
  return value;
}

}  // namespace

struct CommandLine::Parser : CLI::App {
  using App::App;

  template <class Number>
  CLI::Option* add_number(const std::string& flag, Number& value, Index min, const std::string& help) {
    const auto set = [flag, &value, min](const std::string& text) { value = parse_number(flag, text, min); };
    return add_option_function<std::string>(flag, set, help)->type_name("N");
  }

  CLI::Option* add_checked(const std::string& flag, const std::function<void(const std::string&)>& set,
                           const std::string& help) {
    const auto checked = [flag, set, help](const std::string& text) {
      try {
        set(text);
      } catch (const Error& error) {
        throw CLI::ValidationError(flag, fmt::format("{} ({})", error.what(), help));
      }
    };
    return add_option_function<std::string>(flag, checked, help);
  }

  /// Without their dashes.
  std::set<std::string> flags() const {
    std::set<std::string> names;
    for (const CLI::Option* option : get_options())
      names.insert(option->get_lnames().begin(), option->get_lnames().end());
    return names;
  }

  /// Unless the command line has set it.
  void apply(const std::string& name, const Setting& setting) {
    const std::string flag = "--" + name;
    CLI::Option* const option = get_option(flag);
    if (option->count() > 0) return;
    const std::string value = fmt::format("{}", fmt::join(setting.values, ";"));
    const bool is_switch = option->get_expected_max() == 0;
    if (value.empty() && !is_switch) throw CLI::ValidationError(name + " has no value");
    if (setting.values.size() > 1 && lists.count(flag) == 0) {
      throw CLI::ValidationError(
          fmt::format("{} takes one value ({}), and {} follows it; write decimals with a point, and remarks after #",
                      name, option->get_description(), excerpt(setting.values[1])));
    }
    option->add_result(value.empty() ? "true" : value)->run_callback();
  }

  std::set<std::string> lists;
};

CommandLine::CommandLine(const std::string& program, const std::string& description)
    : parser_(std::make_unique<Parser>(description, program)) {
  parser_->set_version_flag("--version", program + " " KSHARD_VERSION);
}

CommandLine::~CommandLine() = default;

void CommandLine::add(const std::string& flag, Index& value, Index min, const std::string& help) {
  parser_->add_number(flag, value, min, help)->default_str(std::to_string(value));
}

void CommandLine::add(const std::string& flag, std::optional<Index>& value, Index min, const std::string& help) {
  parser_->add_number(flag, value, min, help);
}

void CommandLine::add(const std::string& flag, std::optional<std::string>& value, const std::string& kind,
                      const std::string& help) {
  const auto set = [&value](const std::string& text) { value = text; };
  parser_->add_option_function<std::string>(flag, set, help)->type_name(kind);
}

void CommandLine::add(const std::string& flag, std::string& value, const std::string& kind, const std::string& help) {
  parser_->add_option(flag, value, help)->type_name(kind)->capture_default_str();
}

void CommandLine::add(const std::string& flag, double& value, const Interval& allowed, const std::string& help) {
  const auto set = [&value, allowed](const std::string& text) { value = parse_real(text, allowed); };
  parser_->add_checked(flag, set, help)->type_name("X")->default_str(fmt::format("{}", value));
}

void CommandLine::add_parsed(const std::string& flag, const std::string& kind, const std::string& by_default,
                             const std::string& help, const std::function<void(const std::string&)>& set) {
  parser_->add_checked(flag, set, help)->type_name(kind)->default_str(by_default);
  parser_->lists.insert(flag);
}

void CommandLine::add_required(const std::string& flag, std::string& value, const std::string& kind,
                               const std::string& help) {
  parser_->add_option(flag, value, help)->type_name(kind)->required();
}

void CommandLine::add_choice(const std::string& flag, std::string& value, const std::vector<std::string>& choices,
                             const std::string& help) {
  parser_->add_option(flag, value, help)->transform(CLI::IsMember(choices, CLI::ignore_case))->capture_default_str();
}

void CommandLine::add_choices(const std::string& name, std::vector<std::string>& values,
                              const std::vector<std::string>& choices, const std::string& help) {
  parser_->add_option(name, values, help)->transform(CLI::IsMember(choices, CLI::ignore_case));
}

void CommandLine::add_switch(const std::string& flag, bool& value, const std::string& help) {
  parser_->add_flag(flag, value, help);
}

void CommandLine::exclude(const std::string& flag, const std::string& other) {
  parser_->get_option(flag)->excludes(other);
}

bool CommandLine::answers(int argc, char** argv) {
  const auto has = [&](std::string_view flag) { return std::find(argv + 1, argv + argc, flag) != argv + argc; };
  const bool wants_help = has("--help") || has("-h");
  if (!wants_help && !has("--version")) return false;
  if (is_first_process()) std::cout << (wants_help ? parser_->help() : parser_->version() + '\n');
  return true;
}

void CommandLine::parse(int argc, char** argv) {
  try {
    parser_->parse(argc, argv);
  } catch (const CLI::ParseError& error) {
    // An unknown flag comes first, since it is the cause of what else is missing or left over.
    const std::vector<std::string> rest = parser_->remaining();
    const auto unknown = std::find_if(rest.begin(), rest.end(), [](const std::string& word) {
      return word[0] == '-' && word != "--" && !to_real(word);
    });
    if (unknown == rest.end()) throw Error(fmt::format("{}; see {} --help", error.what(), parser_->get_name()));
    throw Error(no_such_option(unknown->substr(0, unknown->find('=')), parser_->flags(), "--"));
  }
}

void CommandLine::configure(const std::string& path, const std::string& text) {
  std::set<std::string> options = parser_->flags();
  for (const char* name : {"help", "version", "config"}) options.erase(name);
  Index line = 0;
  try {
    const Config config = parse_config(text, options);
    const bool is_failed_export = config.settings.empty() && (!config.titles.empty() || lines_of(text).empty());
    if (is_failed_export) throw Error("it has no settings");
    for (const std::string& title : config.titles) {
      if (is_first_process()) fmt::print("{}: taking {} for a title\n", path, excerpt(title));
    }
    for (const auto& [name, setting] : config.settings) {
      line = setting.line;
      parser_->apply(name, setting);
    }
  } catch (const CLI::ParseError& error) {
    throw Error(fmt::format("{}, line {}: {}", path, line, error.what()));
  } catch (const Error& error) {
    throw Error(fmt::format("{}, {}", path, error.what()));
  }
}

bool CommandLine::is_given(const std::string& flag) const { return parser_->count(flag) > 0; }

}  // namespace kshard::app
