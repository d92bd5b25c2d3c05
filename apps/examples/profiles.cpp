// Reduces snapshots of a channel flow to its mean profile, the size of its fluctuations, and their distribution.
//
// usage: profiles [FILE DATASET]   reads an array (time, x, y, z), with y across the channel; or makes one up

#include <kshard/kshard.hpp>

#include <iostream>

namespace ks = kshard;
using Snapshots = ks::Array<double, 4>;

/// A parabola, with noise that dies away at the walls.
Snapshots made_up(const ks::Sharding& pencils) {
  const auto y = ks::evaluate((ks::arange<double, 4>({1, 1, 5, 1}, ks::replicated(pencils.mesh())) - 2) / 2.5);
  return (1 - y * y) * (1 + 0.1 * ks::random::normal<double, 4>(ks::random::key(0), {8, 64, 5, 64}, pencils));
}

int reduce_snapshots(int argc, char** argv) {
  const auto mesh = ks::Mesh::xy(MPI_COMM_WORLD);
  const ks::Sharding pencils(mesh, ks::P(ks::none, "x", ks::none, "y"));
  const Snapshots u = argc > 2 ? ks::io::load<double, 4>(argv[1], argv[2], pencils) : made_up(pencils);

  const auto profile = ks::mean(u, 0, 1, 3, ks::keepdims);
  const auto rms = ks::standard_deviation(u, 0, 1, 3, ks::keepdims);
  const Snapshots scaled = (u - profile) / rms;
  const auto flatness = ks::mean(ks::square(scaled * scaled), 0, 1, 3);
  const auto counts = ks::histogram(scaled, ks::Bins(8, -4, 4));
  const auto tails = ks::quantile(scaled, {0.01, 0.99});

  const std::string table =
      ks::to_text(ks::stack({ks::squeeze(profile, 0, 1, 3), ks::squeeze(rms, 0, 1, 3), flatness}, 1));
  if (mesh.rank() != 0) return 0;
  std::cout << "mean, rms and flatness of each plane:\n" << table << "\ncounts from -4 to 4 rms:";
  for (const double count : counts) std::cout << ' ' << count;
  std::cout << "\n98% lie from " << tails[0] << " to " << tails[1] << " rms\n";
  return 0;
}

int main(int argc, char** argv) { return ks::run(argc, argv, reduce_snapshots); }
