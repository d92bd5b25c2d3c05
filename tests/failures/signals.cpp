#include "failures/programs.hpp"

#include <csignal>
#include <fstream>
#include <iostream>
#include <thread>

namespace {

/// Makes the file "ready", and steps until it is asked to stop.
void wait_for_a_signal() {
  const auto a = matrix(line());
  ks::StopRequest stop(a.mesh());
  ks::sum(a);
  if (a.mesh().rank() == 0) std::ofstream("ready").put('\n');
  while (!stop.poll()) std::this_thread::sleep_for(std::chrono::milliseconds(10));
  const double total = ks::sum(a);
  if (a.mesh().rank() == 0) std::cout << "stopped with " << total << '\n' << std::flush;
}

/// Polls once, after a signal, or for 0 after `make`.
void stop_by(int signal) {
  ks::StopRequest stop(line());
  if (signal == 0) stop.make();
  if (signal != 0 && line().rank() == 0) std::raise(signal);
  if (!stop.poll()) throw ks::Error("the request is lost");
}

void expect_the_end(int seconds) {
  std::this_thread::sleep_for(std::chrono::seconds(seconds));
  std::cout << "it went on\n" << std::flush;
}

template <int First>
void terminate_after() {
  stop_by(First);
  std::cout << "waiting for the end\n" << std::flush;
  std::raise(SIGTERM);
  expect_the_end(First == SIGTERM ? 60 : 0);
}

void terminate_unheard() {
  std::cout << "waiting for the end\n" << std::flush;
  {
    const ks::StopRequest stop(line());
    std::raise(SIGTERM);
  }
  expect_the_end(60);
}

/// Rank 0 gets its second signal, and the others their first, after the request has died.
void repeat_a_signal_and_end() {
  stop_by(SIGTERM);
  std::raise(SIGTERM);
  if (line().rank() == 0) std::cout << "ended by itself\n" << std::flush;
}

}  // namespace

Programs signals() {
  return {{"wait_for_a_signal", wait_for_a_signal},
          {"terminate_after_a_request", terminate_after<0>},
          {"terminate_after_another_signal", terminate_after<SIGUSR1>},
          {"terminate_twice", terminate_after<SIGTERM>},
          {"terminate_unheard", terminate_unheard},
          {"repeat_a_signal_and_end", repeat_a_signal_and_end}};
}
