#include "core/strided.hpp"
#include "linalg/dense.hpp"

#if KSHARD_TEST_SCALAPACK
// NOLINTBEGIN(readability-identifier-naming)
extern "C" {
int Csys2blacs_handle(MPI_Comm comm);
void Cfree_blacs_system_handle(int handle);
void Cblacs_gridinit(int* context, const char* order, int rows, int columns);
void Cblacs_gridexit(int context);
void pdgesv_(const int* n, const int* sides, double* a, const int* ia, const int* ja, const int* desca, int* pivots,
             double* b, const int* ib, const int* jb, const int* descb, int* info);
}
// NOLINTEND(readability-identifier-naming)
#endif

namespace kshard::test {
namespace {

template <class T>
auto copy_on_host(const BlockCyclic<T>& matrix) {
  const View<T, 2> local = matrix.local();
  HostView<T, 2> copy("copy", local.extent(0), local.extent(1));
  detail::copy(queue(),
               detail::dense(copy.data(), detail::Space::host, element_type<T>(), detail::strided(local).extents),
               detail::strided(local));
  return copy;
}

}  // namespace

TEST(BlockCyclic, DealsOutBlocksAndGivesThemBack) {
  Dice dice;
  for_trials(dice, 1, [&](auto zero, Trial& trial) {
    using T = decltype(zero);
    const Dense whole = trial.whole_numbers(dice.number(0, 20), dice.number(0, 20));
    const Array<T, 2> a(trial.spread(whole));
    const BlockCyclic matrix(a, any_layout(dice));
    const auto own = [&](Index extent, int ranks, int place) {
      std::vector<Index> indices;
      for (Index i = 0; i < extent; ++i) {
        if (i / matrix.block() % ranks == place) indices.push_back(i);
      }
      return indices;
    };
    const std::vector<Index> rows = own(whole.rows, matrix.grid_rows(), a.mesh().rank() / matrix.grid_columns());
    const std::vector<Index> columns =
        own(whole.columns, matrix.grid_columns(), a.mesh().rank() % matrix.grid_columns());
    std::vector<Complex> expected;
    for (const Index j : columns) {
      for (const Index i : rows) expected.push_back(whole(i, j));
    }
    const auto local = copy_on_host(matrix);
    std::vector<Complex> found(local.size());
    std::transform(local.data(), local.data() + local.size(), found.begin(), as_complex<T>);
    EXPECT_EQ(found, expected);
    EXPECT_EQ(matrix.descriptor(7)[8], std::max<int>(static_cast<int>(rows.size()), 1));
    EXPECT_TRUE(collect(matrix.to_array()) == whole && matrix.to_array().box() == a.box());

    matrix.assign(Array<T, 2>(trial.spread(2.0 * whole)));
    matrix.copy_into(a);
    EXPECT_TRUE(collect(a) == 2.0 * whole);
    EXPECT_ERROR(matrix.assign(identity<T>(21, replicated(a.mesh()))), "BlockCyclic: the matrix has shape");
  });
}

#if KSHARD_TEST_SCALAPACK
TEST(BlockCyclic, IsSolvedByScalapack) {
  Dice dice;
  const Reordered reversed(-world_rank());
  const Mesh mesh = Mesh::xy(reversed.comm());
  const auto a = random::normal<double, 2>(random::key(0), {23, 23}, partitioned(mesh));
  const auto b = random::normal<double, 2>(random::key(1), {23, 5}, a.sharding());
  const FactorOptions layout = any_layout(dice);
  const BlockCyclic<double> factors(a, layout);
  const BlockCyclic<double> x(b, layout);

  const int handle = Csys2blacs_handle(mesh.comm());
  int context = handle;
  Cblacs_gridinit(&context, "R", x.grid_rows(), x.grid_columns());
  const auto of_a = copy_on_host(factors);  // ScaLAPACK cannot reach a GPU's memory
  const auto of_x = copy_on_host(x);
  const int n = 23;
  const int sides = 5;
  const int first = 1;
  int info = -1;
  std::vector<int> pivots(40);
  pdgesv_(&n, &sides, of_a.data(), &first, &first, factors.descriptor(context).data(), pivots.data(), of_x.data(),
          &first, &first, x.descriptor(context).data(), &info);
  Cblacs_gridexit(context);
  Cfree_blacs_system_handle(handle);
  const detail::Strided target = detail::strided(x.local());
  detail::copy(queue(), target, detail::dense(of_x.data(), detail::Space::host, target.type, target.extents));
  EXPECT_EQ(info, 0);
  EXPECT_TRUE(allclose(x.to_array(), solve(a, b)));
}
#endif

}  // namespace kshard::test
