#include "core/fail.hpp"
#include "support/ranks.hpp"

#include <thread>

namespace kshard::test {

TEST(Stopwatch, AddsUpTheStretchesThatWereStopped) {
  Stopwatch watch;
  EXPECT_EQ(watch.seconds(), 0);
  EXPECT_ERROR(watch.stop(), "must follow start");
  EXPECT_EQ(detail::failure_of([&] { watch.stop(); }).value_or(Error("")).code(), ErrorCode::invalid_state);
  for (int stretch = 0; stretch < 3; ++stretch) {
    watch.start();
    Kokkos::fence();
    std::this_thread::sleep_for(std::chrono::milliseconds(2));
    watch.stop();
  }
  const double seconds = watch.seconds();
  EXPECT_GE(seconds, 0.005);
  watch.start();
  EXPECT_EQ(watch.seconds(), seconds);
}

}  // namespace kshard::test
