#pragma once

#include <string>

namespace kshard::app {

/// A file's text, with '\n' for each line end. It is decoded if its byte-order mark says UTF-16. Throws an `Error` that
/// names the fault.
std::string read_text(const std::string& path);

}  // namespace kshard::app
