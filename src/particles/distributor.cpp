#include "comm/transfer.hpp"
#include "particles/distributor.hpp"

#include <numeric>

namespace kshard::detail::swarm {

Distributor::Distributor(Mesh mesh, std::vector<int> peers, std::vector<Index> ends)
    : mesh_(std::move(mesh)), peers_(std::move(peers)), sent_(std::move(ends)) {
  std::adjacent_difference(sent_.begin(), sent_.end(), sent_.begin());
  received_ = network_of(mesh_).exchange_counts(peers_, sent_);
}

Index Distributor::arrivals() const { return std::accumulate(received_.begin(), received_.end(), Index{0}); }

void Distributor::deliver(const std::vector<Buffer>& buffers, Index first) const {
  Plan plan;
  plan.rank = mesh_.rank();
  plan.ranks = mesh_.size();
  std::vector<Field> fields;
  for (const Buffer& buffer : buffers) {
    const auto field = static_cast<int>(fields.size());
    fields.push_back({element_type<std::uint8_t>(), buffer.source, buffer.target});
    const Index bytes = buffer.row_bytes;
    Index source = 0;
    Index target = first;
    for (std::size_t i = 0; i < peers_.size(); ++i) {
      const auto add = [&](std::vector<Piece>& pieces, Index rows) {
        if (rows == 0) return;
        pieces.push_back({peers_[i], field, false, {rows * bytes}, {source * bytes, {1}}, {target * bytes, {1}}});
      };
      if (peers_[i] == plan.rank) {
        add(plan.locals, sent_[i]);
      } else {
        add(plan.sends, sent_[i]);
        add(plan.receives, received_[i]);
      }
      source += sent_[i];
      target += received_[i];
    }
  }
  plan.sort();
  Transfer::of(mesh_, std::move(plan), std::move(fields)).run();
}

}  // namespace kshard::detail::swarm
