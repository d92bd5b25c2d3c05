// kshard-matvec: makes a sharded random matrix and vector, multiplies them, checks the result and saves it.

#include "common/program.hpp"

#include <sys/resource.h>

#include <limits>

namespace kshard::matvec {

using app::say;

struct Options {
  Index rows = 8192;
  Index cols = 16384;
  std::optional<Index> local_size;
  Index seed = 0;
  Index repeats = 10;
  std::string dtype = "f32";
  std::optional<std::string> mesh;
  std::optional<std::string> spec;
  std::optional<std::string> output;
  bool overwrites = false;
};

/// The mesh has by default the axes that the spec names, and the spec by default cuts the columns over all of the mesh.
Sharding matrix_sharding(const Options& options) {
  const PartitionSpec spec = parse_spec(options.spec.value_or(""));
  std::vector<MeshAxis> mesh_axes;
  for (const SpecEntry& entry : spec.entries()) {
    for (const std::string& name : entry.names) {
      const auto has_name = [&](const MeshAxis& axis) { return axis.name == name; };
      if (std::none_of(mesh_axes.begin(), mesh_axes.end(), has_name)) mesh_axes.push_back({name});
    }
  }
  if (options.mesh || mesh_axes.empty()) mesh_axes = parse_mesh_axes(options.mesh.value_or("x"));
  SpecEntry every_axis;
  for (const MeshAxis& axis : mesh_axes) every_axis.names.push_back(axis.name);
  return {Mesh(MPI_COMM_WORLD, mesh_axes), options.spec ? spec : P(none, every_axis)};
}

Index block_count(const Sharding& sharding, int dim) {
  return sharding.mesh().grid().block_count(sharding.partition().axes(dim));
}

Shape<2> matrix_shape(const Options& options, const Sharding& sharding) {
  if (!options.local_size) return {options.rows, options.cols};
  if (*options.local_size > std::numeric_limits<Index>::max() / sharding.mesh().size()) {
    throw Error(fmt::format("--local-size {} overflows", *options.local_size));
  }
  return {*options.local_size * block_count(sharding, 0), *options.local_size * block_count(sharding, 1)};
}

/// The largest error of any row, in units of the rounding of its terms. Each row is summed again in double, without
/// BLAS.
template <class T>
double largest_error(const Array<T, 2>& a, const Array<T, 1>& v, const Array<T, 1>& y) {
  const Mesh& mesh = a.mesh();
  const auto sums = empty<double, 3>({a.shape()[0], block_count(a.sharding(), 1), 2}, a.sharding());
  const auto matrix = a.global();
  const auto vector = reshard(v, {mesh, P(a.sharding().spec()[1])}).global();
  const auto out = sums.global();
  const Box<2> mine = a.box();
  const Index block = sums.box().lo[1];
  for_each(
      "check", mesh.execution_space(), Box<1>{{mine.lo[0]}, {mine.hi[0]}}, KOKKOS_LAMBDA(Index i) {
        double total = 0;
        double magnitude = 0;
        for (Index j = mine.lo[1]; j < mine.hi[1]; ++j) {
          const double term = static_cast<double>(matrix(i, j)) * vector(j);
          total += term;
          magnitude += std::fabs(term);
        }
        out(i, block, 0) = total;
        out(i, block, 1) = magnitude;
      });
  const Array<double, 2> rows = sum(sums, 1);
  const double epsilon = std::numeric_limits<T>::epsilon();
  const auto error = KOKKOS_LAMBDA(T value, double total, double magnitude) {
    return value == total ? 0 : std::fabs(value - total) / (epsilon * magnitude);
  };
  return y.size() == 0 ? 0 : reduce(Max(), error, y, slice(rows, whole, 0), slice(rows, whole, 1));
}

double peak_host_bytes() {
  rusage usage{};
  getrusage(RUSAGE_SELF, &usage);
  return 1024.0 * static_cast<double>(usage.ru_maxrss);
}

template <class T>
int multiply(const Options& options) {
  const Sharding sharding = matrix_sharding(options);
  const Mesh& mesh = sharding.mesh();
  const Shape<2> shape = matrix_shape(options, sharding);
  const std::vector<random::Key> keys = random::split(random::key(options.seed), 2);

  Array<T, 2> a;
  const double creation = app::seconds_of([&] { a = random::normal<T, 2>(keys[0], shape, sharding); });
  const auto v = random::normal<T, 1>(keys[1], {shape[1]}, {mesh, P(sharding.spec()[1])});
  const double bytes = static_cast<double>(a.size()) * sizeof(T);
  const double shard_bytes = app::largest_of_ranks(static_cast<double>(a.box().size()) * sizeof(T));
  say("y = A v in {} on {} rank{} ({}, {})\n\nA: {}\n", to_string(element_type<T>()), mesh.size(),
      mesh.size() > 1 ? "s" : "", ExecutionSpace::name(), to_string(mesh.transport()), visualize(a));
  say("create    {:.3f} s for {}\n", creation, bytes_text(bytes));

  const Array<T, 1> y = matmul(a, v);
  std::vector<double> times(static_cast<std::size_t>(options.repeats));
  for (double& time : times) time = app::seconds_of([&] { matmul_into(y, a, v); });
  const double seconds = app::median(times);
  say("multiply  {:.3f} ms, {:.1f} GB/s (median of {})\n", 1e3 * seconds, bytes / seconds / 1e9, times.size());

  constexpr double limit = 8;
  const double error = largest_error(a, v, y);
  const bool is_right = error <= limit;
  say("check     {}: against sums in double, the worst row is off by {:.2g} machine epsilons (limit {})\n",
      is_right ? "passed" : "FAILED", error, limit);
  if (is_right && options.output) {
    app::save_result(*options.output, "y", y.erased(), options.overwrites);
    say("saved     dataset 'y' of {}\n", *options.output);
  }
  say("memory    largest shard {}, largest peak on the host {}\n", bytes_text(shard_bytes),
      bytes_text(app::largest_of_ranks(peak_host_bytes())));
  return is_right ? 0 : 1;
}

}  // namespace kshard::matvec

int main(int argc, char** argv) {
  kshard::matvec::Options options;
  kshard::app::CommandLine line("kshard-matvec",
                                "Multiplies a sharded random matrix by a vector, and checks the result.");
  line.add("--rows", options.rows, 0, "Rows of the matrix");
  line.add("--cols", options.cols, 0, "Columns of the matrix");
  line.add("--local-size", options.local_size, 0, "Instead, give each rank an N x N block");
  line.exclude("--local-size", "--rows");
  line.exclude("--local-size", "--cols");
  line.add("--seed", options.seed, std::numeric_limits<kshard::Index>::min(),
           "JAX's seed for the matrix and the vector");
  line.add_choice("--dtype", options.dtype, {"f32", "f64"}, "The element type");
  line.add("--mesh", options.mesh, "MESH", "As in x=2,y=2. By default the axes of --spec, or x");
  line.add("--spec", options.spec, "SPEC", "As in x,y. By default the columns are cut over all ranks");
  line.add("--repeats", options.repeats, 1, "How many products to time");
  line.add("--output", options.output, "FILE", "An HDF5 file for the result, as dataset y");
  line.add_switch("--overwrite", options.overwrites, "Replace a dataset y that the file has already");
  return kshard::app::run_program(argc, argv, line, [&] {
    return options.dtype == "f32" ? kshard::matvec::multiply<float>(options)
                                  : kshard::matvec::multiply<double>(options);
  });
}
