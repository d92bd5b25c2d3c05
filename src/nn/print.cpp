// The texts that `<<` writes.

#include "layout/record.hpp"

#include <kshard/nn/linear.hpp>

namespace kshard::nn {

std::string to_string(const LinearOptions& options) {
  return detail::record("LinearOptions", {"bias", "names"}, options.bias, options.names);
}

}  // namespace kshard::nn
