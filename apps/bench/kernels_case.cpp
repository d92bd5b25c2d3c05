// kshard's own kernels, as shares of the bandwidth of a plain copy. Each input counts once, and each output. Every rank
// has arrays of its own, so no time goes into messages.
//
// CI finds the machine code of these kernels by the names of their functors.

#include "bench/benchmark.hpp"

namespace kshard::bench {
namespace {

using Cube = Array<float, 3>;
using Cells = GlobalView<float, 3>;

// Multiplying by a power of two is exact, so these give the same bits however a compiler fuses their steps.

struct Axpy {
  KOKKOS_FUNCTION float operator()(float x, float y) const { return 2 * x + y; }
};

struct Ramp {
  KOKKOS_FUNCTION float operator()(Index i, Index j, Index k) const { return static_cast<float>(i + 2 * j + k); }
};

struct Laplacian {
  Cells u;

  KOKKOS_FUNCTION float operator()(Index i, Index j, Index k) const {
    return u(i - 1, j, k) + u(i + 1, j, k) + u(i, j - 1, k) + u(i, j + 1, k) + u(i, j, k - 1) + u(i, j, k + 1) -
           4 * u(i, j, k);
  }
};

struct LaplacianAround {
  KOKKOS_FUNCTION float operator()(Neighborhood<float, 3> u) const {
    return u(-1, 0, 0) + u(1, 0, 0) + u(0, -1, 0) + u(0, 1, 0) + u(0, 0, -1) + u(0, 0, 1) - 4 * u(0, 0, 0);
  }
};

struct StoreStencil {
  Cells out;
  Laplacian stencil;

  KOKKOS_FUNCTION void operator()(Index i, Index j, Index k) const { out(i, j, k) = stencil(i, j, k); }
};

// What the results must be, cell by cell.

struct AxpyAt {
  Cells x;
  Cells y;
  Index y_planes;

  KOKKOS_FUNCTION float operator()(Index i, Index j, Index k) const { return 2 * x(i, j, k) + y(i % y_planes, j, k); }
};

struct Rearranged {
  Cells x;
  Point<3> axes;
  Index shift;
  Index n;

  KOKKOS_FUNCTION float operator()(Index i, Index j, Index k) const {
    Point<3> source{};
    source[static_cast<int>(axes[0])] = i;
    source[static_cast<int>(axes[1])] = j;
    source[static_cast<int>(axes[2])] = (k + n - shift) % n;
    return x[source];
  }
};

template <class Expected>
struct Differs {
  Cells result;
  Expected expected;

  KOKKOS_FUNCTION bool operator()(Index i, Index j, Index k) const { return result(i, j, k) != expected(i, j, k); }
};

template <class Expected>
bool holds(const Cube& result, const Expected& expected) {
  return reduce_indices(Sum(), Differs<Expected>{result.global(), expected}, result) == 0;
}

/// The reductions of `x` and `y`, by plain loops on the host.
struct HostSums {
  static constexpr Index bins = 64;

  HostSums(const HostView<float, 3>& x, const HostView<float, 3>& y)
      : along_0(x.extent(1) * x.extent(2)), along_2(x.extent(0) * x.extent(1)), along_01(x.extent(2)), counts(bins) {
    for (std::size_t cell = 0; cell < x.size(); ++cell) {
      const float value = x.data()[cell];
      total += value;
      dot += double{value} * y.data()[cell];
      largest = std::max(largest, value);
      along_0[cell % along_0.size()] += value;
      along_2[cell / x.extent(2)] += value;
      along_01[cell % x.extent(2)] += value;
      ++counts[static_cast<std::size_t>(value * bins)];
    }
  }

