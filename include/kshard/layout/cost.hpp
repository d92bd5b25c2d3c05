#pragma once

#include <kshard/core/index.hpp>

namespace kshard {

/// What one run of a movement asks of one rank.
struct Cost {
  Index bytes_out = 0;        ///< Sent to other ranks.
  Index bytes_in = 0;         ///< Received from other ranks.
  Index bytes_local = 0;      ///< Copied within the rank.
  int peers_out = 0;          ///< The ranks that it sends to.
  int peers_in = 0;           ///< The ranks that it receives from.
  Index workspace_bytes = 0;  ///< The most buffer memory that it borrows.
};

}  // namespace kshard
