#pragma once

#include "common/text.hpp"

#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

namespace kshard::app {

/// The options of a program. It wraps CLI11, so that only one file pays for compiling that.
///
/// Each `add` binds a variable, whose present value is the default.
class CommandLine {
 public:
  CommandLine(const std::string& program, const std::string& description);
  CommandLine(const CommandLine&) = delete;
  CommandLine& operator=(const CommandLine&) = delete;
  ~CommandLine();

  void add(const std::string& flag, Index& value, Index min, const std::string& help);
  void add(const std::string& flag, std::optional<Index>& value, Index min, const std::string& help);
  void add(const std::string& flag, std::optional<std::string>& value, const std::string& kind,
           const std::string& help);
  void add(const std::string& flag, std::string& value, const std::string& kind, const std::string& help);
  void add(const std::string& flag, double& value, const Interval& allowed, const std::string& help);

  /// For a value of several parts. `set` throws an `Error` if it cannot take the text.
  void add_parsed(const std::string& flag, const std::string& kind, const std::string& by_default,
                  const std::string& help, const std::function<void(const std::string&)>& set);
  void add_required(const std::string& flag, std::string& value, const std::string& kind, const std::string& help);
  void add_choice(const std::string& flag, std::string& value, const std::vector<std::string>& choices,
                  const std::string& help);
  void add_choices(const std::string& name, std::vector<std::string>& values, const std::vector<std::string>& choices,
                   const std::string& help);
  void add_switch(const std::string& flag, bool& value, const std::string& help);

  /// Refuses two flags together.
  void exclude(const std::string& flag, const std::string& other);

  /// Answers --help or --version and returns true, if either is given. It needs neither MPI nor a GPU, and under a
  /// launcher only the first process prints.
  bool answers(int argc, char** argv);

  /// Sets the variables. Throws an `Error` that names the fault.
  void parse(int argc, char** argv);

  /// Then sets those that the command line has not, from the text of a config file.
  void configure(const std::string& path, const std::string& text);

  /// Whether either of them has set an option.
  bool is_given(const std::string& flag) const;

 private:
  struct Parser;
  std::unique_ptr<Parser> parser_;
};

}  // namespace kshard::app
