#include "comm/payload.hpp"

namespace kshard::detail {

namespace {

struct PieceBlock {
  const Piece* piece;
  Block block;
};

/// Both ends of a payload know both sides of each piece, and so arrive at the same blocks.
std::vector<PieceBlock> blocks_of(const std::vector<Piece>& pieces, const std::vector<Field>& fields) {
  std::vector<PieceBlock> blocks;
  for (const Piece& piece : pieces) {
    const Index element_bytes = fields[static_cast<std::size_t>(piece.field)].type.bytes;
    for (const Block& block : make_blocks(piece.extents, piece.source, piece.target, element_bytes)) {
      const Piece* const last = blocks.empty() ? nullptr : blocks.back().piece;
      const bool is_akin =
          last != nullptr && last->peer == piece.peer && last->field == piece.field && last->negate == piece.negate;
      if (const std::optional<Block> both = is_akin ? interleave(blocks.back().block, block) : std::nullopt) {
        blocks.back().block = *both;
      } else {
        blocks.push_back({&piece, block});
      }
    }
  }
  return blocks;
}

}  // namespace

std::vector<Payload> make_payloads(const std::vector<Piece>& pieces, const std::vector<Field>& fields,
                                   Payload::Role role) {
  std::vector<Payload> payloads;
  for (const auto& [piece, block] : blocks_of(pieces, fields)) {
    if (payloads.empty() || payloads.back().peer != piece->peer) payloads.push_back({piece->peer, {}});
    std::vector<Payload::Part>& parts = payloads.back().parts;
    // Each array's numbers are aligned in the buffer, whatever came before them.
    const auto field = static_cast<std::size_t>(piece->field);
    const Index begin = parts.empty() ? 0 : round_up(parts.back().end, parts.back().field == field ? 1 : 16);
    const Block half = role == Payload::Role::send      ? block.packing(begin)
                       : role == Payload::Role::receive ? block.unpacking(begin)
                                                        : block;
    parts.push_back({half, begin, begin + block.bytes(), field, piece->negate && role != Payload::Role::send});
  }
  return payloads;
}

void Packer::pack(const Payload& payload, Index begin, Index end, std::byte* buffer, Action action) {
  payload.for_each_block(begin, end, [&](const Payload::Part& part, Block block) {
    block.target -= begin;
    copier_.add(block, {fields_[part.field].source.data(), buffer, action});
  });
}

void Packer::unpack(const Payload& payload, Index begin, Index end, const std::byte* buffer) {
  if (sink_) return sink_(payload.parts.front().block.target + begin, buffer, end - begin);
  payload.for_each_block(begin, end, [&](const Payload::Part& part, Block block) {
    block.source -= begin;
    copier_.add(block, arrival(part, buffer));
  });
}

void Packer::copy_local(const Payload& payload, Index begin, Index end) {
  payload.for_each_block(begin, end, [&](const Payload::Part& part, const Block& block) {
    copier_.add(block, arrival(part, fields_[part.field].source.data()));
  });
}

void Packer::clear(const Payload& payload) {
  for (const Payload::Part& part : payload.parts) {
    std::byte* const data = fields_[part.field].target.data();
    copier_.add(part.block, {data, data, Action::zero});
  }
}

std::byte* Packer::in_place(const Payload& payload) const {
  const Payload::Part& part = payload.parts.front();
  const Field& field = fields_[part.field];
  return sends() ? field.source.data() + part.block.source : field.target.data() + part.block.target;
}

Copy Packer::arrival(const Payload::Part& part, const std::byte* source) const {
  const Action negated = arrival_ == Action::add ? Action::subtract : Action::negate;
  const Field& field = fields_[part.field];
  return {source, field.target.data(), part.negate ? negated : arrival_, field.type.scalar};
}

}  // namespace kshard::detail
