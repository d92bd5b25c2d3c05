#include "particles/positions.hpp"
#include "particles/rows.hpp"

#include <kshard/particles/migrate.hpp>

namespace kshard::detail::swarm {
namespace {

template <class T>
struct FindCell {
  const T* positions;
  Home<T> home;
  Box<3> box;
  Index* cells;

  KOKKOS_FUNCTION void operator()(Index row) const {
    const T* const x = positions + 3 * row;
    if (!home.contains(x)) {
      cells[row] = box.size();
      return;
    }
    Index cell = 0;
    for (int d = 0; d < 3; ++d) cell = cell * box.extent(d) + static_cast<Index>(x[d]) - box.lo[d];
    cells[row] = cell;
  }
};

RowList order_of_cells(const Store& store) {
  const Box<3> box = store.box().as_box<3>();
  const Memory cells = unconverted_queue().borrow(Space::device, store.size() * Index{sizeof(Index)});
  with_positions(store, [&](auto* positions) {
    using T = std::remove_pointer_t<decltype(positions)>;
    launch_each(unconverted_queue(), "kshard::particles::find_cells", store.size(),
                FindCell<T>{positions, Home<T>(store.box()), box, cells.as<Index>()});
  });
  return sort_by_key(cells.as<Index>(), store.size(), 0, box.size());
}

}  // namespace

void sort_by_cell(Store& store) {
  if (store.size() == 0) return;
  const RowList order = order_of_cells(store);
  for (const Column& column : store.columns()) {
    Column sorted = column;
    sorted.memory = unconverted_queue().borrow(
        Space::device, column.memory.bytes());  // by capacity, so that the pool's block keeps fitting
    gather_rows(sorted.memory.data(), column.memory.data(), column.row_bytes(), order.data(), store.size());
    copy(unconverted_queue(), cells_of(column, store.size()), cells_of(sorted, store.size()));
  }
}

}  // namespace kshard::detail::swarm
