#include "bench/scalapack.hpp"
#include "bench/scalapack_algebra.hpp"

#include <cmath>

namespace kshard::bench {
namespace {

constexpr int first_index = 1;

struct CyclicGrid {
  CyclicGrid(int rows, int columns, int side) : block(side) {
    Cblacs_get(-1, 0, &context);
    Cblacs_gridinit(&context, "R", rows, columns);
    Cblacs_gridinfo(context, &sizes[0], &sizes[1], &coordinates[0], &coordinates[1]);
  }

  /// This rank's global indices along one dimension.
  std::vector<Index> indices(int dim, Index extent) const {
    std::vector<Index> mine;
    for (Index i = 0; i < extent; ++i) {
      if (i / block % sizes[dim] == coordinates[dim]) mine.push_back(i);
    }
    return mine;
  }

  int block;
  int context = 0;
  int sizes[2] = {};
  int coordinates[2] = {};
};

std::vector<CyclicGrid> all_grids(const std::vector<int>& blocks = {64, 128, 256, 384}) {
  int ranks = 0;
  MPI_Comm_size(MPI_COMM_WORLD, &ranks);
  std::vector<CyclicGrid> grids;
  for (int rows = 1; rows <= ranks; ++rows) {
    if (ranks % rows != 0) continue;
    for (const int block : blocks) grids.emplace_back(rows, ranks / rows, block);
  }
  return grids;
}

std::string name_of(const std::string& routine, const CyclicGrid& grid) {
  return fmt::format("{} {}x{} nb {}", routine, grid.sizes[0], grid.sizes[1], grid.block);
}

/// Its memory is a kshard array's, so that it has the same huge pages.
template <class T>
struct CyclicMatrix {
  CyclicMatrix(const CyclicGrid& grid, const Shape<2>& shape)
      : rows(grid.indices(0, shape[0])),
        columns(grid.indices(1, shape[1])),
        descriptor{1,
                   grid.context,
                   static_cast<int>(shape[0]),
                   static_cast<int>(shape[1]),
                   grid.block,
                   grid.block,
                   0,
                   0,
                   std::max(static_cast<int>(rows.size()), 1)},
        values(zeros<T, 2>({static_cast<Index>(columns.size()), static_cast<Index>(rows.size())},
                           replicated(Mesh(MPI_COMM_SELF, {{"x", 1}})))
                   .local()) {}

  CyclicMatrix(const CyclicGrid& grid, const HostView<T, 2>& whole)
      : CyclicMatrix(grid, Shape<2>{static_cast<Index>(whole.extent(0)), static_cast<Index>(whole.extent(1))}) {
    for_each_element([&](Index i, Index j, T& value) { value = whole(i, j); });
  }

  template <class F>
  void for_each_element(const F& f) const {
    for (std::size_t j = 0; j < columns.size(); ++j) {
      for (std::size_t i = 0; i < rows.size(); ++i) f(rows[i], columns[j], values(j, i));
    }
  }

  template <class F>
  double sum_of(const F& f) const {
    long double mine = 0;  // in double, the rounding of 10^8 additions would outweigh that of the product
    for_each_element([&](Index i, Index j, T value) { mine += static_cast<long double>(f(i, j, value)); });
    auto total = static_cast<double>(mine);
    MPI_Allreduce(MPI_IN_PLACE, &total, 1, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
    return total;
  }

  std::vector<Index> rows;
  std::vector<Index> columns;
  Descriptor descriptor;
  View<T, 2> values;
};

template <class T>
Runner product_on(const CyclicGrid& grid, const HostView<T, 2>& left, const HostView<T, 2>& right, bool transposes) {
  const CyclicMatrix<T> a(grid, left);
  const CyclicMatrix<T> b(grid, right);
  const int m = a.descriptor[transposes ? 3 : 2];
  const int n = b.descriptor[3];
  const int k = b.descriptor[2];
  const CyclicMatrix<T> c(grid, Shape<2>{m, n});
  const auto multiply = [=] {
    const T one = 1;
    const T zero = 0;
    (std::is_same_v<T, float> ? psgemm_ : pdgemm_)(transposes ? "T" : "N", "N", &m, &n, &k, &one, a.values.data(),
                                                   &first_index, &first_index, a.descriptor.data(), b.values.data(),
                                                   &first_index, &first_index, b.descriptor.data(), &zero,
                                                   c.values.data(), &first_index, &first_index, c.descriptor.data());
  };
  return {[] {}, multiply, [c] { return c.sum_of([](Index, Index, T value) { return value; }); }};
}

template <class T>
std::vector<Setting> products(const Array<T, 2>& a, const Array<T, 2>& b, bool transposes) {
  std::vector<Setting> settings;
  const HostView<T, 2> left = all_gather(a);
  const HostView<T, 2> right = all_gather(b);
  // The block size matters little to a product, and a trial of a large one takes a minute.
  const bool is_large = b.shape()[1] > 8192;
  for (const CyclicGrid& grid : is_large ? all_grids({384}) : all_grids()) {
    settings.push_back({name_of(std::is_same_v<T, float> ? "psgemm" : "pdgemm", grid),
                        [=] { return product_on<T>(grid, left, right, transposes); }});
  }
  return settings;
}

/// No triangle stands for LU.
Runner factorization_on(const CyclicGrid& grid, const HostView<double, 2>& whole, const std::string& triangle) {
  const CyclicMatrix<double> original(grid, whole);
  const int n = original.descriptor[2];
  const CyclicMatrix<double> a(grid, Shape<2>{n, n});
  const auto factor = [=] {
    int info = 0;
    if (triangle.empty()) {
      std::vector<int> pivots(a.rows.size() + static_cast<std::size_t>(grid.block));
      pdgetrf_(&n, &n, a.values.data(), &first_index, &first_index, a.descriptor.data(), pivots.data(), &info);
    } else {
      pdpotrf_(triangle.c_str(), &n, a.values.data(), &first_index, &first_index, a.descriptor.data(), &info, 1);
    }
  };
  const auto log_determinant = [=] {
    return a.sum_of([](Index i, Index j, double x) { return i == j ? std::log(std::abs(x)) : 0; }) *
           (triangle.empty() ? 1 : 2);
  };
  return {[=] { Kokkos::deep_copy(a.values, original.values); }, factor, log_determinant};
}

}  // namespace

std::vector<Setting> scalapack_products(const Array<float, 2>& a, const Array<float, 2>& b, bool transposes_a) {
  return products(a, b, transposes_a);
}

std::vector<Setting> scalapack_products(const Array<double, 2>& a, const Array<double, 2>& b, bool transposes_a) {
  return products(a, b, transposes_a);
}

std::vector<Setting> scalapack_factorizations(const Array<double, 2>& a, bool is_lu) {
  std::vector<Setting> settings;
  const HostView<double, 2> whole = all_gather(a);
  for (const CyclicGrid& grid : all_grids()) {
    for (const std::string triangle : {"", "L", "U"}) {
      if (triangle.empty() != is_lu) continue;
      settings.push_back({name_of(is_lu ? "pdgetrf" : "pdpotrf " + triangle, grid),
                          [=] { return factorization_on(grid, whole, triangle); }});
    }
  }
  return settings;
}

}  // namespace kshard::bench
