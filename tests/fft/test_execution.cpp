#include "core/late_work.hpp"
#include "fft/reference.hpp"
#include "support/probes.hpp"

namespace kshard::test {
namespace {

namespace fourier = detail::fourier;
using Texts = std::vector<std::string>;

/// A GPU's tuning, under which even a small shard is sent in several chunks.
void with_small_messages(detail::Tuning& tuning) { tuning.chunk_message_bytes = 1; }

fft::Options estimating(std::vector<Axis> axes) {
  fft::Options options{std::move(axes)};
  options.effort = fft::Effort::estimate;
  return options;
}

/// A plan of three axes and a batch, with its arrays.
struct RoundTrip {
  RoundTrip(const Mesh& mesh, const ElementType& type, const fft::Options& options)
      : field(detail::allocate("test", type, {12, 10, 14, 3}, partitioned(mesh), Ghosts(1, 1, 1, 0),
                               detail::Zeroed::everything)),
        plan("test", fourier::form_of(field), options),
        spectrum(plan.make_target("test", fourier::Direction::forward)) {}

  void operator()() {
    plan.run("test", fourier::Direction::forward, spectrum, {field, fourier::Input::writable});
    plan.run("test", fourier::Direction::inverse, field, {spectrum, fourier::Input::writable});
  }