  double total = 0;
  double dot = 0;
  float largest = 0;
  std::vector<double> along_0, along_2, along_01, counts;
};

bool is_close(double value, double expected) { return std::abs(value - expected) <= 1e-6 * expected; }

template <int Rank>
bool are_close(const Array<float, Rank>& sums, const std::vector<double>& expected) {
  return std::equal(expected.begin(), expected.end(), to_host(sums).data(),
                    [](double wanted, float value) { return is_close(value, wanted); });
}

class Kernels {
 public:
  Kernels(const Options& options, Index n)
      : benchmark_(options, fmt::format("f32 {}^3 on each rank", n)),
        n_(n),
        whole_(replicated(Mesh(MPI_COMM_SELF, {{"x", 1}}))),
        x_(random::uniform<float, 3>(random::key(0), {n, n, n}, whole_)),
        y_(random::uniform<float, 3>(random::key(1), {n, n, n}, whole_)),
        plane_(random::uniform<float, 3>(random::key(2), {1, n, n}, whole_)),
        ghosted_(reshard(x_, whole_, Ghosts(1))),
        out_(zeros_like(x_)),
        host_(to_host(x_), to_host(y_)) {
    enter_maps();
    enter_reductions();
    enter_scans_and_sorts();
    enter_movements();
  }

  Outcome run() const {
    std::vector<Result> results = benchmark_.run();
    for (std::size_t i = 0; i < results.size(); ++i) {
      results[i].bytes = passes_[i] * static_cast<double>(x_.size()) * sizeof(float);
    }
    return {benchmark_.work(), results};
  }

 private:
  /// `passes` is the number of cubes that the work must read and write.
  void enter(const std::string& name, double passes, const std::function<void()>& work,
             const std::function<bool()>& is_right) {
    benchmark_.enter(name, passes_.empty() ? Role::limit : Role::kshard, work, is_right, [&] { fill(out_, -1); });
    passes_.push_back(passes);
  }

  bool is_rearranged(const Cube& result, const Point<3>& axes, Index shift = 0) const {
    return holds(result, Rearranged{x_.global(), axes, shift, n_});
  }

  void enter_maps() {
    const auto is_axpy = [this](const Cube& result, const Cube& y) {
      return holds(result, AxpyAt{x_.global(), y.global(), y.shape()[0]});
    };
    const auto copy = [this] { Kokkos::deep_copy(out_.mesh().execution_space(), out_.local(), x_.local()); };
    enter("copy", 2, copy, [&] { return is_rearranged(out_, {0, 1, 2}); });

    const auto dense = [this] { map_into(out_, Axpy(), x_, y_); };
    enter("map_into", 3, dense, [&] { return is_axpy(out_, y_); });
    const auto strided = [this] { map_into(out_, Axpy(), ghosted_, y_); };
    enter("map_into, ghosts", 3, strided, [&] { return is_axpy(out_, y_); });
    const auto broadcast = [this] { map_into(out_, Axpy(), x_, plane_); };
    enter("map_into, broadcast", 2, broadcast, [&] { return is_axpy(out_, plane_); });

    const auto lazy = [this] { out_ = 2 * x_ + y_; };
    enter("expression", 3, lazy, [&] { return is_axpy(out_, y_); });

    const auto mapped = [this] { return map(Axpy(), x_, y_); };
    enter("map", 3, mapped, [&] { return is_axpy(mapped(), y_); });
    const auto ramp = [this] { return from_function<float, 3>(x_.shape(), whole_, Ramp()); };
    enter("from_function", 1, ramp, [&] { return holds(ramp(), Ramp()); });

    const Laplacian laplacian{ghosted_.global()};
    const auto around = [this] { stencil_into(out_, LaplacianAround(), ghosted_, Boundary::untouched()); };
    enter("stencil_into", 2, around, [&] { return holds(out_, laplacian); });
    const auto stored = [this, laplacian] {
      for_each("stencil", out_.mesh().execution_space(), out_.box(), StoreStencil{out_.global(), laplacian});
    };
    enter("stencil by for_each", 2, stored, [&] { return holds(out_, laplacian); });
    const auto returned = [this, laplacian] { return from_function<float, 3>(x_.shape(), whole_, laplacian); };
    enter("stencil by from_function", 2, returned, [&] { return holds(returned(), laplacian); });
  }

