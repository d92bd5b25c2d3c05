// kshard-layout: shows how an array would lie on a job of any size. It is one process, without MPI or Kokkos.

#include "common/command_line.hpp"

#include <kshard/core/error.hpp>
#include <kshard/layout/cost.hpp>
#include <kshard/layout/ghosts.hpp>
#include <kshard/layout/parse.hpp>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <limits>
#include <map>

namespace {

using namespace kshard;

struct Options {
  std::string mesh;
  std::string spec;
  std::string shape;
  std::string dtype = "f32";
  Index ghosts = 0;
  std::optional<Index> ranks;
  std::optional<std::string> to;
  bool json = false;
};

const std::map<std::string, Index>& element_sizes() {
  static const std::map<std::string, Index> sizes{{"i8", 1},  {"i16", 2}, {"i32", 4}, {"i64", 8},
                                                  {"f32", 4}, {"f64", 8}, {"c64", 8}, {"c128", 16}};
  return sizes;
}

void expect_at_most(Index ranks, Index max, const char* flag) {
  if (ranks > max) throw Error(fmt::format("{} takes at most {} ranks, not {}", flag, max, ranks));
}

/// The most that any planned rank does in a reshard.
struct Traffic {
  Cost max;
  int planned = 0;
};

/// Plans every rank of a small job, and of a large one as many as take a few seconds, evenly spaced.
Traffic plan_reshard(const Layout& from, const Layout& to, Index element_bytes) {
  const int ranks = from.grid().size();
  expect_at_most(ranks, 1 << 20, "--to");
  const double max_sent = static_cast<double>(from.largest_shard().size()) * to.grid().block_count(to.replica_axes());
  if (std::max(max_sent, static_cast<double>(to.largest_shard().size())) * static_cast<double>(element_bytes) >=
      0x1p62) {
    throw Error("--to cannot count past 2^62 bytes on one rank");
  }
  Traffic traffic;
  traffic.planned = std::min(std::max((1 << 21) / ranks, 2), ranks);
  for (Index i = 0; i < traffic.planned; ++i) {
    const auto rank = static_cast<int>(i * (ranks - 1) / std::max(traffic.planned - 1, 1));
    const Cost cost = reshard_traffic(from, to, element_bytes, rank);
    for (const auto bytes : {&Cost::bytes_out, &Cost::bytes_in, &Cost::bytes_local}) {
      traffic.max.*bytes = std::max(traffic.max.*bytes, cost.*bytes);
    }
    for (const auto peers : {&Cost::peers_out, &Cost::peers_in})
      traffic.max.*peers = std::max(traffic.max.*peers, cost.*peers);
  }
  return traffic;
}

void print_json(const Layout& layout, const std::optional<Traffic>& traffic) {
  expect_at_most(layout.grid().size(), 1 << 24, "--json");
  fmt::print("{{\"boxes\": [");
  for (int rank = 0; rank < layout.grid().size(); ++rank) {
    const Region box = layout.box(rank);
    fmt::print("{}\n  {{\"rank\": {}, \"lo\": [{}], \"hi\": [{}]}}", rank > 0 ? "," : "", rank, fmt::join(box.lo, ", "),
               fmt::join(box.hi, ", "));
  }
  fmt::print("\n]");
  if (traffic) {
    const Cost& max = traffic->max;
    fmt::print(R"(, "reshard": {{"ranks_planned": {}, "max_bytes_out": {}, "max_bytes_in": {}, "max_bytes_local": {}, )"
               R"("max_peers_out": {}, "max_peers_in": {}}})",
               traffic->planned, max.bytes_out, max.bytes_in, max.bytes_local, max.peers_out, max.peers_in);
  }
  fmt::print("}}\n");
}

void print_layout(const Layout& layout, const Options& options) {
  const auto bytes = [&](const Dims& extents) {
    return bytes_text(static_cast<double>(extents.size()) * static_cast<double>(element_sizes().at(options.dtype)));
  };
  const Dims shard = with_ghosts(layout.largest_shard(), Ghosts(options.ghosts).for_rank(layout.rank()));
  const int copies = layout.grid().block_count(layout.replica_axes());
  fmt::print("{}memory per rank: at most {}, for {} of {}{}\nwhole array: {}{}\n", visualize(layout), bytes(shard),
             to_string(shard), options.dtype, options.ghosts > 0 ? " with ghosts" : "", bytes(layout.shape()),
             copies > 1 ? fmt::format(", held {} times", copies) : "");
}

void print_traffic(const Traffic& traffic, int ranks) {
  const Cost& max = traffic.max;
  const auto bytes = [](Index count) { return bytes_text(static_cast<double>(count)); };
  fmt::print("\nreshard, the most for {}:\n  sends {} to {} peers\n  receives {} from {} peers\n  keeps {}\n",
             traffic.planned == ranks ? "any rank" : fmt::format("{} of the {} ranks", traffic.planned, ranks),
             bytes(max.bytes_out), max.peers_out, bytes(max.bytes_in), max.peers_in, bytes(max.bytes_local));
}

void show(const Options& options) {
  expect_at_most(options.ranks.value_or(0), std::numeric_limits<int>::max(), "--ranks");
  const Grid grid(parse_mesh_axes(options.mesh), static_cast<int>(options.ranks.value_or(automatic)));
  const Layout layout(Partition(grid, parse_spec(options.spec)), parse_shape(options.shape));
  std::optional<Layout> target;
  std::optional<Traffic> traffic;
  if (options.to) {
    target.emplace(Partition(grid, parse_spec(*options.to)), layout.shape());
    traffic = plan_reshard(layout, *target, element_sizes().at(options.dtype));
  }
  if (options.json) return print_json(layout, traffic);
  print_layout(layout, options);
  if (!target) return;
  fmt::print("\n");
  print_layout(*target, options);
  print_traffic(*traffic, grid.size());
}

}  // namespace

int main(int argc, char** argv) try {
  Options options;
  std::vector<std::string> types;
  for (const auto& [name, bytes] : element_sizes()) types.push_back(name);
  app::CommandLine line("kshard-layout", "Draws how an array would be cut over a mesh of any size.");
  line.add_required("--mesh", options.mesh, "MESH", "As in x=2,y=3");
  line.add_required("--spec", options.spec, "SPEC", "As in x,None,y or P('x', None, 'y')");
  line.add_required("--shape", options.shape, "SHAPE", "As in 12x8x9");
  line.add("--ranks", options.ranks, 1, "The size of the job, if --mesh leaves sizes open, as in x,y");
  line.add_choice("--dtype", options.dtype, types, "The element type");
  line.add("--ghosts", options.ghosts, 0, "The width of the ghosts to count in the memory");
  line.add("--to", options.to, "SPEC", "Add the cost of resharding to this spec");
  line.add_switch("--json", options.json, "Print each rank's box as JSON");
  if (line.answers(argc, argv)) return 0;
  line.parse(argc, argv);
  show(options);
  return 0;
} catch (const std::exception& error) {
  std::fprintf(stderr, "kshard: error: %s\n", error.what());
  return 1;
}
