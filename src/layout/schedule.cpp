#include <kshard/layout/detail/schedule.hpp>

#include <algorithm>

namespace kshard::detail {

void CommSchedule::sort() {
  const auto sort_by_distance = [&](std::vector<Piece>& pieces, Index direction) {
    std::stable_sort(pieces.begin(), pieces.end(), [&](const Piece& a, const Piece& b) {
      return wrap(direction * (a.peer - rank), ranks) < wrap(direction * (b.peer - rank), ranks);
    });
  };
  sort_by_distance(sends, 1);
  sort_by_distance(receives, -1);
}

void CommSchedule::append(const CommSchedule& other, int field) {
  for (const auto list :
       {&CommSchedule::sends, &CommSchedule::receives, &CommSchedule::locals, &CommSchedule::clears}) {
    for (Piece piece : other.*list) {
      piece.field = field;
      (this->*list).push_back(piece);
    }
  }
  sort();
}

CommSchedule CommSchedule::reversed() const {
  CommSchedule back{rank, ranks, receives, sends, locals, {}};
  for (const auto list : {&CommSchedule::sends, &CommSchedule::receives, &CommSchedule::locals}) {
    for (Piece& piece : back.*list) std::swap(piece.source, piece.target);
  }
  back.sort();
  return back;
}

Cost CommSchedule::cost(const std::vector<Index>& element_bytes) const {
  const auto bytes = [&](const std::vector<Piece>& pieces) {
    Index sum = 0;
    for (const Piece& piece : pieces)
      sum += piece.extents.size() * element_bytes[static_cast<std::size_t>(piece.field)];
    return sum;
  };
  const auto peers = [](const std::vector<Piece>& pieces) {
    int count = 0;
    for (std::size_t i = 0; i < pieces.size(); ++i) count += i == 0 || pieces[i].peer != pieces[i - 1].peer ? 1 : 0;
    return count;
  };
  return {bytes(sends), bytes(receives), bytes(locals), peers(sends), peers(receives)};
}

}  // namespace kshard::detail
