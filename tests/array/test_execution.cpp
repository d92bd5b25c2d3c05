#include "core/fail.hpp"
#include "core/late_work.hpp"
#include "support/probes.hpp"
#include "support/ranks.hpp"

namespace kshard::test {
namespace {

struct CountAndValue {
  KOKKOS_FUNCTION Values<double, 2> operator()(double value) const { return {1, value}; }
};

struct RowOf {
  KOKKOS_FUNCTION double operator()(Index i, Index /*j*/) const { return static_cast<double>(i); }
};

struct Below {
  KOKKOS_FUNCTION double operator()(const Neighborhood<double, 2>& u) const { return u(1, 0); }
};

/// The calls of the array layer, by the names of their regions.
std::vector<std::pair<std::string, std::function<void()>>> calls_on(const Array<double, 2>& u) {
  const Sharding& cut = u.sharding();
  return {{"zeros",
           [=] {
             zeros<double, 2>({5, 4}, cut);
           }},
          {"full",
           [=] {
             full<double, 2>({5, 4}, cut, 2);
           }},
          {"from_function",
           [=] {
             from_function<double, 2>({5, 4}, cut, RowOf());
           }},
          {"clone", [=] { u.clone(); }},
          {"map", [=] { astype<double>(u); }},
          {"reduce", [=] { reduce(Sum(), CountAndValue(), u); }},
          {"sum", [=] { sum(u); }},
          {"exact_sum", [=] { exact_sum(u); }},
          {"variance", [=] { variance(u, 0); }},
          {"argmax", [=] { argmax(u); }},
          {"histogram", [=] { histogram(u, Bins(2, 0, 20)); }},
          {"fill_halo", [=] { fill_halo(u); }},
          {"stencil", [=] { stencil(Below(), u); }},
          {"reshard", [=] { reshard(u, replicated(u.mesh())); }},
          {"get_element",
           [=] {
             get_element(u, {1, 1});
           }},
          {"expand_dims", [=] { expand_dims(u, 0); }},
          {"stack",
           [=] {
             stack({u, u});
           }},
          {"allclose", [=] { allclose(u, u); }},
          {"to_host", [=] { to_host(u); }},
          {"random::normal", [=] { random::normal_into(u, random::key(1)); }}};
}

}  // namespace

TEST(PublicCalls, OpenARegionOfTheirName) {
  for (const auto& [name, call] : calls_on(arange<double, 2>({5, 4}, partitioned(plane()), Ghosts(1)))) {
    const std::vector<std::string> regions = kokkos_events_of(call).regions;
    EXPECT_EQ(regions.empty() ? "none" : regions.front(), "kshard::" + name);
  }
}

TEST(PublicCalls, LeaveTheDefaultInstanceAloneOnAMeshThatHasAnother) {
  const ScopedGpu gpu;
  const auto activity = [] {
    Index count = queue().late_work() != nullptr ? queue().late_work()->added() : 0;
    for (const int reason : {0, 1, 2, 3}) count += context().waits(static_cast<detail::WaitFor>(reason));
    return count;
  };
  const auto u = arange<double, 2>({5, 4}, partitioned(on_another_instance(plane())), Ghosts(1));
  EXPECT_EQ(sum(u), 190);
  for (const auto& [name, call] : calls_on(u)) {
    const Index before = activity();
    call();
    EXPECT_EQ(activity(), before) << name;
  }
}

TEST(PublicCalls, RefuseToComputeWithArraysOfTwoInstances) {
  const auto u = arange<double, 2>({5, 4}, partitioned(plane()), Ghosts(1));
  const auto v = arange<double, 2>({5, 4}, partitioned(on_another_instance(plane())), Ghosts(1));
  const char* const two = "on two execution instances; reshard";
  EXPECT_ERROR(astype_into(u, v), "map: ", two);
  EXPECT_ERROR(allclose(u, v), "allclose: ", two);
  EXPECT_ERROR(histogram(u, Bins(2, 0, 20), v), "histogram: ", two);
  EXPECT_ERROR(stencil_into(u, Below(), v), "stencil: ", two);
  EXPECT_ERROR(reduce_into(empty<double, 1>({2}, replicated(u.mesh())), Sum(), CountAndValue(), v), two);
  EXPECT_FALSE(equivalent(u.sharding(), v.sharding(), u.shape()));
}

TEST(PublicCalls, SayWhatKindOfErrorTheyThrow) {
  const Sharding cut = partitioned(line());
  const auto u = zeros<double, 1>({6}, cut);
  EXPECT_EQ(code_of([&] { sum(u, 1, keepdims); }), ErrorCode::invalid_argument);
  EXPECT_EQ(code_of([] { sum(Array<double, 1>()); }), ErrorCode::invalid_state);
  EXPECT_EQ(code_of([&] { empty<double, 1>({Index{1} << 55}, cut); }), ErrorCode::out_of_memory);
  NEED_SEVERAL_RANKS();
  EXPECT_EQ(code_of([&] { from_local(u.local(), {6 + world_rank()}, cut); }), ErrorCode::mismatched_calls);
}

TEST(ReduceInto, CountsEachElementOnce) {
  in_both_styles([] {
    for (const Sharding& sharding : {partitioned(plane()), partitioned(line()), replicated(plane())}) {
      const auto u = arange<double, 2>({2, 7}, sharding, Ghosts(1));
      const auto two = full<double, 1>({2}, replicated(u.mesh()), -1);
      reduce_into(two, Sum(), CountAndValue(), u);
      EXPECT_EQ(values_of(two), (std::vector<double>{14, 91}));
      const auto one = full<double, 1>({1}, replicated(u.mesh()), -1);
      reduce_indices_into(one, Sum(), RowOf(), u);
      EXPECT_EQ(values_of(one), std::vector<double>{7});
      EXPECT_ERROR(reduce_into(one, Sum(), CountAndValue(), u), "must be a replicated array of 2");
    }
  });
}

TEST(SumsOnTheDevice, WaitOnlyForMessagesOnEveryTransport) {
  const ScopedGpu gpu;
  for (const Transport transport : transports()) {
    SCOPED_TRACE(to_string(transport));
    const auto u = arange<double, 2>({20, 7}, partitioned(Mesh::xy(MPI_COMM_WORLD, automatic, automatic, {transport})));
    const auto out = empty<double, 1>({2}, replicated(u.mesh()));
    Array<double, 2> total;
    Array<double, 1> means;
    const auto call = [&] {
      total = {};
      means = {};
      reduce_into(out, Sum(), CountAndValue(), u);
      total = sum(u, keepdims);
      means = mean(u, 0);
    };
    call();
    const KokkosEvents events = kokkos_events_of(call);
    EXPECT_EQ(events.allocations, std::vector<std::string>());
    EXPECT_EQ(events.fences, std::vector<std::string>());
    EXPECT_EQ(events.waits_for_results + events.waits_for_counts + events.other_waits, 0);
    EXPECT_EQ(values_of(out), (std::vector<double>{140, 9730}));
    EXPECT_EQ(values_of(total), std::vector<double>{9730});
    EXPECT_EQ(values_of(means).back(), 72.5);
  }
}

}  // namespace kshard::test
