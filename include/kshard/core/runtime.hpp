#pragma once

#include <functional>
#include <memory>
#include <string>
#include <type_traits>

namespace kshard {

/// Starts MPI and Kokkos, and stops them when it dies. Whichever the caller has started is left alone. Collective over
/// `MPI_COMM_WORLD`.
///
/// Each rank takes a GPU and a share of the cores by its place on the node, unless Kokkos's own flags or variables say
/// otherwise. Arguments that begin with "--kokkos-" go to Kokkos, and are taken out of `argv`.
///
/// Throws if the launcher has started several processes that MPI does not join, and warns of crowded cores and GPUs.
class Runtime {
 public:
  /// Without a command line, so that only its environment variables steer Kokkos.
  Runtime();

  /// With the program's command line.
  /// @param argc As `main` got it. It is lowered by the number of arguments that Kokkos takes.
  /// @param argv As `main` got it. Those arguments are taken out.
  Runtime(int& argc, char** argv);
  Runtime(const Runtime&) = delete;
  Runtime& operator=(const Runtime&) = delete;

  /// Aborts the job if an exception is passing through on some ranks only, since the others would wait for ever.
  ~Runtime();

 private:
  struct State;
  std::unique_ptr<State> state_;
};

/// "Runtime".
inline std::string to_string(const Runtime& /*runtime*/) { return "Runtime"; }

/// Whether this process runs in a job of Slurm, PBS, LSF or Flux.
bool on_cluster();

/// The releases of the GPU's runtime and driver, as in "CUDA 13.0 on a driver for 13.0". It is "" in a build for CPUs.
std::string gpu_runtime_version();

/// Frees the memory that kshard keeps for reuse: idle workspace, and on a GPU that of arrays that have died. kshard
/// does so itself before an allocation of its own fails. Not collective.
void release_unused_memory();

namespace detail {

int run(int argc, char** argv, const std::function<int(int, char**)>& body);

template <class F, class... Args>
int exit_code_of(F& f, Args... args) {
  if constexpr (std::is_void_v<std::invoke_result_t<F&, Args...>>) {
    f(args...);
    return 0;
  } else {
    return f(args...);
  }
}

}  // namespace detail

/// Calls `f()` or `f(argc, argv)` inside a `Runtime`, and returns an exit code: what `f` returns, or else 0.
///
/// An exception that escapes on every rank is printed once, and gives 1. One that escapes on some ranks is printed with
/// the rank, and aborts the job. Collective over `MPI_COMM_WORLD`.
/// @param argc,argv As `main` got them. `f` gets them without Kokkos's flags.
/// @param f The program. It returns an `int` or nothing.
template <class F>
int run(int argc, char** argv, F&& f) {
  return detail::run(argc, argv, [&]([[maybe_unused]] int count, [[maybe_unused]] char** arguments) {
    if constexpr (std::is_invocable_v<F&>) {
      return detail::exit_code_of(f);
    } else {
      return detail::exit_code_of(f, count, arguments);
    }
  });
}

}  // namespace kshard
