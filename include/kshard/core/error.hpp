#pragma once

#include <stdexcept>

namespace kshard {

/// The base of all that kshard throws. A collective call throws it on every rank or on none, as long as the
/// ranks make the same calls.
class Error : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

}  // namespace kshard
