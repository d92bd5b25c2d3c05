#pragma once

// Serial matrices in complex double, as the reference for all four element types.

#include "support/ranks.hpp"

#include <complex>

namespace kshard::test {

using Complex = std::complex<double>;

struct Dense {
  Dense(Index m, Index n) : rows(m), columns(n), values(static_cast<std::size_t>(m * n)) {}

  static Dense of(Index m, Index n, const std::function<Complex(Index, Index)>& element);
  static Dense identity(Index n);

  Complex& operator()(Index i, Index j) { return values[static_cast<std::size_t>(i * columns + j)]; }
  const Complex& operator()(Index i, Index j) const { return values[static_cast<std::size_t>(i * columns + j)]; }

  Index rows;
  Index columns;
  std::vector<Complex> values;
};

bool operator==(const Dense& a, const Dense& b);
Dense operator*(const Dense& a, const Dense& b);
Dense operator*(Complex factor, const Dense& a);
Dense operator+(const Dense& a, const Dense& b);
Dense operator-(const Dense& a, const Dense& b);
Dense in_form(const Dense& a, Form form);
Dense triangle_of(const Dense& a, Triangle triangle);
Dense adjoint(const Dense& a);
Dense diagonal_matrix(const std::vector<double>& values);
Dense times_two_to(int exponent, const Dense& a);
double one_norm(const Dense& a);

/// One test case's element type, and where its arrays may lie.
class Trial {
 public:
  Trial(Dice& dice, const std::vector<Mesh>& meshes, const ElementType& type)
      : dice_(dice), meshes_(meshes), type_(type) {}

  bool is_complex() const { return type_.scalar == Scalar::c64 || type_.scalar == Scalar::c128; }
  const ElementType& type() const { return type_; }
  double epsilon() const;

  /// A small whole number, so that every order of summation gives the same result.
  Complex whole_number();
  Dense whole_numbers(Index m, Index n);

  /// These are rounded to the element type. The singular values of the last two fall evenly from 1 to `1 / condition`.
  Dense uniform(Index m, Index n);
  Dense conditioned(Index m, Index n, double condition);
  Dense positive_definite(Index n, double condition);
  Dense rounded(Dense a) const;

  /// With these singular values, or eigenvalues, and random vectors.
  Dense with_singular_values(Index m, Index n, const std::vector<double>& values);
  Dense with_eigenvalues(const std::vector<double>& values);

  /// The exponents of two that take numbers near 1 close to underflow and to overflow.
  std::vector<int> near_the_ends() const {
    return epsilon() > 1e-10 ? std::vector{-100, 120} : std::vector{-965, 1015};
  }

  Sharding sharding(const Dims& shape);

  /// On a random sharding, with random ghosts that hold NaN.
  AnyArray spread(const Dense& a, int rank = 2);
  AnyArray spread(const Dense& a, const Sharding& sharding, const Dims& ghosts = {0, 0}) const;

  /// Whether the norm of `residual` is within LAPACK's threshold of 30 times `epsilon` times `scale`.
  testing::AssertionResult is_negligible(const Dense& residual, double scale) const;

  /// Whether the columns are orthonormal, by the same threshold.
  testing::AssertionResult is_orthonormal(const Dense& q) const;

  /// LAPACK's test of a solution.
  testing::AssertionResult solves(const Dense& a, const Dense& x, const Dense& b) const;

 private:
  Dense orthonormal(Index m, Index n);

  Dice& dice_;
  const std::vector<Mesh>& meshes_;
  ElementType type_;
};

/// A vector comes back as a column.
Dense collect(const AnyArray& array);

/// The real parts of a vector, times 2^`exponent`.
std::vector<double> collect_reals(const AnyArray& vector, int exponent = 0);

/// LAPACK's kinds of spectrum, falling from at most 1 to at least 0: even, graded, clustered at each end, within
/// rounding of each other, repeated, half zeros, and all zeros.
inline constexpr int spectrum_kinds = 8;
std::vector<double> spectrum(int kind, Index count, double epsilon);

/// Takes the paths of a GPU that has no LAPACK, as under HIP. A CUDA build has no host LAPACK for them, and keeps its
/// own.
class ScopedPanelsOnHost : ScopedGpu {
 public:
  ScopedPanelsOnHost()
      : ScopedGpu([](detail::Tuning& tuning) {
          tuning.has_lapack = detail::gpu_vendor == detail::GpuVendor::nvidia;
          tuning.max_unblocked_order = 0;
        }) {}
};

/// Calls `f(T(), trial)` so many times for each of the four element types. The transports take turns, and in four
/// rounds each has had each type. Which pairs come first differs with the number of ranks.
template <class F>
void for_trials(Dice& dice, int rounds, const F& f) {
  const std::vector<std::vector<Mesh>> groups = random_meshes(dice);
  auto turn = static_cast<std::size_t>(world_size());
  const auto with = [&](auto zero) {
    const std::vector<Mesh>& meshes = groups[turn++ % groups.size()];
    SCOPED_TRACE(to_string(element_type<decltype(zero)>()) + " by " + to_string(meshes[0].transport()));
    const std::vector<Mesh> some = dice.one_in(2) ? meshes : std::vector{dice.one_of(meshes)};
    Trial trial(dice, some, element_type<decltype(zero)>());
    f(zero, trial);
  };
  for (int round = 0; round < rounds; ++round, ++turn) {
    with(float{});
    with(double{});
    with(Kokkos::complex<float>());
    with(Kokkos::complex<double>());
  }
}

/// The same, and one more round with panels factored on the host.
template <class F>
void for_solver_trials(Dice& dice, int rounds, const F& f) {
  for_trials(dice, rounds, f);
  SCOPED_TRACE("without a device LAPACK");
  const ScopedPanelsOnHost tuning;
  for_trials(dice, 1, f);
}

/// The same for a test that needs no C++ type, which it then compiles for once. With a GPU's tuning it runs one more
/// round.
void for_erased_trials(Dice& dice, int rounds, const std::function<void(Trial&)>& f);

template <class T>
Complex as_complex(const T& value) {
  const auto wide = detail::Convert<detail::Number>()(value);
  return {wide.real(), wide.imag()};
}

Form any_form(Dice& dice);

/// Any grid, and blocks of a few rows.
FactorOptions any_layout(Dice& dice);

/// 0, 1, a prime, or an order around a multiple of the block.
Index any_order(Dice& dice, Index block);

/// The pivot of the `PivotError` that `f` throws, or -1.
Index failing_pivot(const std::function<void()>& f);

}  // namespace kshard::test
