// Checks the threads that kshard::run gives a rank, against the cores that the launcher gave it. It prints what is
// wrong. The tests start it under the settings that the manual and the batch script recommend.

#include <kshard/kshard.hpp>

#include <dlfcn.h>
#include <sched.h>

#include <algorithm>
#include <iostream>

extern "C" void dgemm_();  // NOLINT(readability-identifier-naming)

namespace {

namespace ks = kshard;

cpu_set_t cores_of_this_thread() {
  cpu_set_t cores;
  sched_getaffinity(0, sizeof cores, &cores);
  return cores;
}

/// It is read before any library starts, and so before OpenMP can bind the main thread.
cpu_set_t given_cores;
void read_given_cores() { given_cores = cores_of_this_thread(); }
[[gnu::used, gnu::section(".preinit_array")]] void (*const before_libraries)() = read_given_cores;

[[gnu::used]] void (*const keeps_the_blas_linked)() = dgemm_;

int fftw_threads = 0;

void expect(bool holds, const std::string& claim) {
  if (!holds) throw ks::Error("it is not so that " + claim);
}

bool overlap(cpu_set_t a, const cpu_set_t& b) {
  CPU_AND(&a, &a, &b);
  return CPU_COUNT(&a) > 0;
}

/// How many of all ranks' sets overlap `set`.
int count_overlaps(const cpu_set_t& set, const std::vector<cpu_set_t>& mine, int ranks) {
  const int bytes = static_cast<int>(mine.size() * sizeof set);
  std::vector<cpu_set_t> all(mine.size() * static_cast<std::size_t>(ranks));
  MPI_Allgather(mine.data(), bytes, MPI_BYTE, all.data(), bytes, MPI_BYTE, MPI_COMM_WORLD);
  return static_cast<int>(
      std::count_if(all.begin(), all.end(), [&](const auto& other) { return overlap(set, other); }));
}

/// Those of OpenBLAS must have cores beside the main thread's.
void expect_blas_threads_apart(int threads) {
  using Query = int(int, std::size_t, cpu_set_t*);
  auto* const query = reinterpret_cast<Query*>(dlsym(RTLD_DEFAULT, "openblas_getaffinity"));
  for (int thread = 0; query != nullptr && thread + 1 < threads; ++thread) {
    cpu_set_t cores;
    query(thread, sizeof cores, &cores);
    expect(CPU_COUNT(&cores) >= threads, "the threads of the BLAS have a core each");
  }
}

void check_threads() {
  const ks::Mesh mesh(MPI_COMM_WORLD, {{"x", ks::automatic}});
  const ks::Placement place = ks::placement(mesh.comm());
  const int cores = CPU_COUNT(&given_cores);
  const int rivals = count_overlaps(given_cores, {given_cores}, mesh.size());
  const char* const asked = std::getenv("OMP_NUM_THREADS");
  const int threads = asked != nullptr ? std::stoi(asked) : std::max(cores / rivals, 1);
  expect(static_cast<int>(place.cores.size()) == cores, "the rank knows all its cores");
  expect(place.threads == threads, "Kokkos has " + std::to_string(threads) + " threads");
  expect(place.blas_threads == threads || place.blas_threads == 0, "the BLAS has as many threads");
  expect_blas_threads_apart(place.blas_threads);

  ks::fft::rfftn(ks::ones<double, 2>({64, 64}, ks::partitioned(mesh)));
  expect(fftw_threads == threads, "FFTW has as many threads");

  std::vector<cpu_set_t> bound(static_cast<std::size_t>(threads));
#pragma omp parallel for schedule(static, 1)
  for (int thread = 0; thread < threads; ++thread) bound[static_cast<std::size_t>(thread)] = cores_of_this_thread();
  for (const cpu_set_t& mine : bound) {
    const int users = count_overlaps(mine, bound, mesh.size());
    expect(users <= CPU_COUNT(&mine) || rivals * threads > cores, "each thread has a core to itself");
  }
  if (mesh.rank() == 0) std::cout << "each rank has " << threads << " threads\n";
}

}  // namespace

extern "C" void fftw_plan_with_nthreads(int threads) {
  fftw_threads = std::max(fftw_threads, threads);
  reinterpret_cast<void (*)(int)>(dlsym(RTLD_NEXT, "fftw_plan_with_nthreads"))(threads);
}

int main(int argc, char** argv) { return ks::run(argc, argv, check_threads); }
