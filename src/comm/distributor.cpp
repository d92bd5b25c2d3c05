#include "comm/distributor.hpp"
#include "comm/mesh_state.hpp"

#include <numeric>

namespace kshard::detail {

Distributor::Distributor(Mesh mesh, const std::vector<int>& peers, const std::vector<Index>& ends, Index first)
    : mesh_(std::move(mesh)) {
  std::vector<Index> sent(ends.size());
  std::adjacent_difference(ends.begin(), ends.end(), sent.begin());
  const std::vector<Index> received = network_of(mesh_).exchange_counts(peers, sent);
  for (std::size_t i = 0; i < peers.size(); ++i) {
    const auto add = [&](std::vector<Piece>& pieces, Index rows) {
      if (rows > 0) pieces.push_back({peers[i], 0, false, {rows}, {ends[i] - sent[i], {1}}, {first + arrivals(), {1}}});
    };
    const bool is_own = peers[i] == mesh_.rank();
    add(is_own ? rows_.locals : rows_.sends, sent[i]);
    if (!is_own) add(rows_.receives, received[i]);
    arrival_ends_.push_back(arrivals() + received[i]);
  }
}

void Distributor::move(const CommSchedule& rows, std::vector<Field> fields) const {
  CommSchedule schedule;
  schedule.rank = mesh_.rank();
  schedule.ranks = mesh_.size();
  for (std::size_t field = 0; field < fields.size(); ++field) schedule.append(rows, static_cast<int>(field));
  Transfer::of(mesh_, std::move(schedule), std::move(fields)).run();
}

}  // namespace kshard::detail
