// It is run by itself, since a process has only one peak of memory.

#include "support/ranks.hpp"

#include <sys/resource.h>

namespace kshard::test {

TEST(TreeMemory, EachRankHoldsLittleMoreThanItsShareOfFourGibibytes) {
  ParameterTree parameters;
  for (const std::string layer : {"0", "1", "2", "3"}) {
    parameters.set(layer + "/up", parameter<float>({16384, 8192}, {"x", "in"}, init::fan_in({"in"})));
    parameters.set(layer + "/down", parameter<double>({8192, 8192}, {"out", "x"}, init::uniform()));
  }
  const Tree tree = initialize(parameters, random::key(0), line());
  const Index share = (Index{4} << 30) / world_size();
  EXPECT_EQ(bytes_per_rank(tree), share);
  EXPECT_NEAR(mean(tree.get<double, 2>("3/down")), 0.5, 1e-3);

  rusage usage{};
  getrusage(RUSAGE_SELF, &usage);
  std::cout << "rank " << world_rank() << " peaks at " << usage.ru_maxrss / 1024 << " MiB on the host\n";
  EXPECT_LE(usage.ru_maxrss * 1024, share + share / 10);
}

}  // namespace kshard::test
