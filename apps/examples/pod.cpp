// The proper orthogonal decomposition of snapshots: the few fields that hold most of their fluctuations' energy.
//
// usage: pod FILE DATASET MODES   reads an array (time, x, y, z), and writes its leading modes to the file MODES
//        pod                      first makes up pod-snapshots.h5, and writes pod-modes.h5

#include <kshard/kshard.hpp>

#include <iostream>

namespace ks = kshard;
using ks::Index;

/// A travelling wave, which is two modes, a standing one of half its height, and a little noise.
void make_up(const std::string& path, const ks::Sharding& pencils) {
  const auto waves = ks::from_function<double, 4>(
      {32, 24, 24, 24}, pencils, KOKKOS_LAMBDA(Index t, Index x, Index y, Index z) {
        const auto angle = [](Index i, Index period) {
          return 2 * M_PI * static_cast<double>(i) / static_cast<double>(period);
        };
        return 1 + std::sin(angle(x + z, 24) - angle(t, 32)) + 0.5 * std::cos(angle(y, 12)) * std::cos(angle(t, 8));
      });
  const auto noise = ks::random::normal<double, 4>(ks::random::key(0), waves.shape(), pencils);
  ks::io::save(path, "u", ks::evaluate(waves + 0.01 * noise));
}

int decompose(int argc, char** argv) {
  if (argc != 1 && argc != 4) throw ks::Error("usage: pod [FILE DATASET MODES]");
  const auto mesh = ks::Mesh::xy(MPI_COMM_WORLD);
  const ks::Sharding pencils(mesh, ks::P(ks::none, "x", "y"));
  const std::string path = argc > 1 ? argv[1] : "pod-snapshots.h5";
  if (argc == 1) make_up(path, pencils);

  auto u = ks::io::load<double, 4>(path, argc > 1 ? argv[2] : "u", pencils);
  const ks::Shape<4> shape = u.shape();
  u -= ks::mean(u, 0, ks::keepdims);
  const auto [weights, s, rows] = ks::svd(ks::reshape<2>(u, {shape[0], ks::automatic}));
  const Index kept = std::min<Index>(4, s.size());
  const auto modes = ks::reshape<4>(ks::slice(rows, ks::Range(0, kept)), {kept, shape[1], shape[2], shape[3]}, pencils);
  const auto shares = ks::evaluate(s * s / ks::sum(s * s));

  ks::io::save(argc > 1 ? argv[3] : "pod-modes.h5", "modes", modes.with_names({"mode", "x", "y", "z"}));
  const std::string text = ks::to_text(ks::slice(shares, ks::Range(0, kept)));
  if (mesh.rank() == 0) std::cout << "shares of the energy: " << text << '\n';
  return 0;
}

int main(int argc, char** argv) { return ks::run(argc, argv, decompose); }
