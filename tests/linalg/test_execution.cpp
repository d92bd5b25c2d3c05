#include "core/late_work.hpp"
#include "linalg/dense.hpp"
#include "linalg/distribution/look_ahead.hpp"
#include "support/probes.hpp"

#include <kshard/nn/linear.hpp>

namespace kshard::test {
namespace {

using Matrix = Array<double, 2>;
using Vector = Array<double, 1>;

Matrix positive_definite_on(const Mesh& mesh, Index n) {
  Matrix a = identity<double>(n, partitioned(mesh));
  const Matrix x = random::normal<double, 2>(random::key(0), {n, n}, a.sharding());
  matmul_into(a, x, x, {1, 1, Form::transposed});
  return a;
}

/// The calls of the layer, by the names of their regions.
std::vector<std::pair<std::string, std::function<void()>>> calls_on(const Mesh& mesh) {
  const Matrix a = positive_definite_on(mesh, 5);
  const Vector b = ones<double, 1>({5}, {mesh, P("x")});
  const Lu<double> factor = lu(a);
  const nn::Linear<double> layer(5, 5, random::key(0), a.sharding());
  return {{"dot", [=] { dot(b, b); }},
          {"axpy", [=] { axpy(1, b, b); }},
          {"scale", [=] { scale(2, b); }},
          {"trace", [=] { trace(a); }},
          {"identity", [=] { identity<double>(3, a.sharding()); }},
          {"norm", [=] { norm(a, Norm::one); }},
          {"norm", [=] { norm(a, Norm::two); }},
          {"matmul", [=] { matmul(a, a); }},
          {"matmul", [=] { matmul_into(b, a, b); }},
          {"outer", [=] { outer(b, b); }},
          {"cholesky", [=] { cholesky(a, {2}).solve(b); }},
          {"lu", [=] { lu(a, {2}); }},
          {"solve", [=] { solve(a, b); }},
          {"solve", [=] { factor.solve_into(b, b); }},
          {"inverse", [=] { factor.inverse(); }},
          {"upper", [=] { factor.upper(); }},
          {"solve_triangular", [=] { solve_triangular(a, b, Triangle::lower); }},
          {"qr", [=] { qr(a); }},
          {"lstsq", [=] { lstsq(a, b); }},
          {"cg", [=, x = b.clone()] { cg(a, b, x); }},
          {"gmres", [=, x = b.clone()] { gmres(a, b, x); }},
          {"minres", [=, x = b.clone()] { minres(a, b, x); }},
          {"eigh", [whole = reshard(a, replicated(mesh))] { eigh(whole); }},
          {"eigsh", [=, x = a.clone()] { eigsh(a, x); }},
          {"svd", [=] { svd(a); }},
          {"polar", [=] { polar(a); }},
          {"randomized_svd", [=] { randomized_svd(a, 2, random::key(0)); }},
          {"tensordot", [=] { tensordot<2>(a, a, 1); }},
          {"BlockCyclic", [=] { BlockCyclic<double>(a).to_array(); }},
          {"Linear", [=] { layer(b); }}};
}

Mesh mesh_by(Transport transport) { return Mesh::xy(MPI_COMM_WORLD, automatic, automatic, {transport}); }

Index sum_over_ranks(Index value) {
  MPI_Allreduce(MPI_IN_PLACE, &value, 1, MPI_INT64_T, MPI_SUM, MPI_COMM_WORLD);
  return value;
}

/// Runs `f`, and tells `watch` of each region when it begins. That of a vendor's call begins when the call runs.
void watching_regions(const std::function<void(const std::string&)>& watch, const std::function<void()>& f) {
  namespace tools = Kokkos::Tools::Experimental;
  static const std::function<void(const std::string&)>* watcher = nullptr;
  static tools::EventSet previous;
  kokkos_events_of([&] {
    watcher = &watch;
    previous = tools::get_callbacks();
    tools::set_push_region_callback([](const char* name) {
      (*watcher)(name);
      previous.push_region(name);
    });
    f();
  });
}

bool is_gemm(const std::string& region) { return region.rfind("kshard::gemm", 0) == 0; }

/// How many products were in the main queue while a panel was factored, and ran only later.
Index updates_overtaken_by(const std::string& panel_routine, const std::function<void()>& f) {
  const detail::LateWork& work = *queue().late_work();
  Index queued_at_panel = 0;
  Index count = 0;
  const auto watch = [&](const std::string& region) {
    if (region == "kshard::" + panel_routine) queued_at_panel = work.added();
    if (is_gemm(region) && work.finished() < queued_at_panel) ++count;
  };
  watching_regions(watch, f);
  return sum_over_ranks(count);
}

}  // namespace

TEST(LinalgCalls, OpenARegionOfTheirName) {
  for (const auto& [name, call] : calls_on(plane())) {
    const std::vector<std::string> regions = kokkos_events_of(call).regions;
    EXPECT_EQ(regions.empty() ? "none" : regions.front(), "kshard::" + name);
  }
}

TEST(LinalgCalls, LeaveTheDefaultInstanceAloneOnAMeshThatHasAnother) {
  const ScopedGpu gpu;
  const auto activity = [] {
    Index count = queue().late_work() != nullptr ? queue().late_work()->added() : 0;
    for (const int reason : {0, 1, 2, 3}) count += context().waits(static_cast<detail::WaitFor>(reason));
    return count;
  };
  for (const auto& [name, call] : calls_on(on_another_instance(plane()))) {
    const Index before = activity();
    call();
    EXPECT_EQ(activity(), before) << name;
  }
}

TEST(LinalgCalls, RefuseArraysOfTwoInstances) {
  const Matrix a = identity<double>(5, partitioned(plane()));
  const Vector b = ones<double, 1>({5}, partitioned(on_another_instance(line())));
  EXPECT_ERROR(matmul(a, b), "matmul: ", "execution instances");
  EXPECT_ERROR(matmul(a, a, b.sharding()), "matmul: ", "execution instances");
  EXPECT_ERROR(lu(a).solve(b), "solve: ", "execution instances");
}

TEST(MatVec, WaitsOnlyForMessagesOnceWarm) {
  const ScopedGpu gpu;
  for (const Transport transport : {Transport::staged, transports().back()}) {
    const Mesh mesh = mesh_by(transport);
    const Matrix a = ones<double, 2>({30, 30}, partitioned(mesh));
    const Vector x = ones<double, 1>({30}, {mesh, P("x")});
    for (const Sharding& sharding : {x.sharding(), Sharding(mesh, P(axes("x", "y"))), replicated(mesh)}) {
      const Vector y = zeros<double, 1>({30}, sharding);
      const auto call = [&] {
        matmul_into(y, a, x);
        matmul_into(y, x, a, {2, 1});
      };
      call();
      const KokkosEvents events = kokkos_events_of(call);
      EXPECT_EQ(events.allocations, std::vector<std::string>());
      EXPECT_EQ(events.fences, std::vector<std::string>());
      EXPECT_EQ(events.waits_for_results + events.waits_for_counts + events.other_waits, 0);
      EXPECT_TRUE(world_size() > 1 || events.waits_for_messages == 0);
      EXPECT_EQ(values_of(y), std::vector<double>(30, 90));
    }
  }
}

TEST(Cg, WaitsForTwoScalarsInEachIteration) {
  const ScopedGpu gpu;
  const Matrix a = positive_definite_on(mesh_by(Transport::staged), 30);
  const Vector b = ones<double, 1>({30}, {a.mesh(), P("x")});
  const auto events_of = [&](Index iterations) {
    const Vector x = zeros_like(b);
    return kokkos_events_of([&] { cg(a, b, x, {1e-12, 0, iterations, false}); });
  };
  events_of(2);
  const KokkosEvents two = events_of(2);
  const KokkosEvents seven = events_of(7);
  EXPECT_LE(seven.waits_for_results - two.waits_for_results, 2 * 5);
  EXPECT_EQ(seven.waits_for_counts + seven.other_waits, 0);
  EXPECT_EQ(seven.fences, std::vector<std::string>());
  EXPECT_EQ(seven.allocations, two.allocations);
}

// Only the page-protected build shows in which order a GPU might run its queues.
class Overlap : public testing::Test {
 protected:
  void SetUp() override {
    if (queue().late_work() == nullptr) GTEST_SKIP();
  }

