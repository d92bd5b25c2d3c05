#pragma once

#include <kshard/core/index.hpp>

#include <map>
#include <set>
#include <string>
#include <vector>

namespace kshard::app {

struct Setting {
  std::vector<std::string> values;  ///< Several if they are the cells of a row.
  Index line = 0;
};

struct Config {
  std::vector<std::string> titles;  ///< First lines that were passed over.
  std::map<std::string, Setting> settings;
};

/// The settings in the text of a config file, each named as in `options`. Throws an `Error` that begins with the line.
Config parse_config(const std::string& text, const std::set<std::string>& options);

/// The message for an unknown name, with the nearest options, each after `dashes`.
std::string no_such_option(const std::string& name, const std::set<std::string>& options, const std::string& dashes);

}  // namespace kshard::app