  void enter_reductions() {
    const auto total = [this] { return sum(x_); };
    enter("sum", 1, total, [&] { return is_close(total(), host_.total); });
    const auto largest = [this] { return max(x_); };
    enter("max", 1, largest, [&] { return largest() == host_.largest; });
    const auto product = [this] { return dot(x_, y_); };
    enter("dot", 2, product, [&] { return is_close(product(), host_.dot); });

    const auto along_0 = [this] { return sum(x_, 0); };
    enter("sum along 0", 1, along_0, [&] { return are_close(along_0(), host_.along_0); });
    const auto along_2 = [this] { return sum(x_, 2); };
    enter("sum along 2", 1, along_2, [&] { return are_close(along_2(), host_.along_2); });
    const auto along_01 = [this] { return sum(x_, 0, 1); };
    enter("sum along 0 and 1", 1, along_01, [&] { return are_close(along_01(), host_.along_01); });

    for (const int axis : {0, 2}) {
      const auto along = [this, axis] { return max(x_, axis, keepdims); };
      enter(fmt::format("max along {}", axis), 1, along,
            [&] { return all(x_ <= along()) && max(along()) == host_.largest; });
    }

    const auto counts = [this] { return histogram(x_, Bins(HostSums::bins, 0, 1)); };
    enter("histogram, 64 bins", 1, counts, [&] { return counts() == host_.counts; });
    const auto exact = [this] { return exact_sum(x_); };
    enter("exact_sum", 1, exact, [&] { return is_close(exact(), host_.total); });
  }

  void enter_scans_and_sorts() {
    for (const int axis : {0, 2}) {
      const auto scan = [this, axis] { cumsum_into(out_, x_, axis); };
      enter(fmt::format("cumsum_into along {}", axis), 2, scan,
            [&] { return are_close(slice(out_, on(axis, n_ - 1)), axis == 0 ? host_.along_0 : host_.along_2); });
    }
    const auto sorted = [this] { return sort(x_); };
    enter("sort along 2", 2, sorted, [&] { return all(diff(sorted()) >= 0) && exact_sum(sorted()) == exact_sum(x_); });
    const auto taken = [this, order = flip(arange<Index, 1>({n_}, whole_), 0)] { return take(x_, order); };
    enter("take along 0", 2, taken, [&] { return all(taken() == flip(x_, 0)); });
    const auto line = arange<float, 1>({n_}, whole_);
    const auto pairs = [line, plane = reshape<1>(plane_, {automatic})] { return pairwise(Axpy(), line, plane); };
    enter("pairwise", 1, pairs,
          [&] { return all(reshape<3>(pairs(), x_.shape()) == map(Axpy(), expand_dims(line, 1, 2), plane_)); });
  }

  void enter_movements() {
    const auto reversed = [this] { transpose_into(out_, x_, {2, 1, 0}); };
    enter("transpose_into (2, 1, 0)", 2, reversed, [&] { return is_rearranged(out_, {2, 1, 0}); });
    const auto swapped = [this] { transpose_into(out_, x_, {0, 2, 1}); };
    enter("transpose_into (0, 2, 1)", 2, swapped, [&] { return is_rearranged(out_, {0, 2, 1}); });
    const auto rolled = [this] { return roll(x_, 1, 2); };
    enter("roll", 2, rolled, [&] { return is_rearranged(rolled(), {0, 1, 2}, 1); });
  }

  Benchmark benchmark_;
  std::vector<double> passes_;
  Index n_;
  Sharding whole_;
  Cube x_;
  Cube y_;
  Cube plane_;
  Cube ghosted_;
  Cube out_;
  HostSums host_;
};

}  // namespace

Outcome kernels_case(const Options& options, Index n) { return Kernels(options, n).run(); }

}  // namespace kshard::bench