  const ScopedGpu gpu;
};

TEST_F(Overlap, APanelIsSentBeforeTheProductOfTheOneBeforeHasRun) {
  NEED_SEVERAL_RANKS();
  const Mesh mesh = mesh_by(Transport::staged);
  const Index n = Index{12} * world_size();
  const Matrix a = arange<double, 2>({n, n}, partitioned(mesh));
  const Matrix b = identity<double>(n, a.sharding());
  const Matrix c = zeros_like(a);
  const MatmulOptions options{1, 0, Form::plain, Form::plain, Schedule::summa, n / 4};
  const Index step_bytes = sum_over_ranks(matmul_cost(c, a, b, options).bytes_out) / 4;
  matmul_into(c, b, a, options);  // freeing workspace would wait for all queues; this also leaves wrong panels in it

  const Index before = mpi_counts().bytes_sent;
  std::vector<Index> sent;  // by the time of each product
  const auto watch = [&](const std::string& region) {
    if (is_gemm(region)) sent.push_back(mpi_counts().bytes_sent - before);
  };
  watching_regions(watch, [&] {
    matmul_into(c, a, b, options);
    EXPECT_LT(sent.size(), 4U) << "the host has waited for the last product";
    EXPECT_TRUE(is_arange(c));
  });
  sent.resize(4);
  for (std::size_t step = 0; step < 3; ++step) {
    EXPECT_GE(sum_over_ranks(sent[step]), static_cast<Index>(step + 2) * step_bytes) << "step " << step;
  }
}

TEST_F(Overlap, TheNextPanelIsFactoredWhileTheUpdateIsQueued) {
  const Matrix a = positive_definite_on(mesh_by(Transport::staged), 40);
  const Vector x = arange<double, 1>({40}, replicated(a.mesh()));
  const Vector b = matmul(a, x, x.sharding());
  for (const bool is_beside : {true, false}) {
    const ScopedGpu tuned([&](detail::Tuning& tuning) {
      tuning.factors_beside_update = is_beside;
      tuning.max_gathered_rows = 40;
    });
    const auto overtaken = [&](const std::string& routine, const auto& factor) {
      factor();  // since freeing workspace waits for all queues
      const Index count = updates_overtaken_by(routine, factor);
      EXPECT_TRUE(allclose(factor().solve(b), x));
      return count;
    };
    EXPECT_EQ(overtaken("getrf", [&] { return lu(a, {4}); }) > 0, is_beside);
    // On one rank nothing makes the host wait for a panel of Cholesky's.
    const Index of_cholesky = overtaken("potrf", [&] { return cholesky(a, {4, world_size()}); });
    EXPECT_TRUE(world_size() == 1 || (of_cholesky > 0) == is_beside) << of_cholesky;
  }
}

TEST_F(Overlap, ForkAndJoinOrderAllButThePanelAndTheUpdate) {
  detail::LookAheadQueue look_ahead = detail::LookAheadQueue::for_factoring(plane());
  detail::Queue& second = look_ahead.queue();
  for (detail::Queue* const first_awaited : {&queue(), &second}) {
    std::string order;
    const auto task = [&](detail::Queue& on, char letter) {
      detail::submit(on, [&order, letter] { order += letter; });
      return letter;
    };
    task(queue(), 'a');
    look_ahead.fork([&] { return task(second, 'p'); }, [&] { task(queue(), 'u'); });
    look_ahead.join();
    task(*first_awaited, 'z');
    first_awaited->synchronize(detail::WaitFor::other);
    EXPECT_EQ(order, first_awaited == &second ? "apuz" : "aupz");
    detail::LateWork::run_all_queues();
  }
}

}  // namespace kshard::test
