#include "core/context.hpp"
#include "particles/rows.hpp"

#include <kshard/particles/migrate.hpp>

namespace kshard::detail::swarm {
namespace {

template <class T>
RowList order_of_cells(const Store& store, const T* positions) {
  const Box<3> box = store.box().as_box<3>();
  const Home<T> home(store.box());
  const Memory memory = store.queue().borrow(Space::device, store.size() * Index{sizeof(Index)});
  auto* const cells = memory.as<Index>();
  launch_each(
      store.queue(), "kshard::particles::find_cells", store.size(), KOKKOS_LAMBDA(Index row) {
        const T* const x = positions + 3 * row;
        const auto along = [&](int d) { return static_cast<Index>(x[d]) - box.lo[d]; };
        cells[row] = home.contains(x) ? (along(0) * box.extent(1) + along(1)) * box.extent(2) + along(2) : box.size();
      });
  return sort_by_key(store.queue(), cells, store.size(), 0, box.size());
}

}  // namespace

void sort_by_cell(Store& store) {
  if (store.size() == 0) return;
  const Context::Overallocation spare(store.queue().context());
  const RowList order = with_positions(store, [&](auto* positions) { return order_of_cells(store, positions); });
  for (const Column& column : store.columns()) {
    Column sorted = column;
    sorted.memory = store.queue().borrow(Space::device, store.size() * column.row_bytes());
    gather_rows(store.queue(), sorted.memory.data(), column.memory.data(), column.row_bytes(), order);
    copy(store.queue(), cells_of(column, store.size()), cells_of(sorted, store.size()));
  }
}

}  // namespace kshard::detail::swarm
