#pragma once

#include <kshard/core/element.hpp>

#include <string>
#include <vector>

namespace kshard::detail {

/// A text for each of some dense elements on the host, in NumPy's default format: all of one width, with their points
/// in line, and with the fewest digits up to 8 that tell each from its neighbours.
std::vector<std::string> aligned_texts(const ElementType& type, const void* elements, Index count);

}  // namespace kshard::detail
