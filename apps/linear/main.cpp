// kshard-linear: makes a sharded Linear layer as Equinox would, applies it to ones, and prints and saves the result.

#include "common/program.hpp"

namespace kshard::linear {

using app::say;

struct Options {
  Index in = 24;
  Index out = 96;
  Index seed = 0;
  std::string shard_axis = "0";
  std::optional<Index> batch;
  bool no_bias = false;
  std::optional<std::string> output;
  bool overwrites = false;
};

/// Only what is printed is gathered.
void print_values(const Array<float, 1>& y, const std::string& title) {
  constexpr Index max = 1024;
  constexpr std::size_t per_line = 6;
  const HostView<float, 1> values = gather(slice(y, Range(0, max)));
  say("{}{}:\n", title, y.size() > max ? fmt::format(", the first {} of {} values", max, y.size()) : "");
  for (std::size_t i = 0; i < values.size(); ++i) {
    say("{:>16.9g}{}", values(i), (i + 1) % per_line == 0 || i + 1 == values.size() ? "\n" : "");
  }
}

void print_values(const Array<float, 2>& y, const std::string& title) {
  constexpr Index max = 4;
  const Index rows = y.shape()[0];
  for (Index row = 0; row < std::min(rows, max); ++row) print_values(slice(y, row), fmt::format("{}[{}]", title, row));
  if (rows > max) say("and {} more rows\n", rows - max);
}

template <int Rank>
void apply(const Options& options, const nn::Linear<float>& layer, const Array<float, Rank>& x) {
  const Array<float, Rank> y = layer(x);
  say("x: {}\ny: {}\n", visualize(x), visualize(y));
  print_values(y, "y");
  if (!options.output) return;
  app::save_result(*options.output, "y", y.erased(), options.overwrites);
  say("\nsaved dataset 'y' of {}\n", *options.output);
}

int run_layer(const Options& options) {
  const Mesh mesh(MPI_COMM_WORLD, {{"model", automatic}});
  const PartitionSpec spec = options.shard_axis == "0" ? P("model", none) : P(none, "model");
  const nn::Linear<float> layer(options.in, options.out, random::key(options.seed), {mesh, spec}, {!options.no_bias});
  say("y = W x{} on {} rank{}\n\n{}\nW: {}\n", options.no_bias ? "" : " + b", mesh.size(), mesh.size() > 1 ? "s" : "",
      to_string(layer.parameters()), visualize(layer.weight()));
  if (options.batch) {
    apply(options, layer, ones<float, 2>({*options.batch, options.in}, {mesh, P(none, spec[1])}));
  } else {
    apply(options, layer, ones<float, 1>({options.in}, {mesh, P(spec[1])}));
  }
  return 0;
}

}  // namespace kshard::linear

int main(int argc, char** argv) {
  kshard::linear::Options options;
  kshard::app::CommandLine line("kshard-linear", "Applies a sharded Linear layer, with Equinox's values, to ones.");
  line.add("--in", options.in, 0, "Features of the input");
  line.add("--out", options.out, 0, "Features of the result");
  line.add("--seed", options.seed, std::numeric_limits<kshard::Index>::min(), "JAX's seed for the parameters");
  line.add_choice("--shard-axis", options.shard_axis, {"0", "1"}, "Cut the weight by outputs (0) or by inputs (1)");
  line.add("--batch", options.batch, 0, "Apply it to so many rows, instead of a vector");
  line.add_switch("--no-bias", options.no_bias, "Leave out the bias");
  line.add("--output", options.output, "FILE", "An HDF5 file for the result, as dataset y");
  line.add_switch("--overwrite", options.overwrites, "Replace a dataset y that the file has already");
  return kshard::app::run_program(argc, argv, line, [&] { return kshard::linear::run_layer(options); });
}
