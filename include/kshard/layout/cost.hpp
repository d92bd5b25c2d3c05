#pragma once

#include <kshard/layout/layout.hpp>

#include <string>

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

/// Its members, by name.
/// @param cost What to describe.
std::string to_string(const Cost& cost);

/// What resharding between two layouts on the same ranks, without ghosts, would send, receive and copy on one of them.
/// It needs no MPI, and takes time in proportion to that rank's peers. The workspace is left at 0. Throws if the two
/// differ in shape or in number of ranks.
/// @param from The source's layout.
/// @param to The target's.
/// @param element_bytes The size of one element.
/// @param rank Whose traffic is counted.
Cost reshard_traffic(const Layout& from, const Layout& to, Index element_bytes, int rank);

/// A size in the largest binary unit that it reaches, as in "1.5 GiB".
/// @param bytes Not negative.
std::string bytes_text(double bytes);

}  // namespace kshard