  AnyArray field;
  fourier::Transform plan;
  AnyArray spectrum;
};

struct Unchanged {
  KOKKOS_FUNCTION Kokkos::complex<double> operator()(const fft::Mode<3>& /*mode*/, Kokkos::complex<double> z) const {
    return z;
  }
};

struct WhiteNoise {
  KOKKOS_FUNCTION double operator()(double /*k*/) const { return 1; }
};

/// The public calls, by the names of their regions.
std::vector<std::pair<std::string, std::function<void()>>> calls_on(const Array<double, 3>& u) {
  const auto plan = std::make_shared<fft::RealPlan<double, 3>>(u, estimating({}));
  const auto k = plan->make_spectrum();
  return {{"Plan", [=] { fft::RealPlan<double, 3>(u, estimating({})); }},
          {"forward_into", [=] { plan->forward_into(k, u); }},
          {"inverse_into", [=] { plan->inverse_into(u, k); }},
          {"rfftn", [=] { fft::rfftn(u); }},
          {"irfftn", [=] { fft::irfftn(k, u.shape(), u.sharding()); }},
          {"map_spectrum", [=] { fft::map_spectrum(plan->modes(), Unchanged(), k); }},
          {"solve_poisson", [=] { fft::solve_poisson(u); }},
          {"solve_poisson_into", [=] { fft::solve_poisson_into(u, u, *plan); }},
          {"gradient", [=] { fft::gradient(u); }},
          {"power_spectrum", [=] { fft::power_spectrum(u, *plan); }},
          {"gaussian_field_into", [=] { fft::gaussian_field_into(u, random::key(1), WhiteNoise(), *plan); }}};
}

/// What had happened when a kernel began to run.
struct Moment {
  std::string kernel;
  Index sends;
  Index tasks_queued;
  Index tasks_done;
};

std::vector<Moment> moments_of(const std::function<void()>& f) {
  namespace tools = Kokkos::Tools::Experimental;
  static std::vector<Moment> moments;
  static tools::EventSet previous;
  moments.clear();
  previous = tools::get_callbacks();
  tools::set_begin_parallel_for_callback([](const char* name, std::uint32_t device, std::uint64_t* id) {
    moments.push_back({name, mpi_counts().sends, queue().late_work()->added(), queue().late_work()->finished()});
    previous.begin_parallel_for(name, device, id);
  });
  f();
  detail::LateWork::run_all_queues();
  tools::set_callbacks(previous);
  return moments;
}

/// Checks an inverse transform whose halved axis is cut, so that it sends each chunk that it has transformed.
std::vector<Moment> moments_of_inverse(Transport transport, fft::Norm norm) {
  const Mesh mesh = Mesh::xy(MPI_COMM_WORLD, 1, automatic, {transport});
  const Whole bins = noise({2 * context().tuning().min_chunks * world_size(), 13}, true, 1);
  fft::Options options = estimating({1});
  options.norm = norm;
  const fft::RealPlan<double, 2> plan({bins.shape[0], 24}, {mesh, P(none, "y")}, {}, options);
  const auto spectrum = plan.make_spectrum();
  const auto field = plan.make_field();
  write(spectrum.erased(), bins);
  std::vector<Moment> moments = moments_of([&] { plan.inverse_into(field, spectrum); });
  const double factor = norm == fft::Norm::backward ? 1.0 / 24 : 1;
  EXPECT_TRUE(is_near(field.erased(), scaled(real_inverse_sum(bins, {1}, 24), factor), 40));
  return moments;
}

}  // namespace

TEST(FftPlan, NeitherFencesNorAllocatesAndWaitsOnlyForMessages) {
  const ScopedGpu gpu(with_small_messages);
  for (const Transport transport : transports()) {
    const Mesh mesh = Mesh::xy(MPI_COMM_WORLD, automatic, automatic, {transport});
    for (const ElementType& type : {element_type<double>(), element_type<Kokkos::complex<float>>()}) {
      SCOPED_TRACE(to_string(transport) + ", " + to_string(type));
      RoundTrip round_trip(mesh, type, estimating({0, 1, 2}));
      const KokkosEvents events = kokkos_events_of(std::ref(round_trip));
      EXPECT_EQ(events.allocations, Texts());
      EXPECT_EQ(events.fences, Texts());
      EXPECT_EQ(events.waits_for_counts + events.waits_for_results + events.other_waits, 0);
      if (world_size() == 1) {
        EXPECT_EQ(events.waits_for_messages, 0);
      }
      for (const std::string& label : events.kernels) EXPECT_EQ(label.rfind("kshard::", 0), 0) << label;
    }
  }
}

TEST(FftPlan, HoldsItsWorkspaceAndUsesNoHeapOnACpu) {
  // Kokkos allocates names for its fences, of which version 4 also has one before each callback of the protection.
  if (detail::on_gpu || (KSHARD_PROTECT_MEMORY != 0 && KOKKOS_VERSION >= 40000)) GTEST_SKIP();
  const ScopedTuning cpu(false);
  const ScopedVariable unchecked("KSHARD_CHECK", "0");
  fft::Options options = estimating({0, 1, 2});
  options.chunk_bytes = 4096;
  for (const Transport transport : transports()) {
    const Mesh mesh = Mesh::xy(MPI_COMM_WORLD, automatic, automatic, {transport});
    std::optional<RoundTrip> round_trip;
    const KokkosEvents making = kokkos_events_of([&] { round_trip.emplace(mesh, element_type<double>(), options); });
    const Index workspace = round_trip->plan.cost(fourier::Direction::forward).workspace_bytes;
    EXPECT_GT(workspace, 0);
    EXPECT_GE(making.allocated_bytes, workspace);
    const std::function<void()> run = std::ref(*round_trip);
    EXPECT_EQ(kokkos_events_of(run).allocations, Texts());
    EXPECT_EQ(heap_allocations_of(run), 0) << to_string(transport);
  }
}

// `make_hermitian` marks the start of a chunk's transform.
TEST(FftPlan, SendsOneChunkWhileTheNextIsWithTheDevice) {
  NEED_SEVERAL_RANKS();
  if (KSHARD_PROTECT_MEMORY == 0) GTEST_SKIP();
  const ScopedGpu gpu(with_small_messages);
  const Index chunks = context().tuning().min_chunks;
  for (const Transport transport : {Transport::staged, Transport::gpu_aware}) {
    SCOPED_TRACE(to_string(transport));
    const std::vector<Moment> moments = moments_of_inverse(transport, fft::Norm::none);
    Index transforms = 0;
    Index overlaps = 0;
    for (const Moment& start : moments) {
      if (start.kernel != "kshard::fft::make_hermitian") continue;
      const auto was_queued_before_a_send = [&](const Moment& earlier) {
        return earlier.tasks_queued > start.tasks_done && earlier.sends < start.sends;
      };
      ++transforms;
      overlaps += std::any_of(moments.begin(), moments.end(), was_queued_before_a_send) ? 1 : 0;
    }
    EXPECT_EQ(transforms, chunks);
    EXPECT_EQ(overlaps, chunks - 1);
  }
}

// The page-protected build runs a kernel that scales at once. So here the transforms run ahead of the packing.
TEST(FftPlan, KeepsAChunkUntilItIsPacked) {
  if (KSHARD_PROTECT_MEMORY == 0) GTEST_SKIP();
  const ScopedGpu gpu(with_small_messages);
  for (const Transport transport : transports()) {
    SCOPED_TRACE(to_string(transport));
    moments_of_inverse(transport, fft::Norm::backward);
  }
}

TEST(Fft, OpensARegionForEachCall) {
  for (const auto& [name, call] : calls_on(ones<double, 3>({4, 5, 6}, partitioned(plane())))) {
    const Texts regions = kokkos_events_of(call).regions;
    EXPECT_EQ(regions.empty() ? "none" : regions.front(), "kshard::fft::" + name);
  }
}

TEST(Fft, LeavesTheDefaultInstanceAloneOnAMeshThatHasAnother) {
  const ScopedGpu gpu;
  const auto activity = [] {
    Index count = queue().late_work() != nullptr ? queue().late_work()->added() : 0;
    for (const int reason : {0, 1, 2, 3}) count += context().waits(static_cast<detail::WaitFor>(reason));
    return count;
  };
  const auto u = ones<double, 3>({4, 5, 6}, partitioned(on_another_instance(plane())), Ghosts(1));
  EXPECT_NEAR(get_element(fft::rfftn(u), {0, 0, 0}).real(), 120, 1e-12);
  for (const auto& [name, call] : calls_on(u)) {
    const Index before = activity();
    call();
    EXPECT_EQ(activity(), before) << name;
  }
}

}  // namespace kshard::test
