#pragma once

#include "io/xdmf_text.hpp"

namespace kshard::detail::xdmf {

/// Throws unless ParaView can show so many steps at these times.
void expect_series(Index steps, const std::vector<double>& times);

/// Makes the file at `path` describe so many steps, at `times` or else at their numbers. It keeps the steps that the
/// file has right already, and reads only the last of those.
void write_description(const std::string& path, const Description& description, Index steps,
                       const std::vector<double>& times);

}  // namespace kshard::detail::xdmf
