#include "bench/elpa_peer.hpp"
#include "bench/layouts.hpp"

#include <elpa/elpa.h>

namespace kshard::bench {
namespace {

Runner elpa_in(const Array<double, 2>& matrix, const FactorOptions& layout, int solver) {
  const BlockCyclic<double> a(matrix, layout);
  const BlockCyclic<double> v(matrix, layout);
  const auto n = static_cast<int>(matrix.shape()[0]);
  const auto w = std::make_shared<std::vector<double>>(n);
  int error = elpa_init(ELPA_API_VERSION);
  const std::shared_ptr<elpa_struct> handle(elpa_allocate(&error), [](elpa_t dying) {
    int unread = 0;
    elpa_deallocate(dying, &unread);
  });
  const auto set = [&](const char* name, auto value) {
    elpa_set_integer(handle.get(), name, static_cast<int>(value), &error);
  };
  set("na", n);
  set("nev", n);
  set("nblk", layout.block);
  set("local_nrows", a.local().extent(1));
  set("local_ncols", a.local().extent(0));
  set("mpi_comm_parent", MPI_Comm_c2f(matrix.mesh().comm()));
  set("process_row", matrix.mesh().rank() / a.grid_columns());
  set("process_col", matrix.mesh().rank() % a.grid_columns());
  elpa_setup(handle.get());
  set("solver", solver);
  const auto solve = [=] {
    int unread = 0;  // the checksum tells
    elpa_eigenvectors_a_h_a_d(handle.get(), a.data(), w->data(), v.data(), &unread);
  };
  return {[=] { a.assign(matrix); }, solve, [=] { return sum_of_magnitudes(*w); }};
}

}  // namespace

std::vector<Setting> elpa_eigh(const Array<double, 2>& matrix) {
  std::vector<Setting> settings;
  for (const FactorOptions& layout : all_layouts(matrix.mesh(), {16, 32, 64})) {
    if (layout.block * matrix.mesh().size() > matrix.shape()[0]) continue;  // it wants a block on every rank
    for (const int solver : {ELPA_SOLVER_1STAGE, ELPA_SOLVER_2STAGE}) {
      settings.push_back({name_in(layout, matrix.mesh(), solver == ELPA_SOLVER_1STAGE ? "ELPA1" : "ELPA2"),
                          [=] { return elpa_in(matrix, layout, solver); }});
    }
  }
  return settings;
}

}  // namespace kshard::bench
