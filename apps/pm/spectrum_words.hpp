#pragma once

#include <string>
#include <vector>

namespace kshard::pm {

enum class Quantity { k, power, redshift };

/// The columns whose name is `chosen`, or without a choice a usual one for the quantity.
std::vector<std::size_t> columns_named(const std::vector<std::string>& names, Quantity, const std::string& chosen);

/// What a title, comment or name speaks of in place of the linear P(k) at z = 0 in Mpc/h, or null.
const char* fault_in(const std::string& text);

}  // namespace kshard::pm
