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
  const Sharding cut = u.sharding();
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

TEST(ReduceInto, WaitsOnlyForMessages) {
  const ScopedGpu gpu;
  const auto u = arange<double, 2>({20, 7}, partitioned(Mesh::xy(MPI_COMM_WORLD)));
  const auto out = empty<double, 1>({2}, replicated(u.mesh()));
  const auto call = [&] { reduce_into(out, Sum(), CountAndValue(), u); };
  call();
  const KokkosEvents events = kokkos_events_of(call);
  EXPECT_EQ(events.allocations, std::vector<std::string>());
  EXPECT_EQ(events.fences, std::vector<std::string>());
  EXPECT_EQ(events.waits_for_results + events.waits_for_counts + events.other_waits, 0);
}

}  // namespace kshard::test
