// Saad and Schultz's GMRES. The basis is one matrix, so classical Gram-Schmidt is two products with a vector and one
// sum over the ranks. It is repeated once a bound on the loss of orthogonality says so.

#include "array/storage.hpp"
#include "comm/vector_sum.hpp"
#include "linalg/local/blas.hpp"
#include "linalg/matrices.hpp"
#include "linalg/solvers/krylov_system.hpp"

#include <kshard/linalg/gmres.hpp>
#include <kshard/linalg/norm.hpp>

namespace kshard::detail {
namespace {

double length_of(const std::vector<Number>& numbers) {
  double length = 0;
  for (const Number& number : numbers) length = std::hypot(length, magnitude(number));
  return length;
}

/// The least-squares problem with Arnoldi's Hessenberg matrix, which Givens rotations keep triangular.
class HessenbergProblem {
 public:
  explicit HessenbergProblem(double first_length) : side_{first_length} {}

  double residual() const { return magnitude(side_.back()); }

  /// Takes in a column, with `below` under its diagonal, and returns by how much the residual falls.
  double append(std::vector<Number> column, double below) {
    for (std::size_t i = 0; i < rotations_.size(); ++i) rotations_[i].apply(column[i], column[i + 1]);
    const double length = std::hypot(magnitude(column.back()), below);
    const Rotation& rotation = rotations_.emplace_back(Rotation{column.back() / length, below / length});
    column.back() = length;
    columns_.push_back(std::move(column));
    const double gain = residual() * squared_magnitude(rotation.cosine) / (1 + rotation.sine);
    side_.emplace_back(0);
    rotation.apply(side_[side_.size() - 2], side_.back());
    return gain;
  }

  std::vector<Number> solution() const {
    std::vector<Number> y(side_.begin(), side_.end() - 1);
    for (std::size_t j = y.size(); j-- > 0;) {
      y[j] /= columns_[j][j].real();
      for (std::size_t i = 0; i < j; ++i) y[i] -= columns_[j][i] * y[j];
    }
    return y;
  }

 private:
  struct Rotation {
    void apply(Number& upper, Number& lower) const {
      const Number rotated = conjugate(cosine) * upper + sine * lower;
      lower = cosine * lower - sine * upper;
      upper = rotated;
    }

    Number cosine;
    double sine;
  };

  std::vector<std::vector<Number>> columns_;
  std::vector<Rotation> rotations_;
  std::vector<Number> side_;
};

/// Normalises a vector of the basis, and copies it for the operator.
template <class Real>
struct DivideAndCopy {
  Real length;

  KOKKOS_FORCEINLINE_FUNCTION void operator()(Real& vector, Real& copied) const { copied = vector = vector / length; }
};

class Gmres {
 public:
  Gmres(KrylovSystem& system, Index restart)
      : system_(system),
        queue_(queue_of(system.x())),
        type_(system.x().element_type()),
        steps_(std::min({restart, system.iterations_left(), system.x().shape().size()})),
        cells_(system.x().box().shape().size()),
        basis_(borrow_everywhere("gmres", system.x().mesh(), bytes_of({steps_ + 1, cells_}, type_),
                                 bytes_of({steps_ + 1, system.x().layout().largest_shard().size()}, type_))) {}

  std::optional<StopReason> cycle() {
    HessenbergProblem problem(system_.first_length());
    std::vector<Number> y;
    std::optional<StopReason> fault;
    double length = system_.first_length();
    double norm_of_a = 0;
    loss_ = epsilon_of(type_);
    copy(queue_, cells_of(vector(0)), cells_of(system_.r()));
    for (Index j = 0; j < steps_; ++j) {
      normalize(j, length);
      precondition();
      system_.guard().run([&] { system_.apply()(system_.q(), system_.p()); });
      copy(queue_, cells_of(vector(j + 1)), cells_of(system_.q()));
      std::vector<Number> column = orthogonalize(j + 1, length);
      norm_of_a = std::max(norm_of_a, std::hypot(length_of(column), length));
      if (!is_finite(length)) fault = StopReason::not_finite;
      if (fault) break;
      const double gain = problem.append(std::move(column), length);
      std::vector<Number> next = problem.solution();
      if (system_.is_spoilt_by_rounding(norm_of_a * length_of(y), norm_of_a * length_of(next), gain,
                                        system_.first_length())) {
        fault = StopReason::singular;
        break;
      }
      y = std::move(next);
      if (!system_.goes_on(problem.residual())) break;
    }
    if (!y.empty()) correct(y);
    return fault;
  }

 private:
  Strided rows(Span span) const {
    return row_range(dense(basis_.data(), Space::device, type_, {steps_ + 1, cells_}), span);
  }

  Strided as_dense_column(Index j) const { return dense(rows({j, j + 1}).data, Space::device, type_, {cells_, 1}); }

  AnyArray vector(Index j) const {
    const AnyArray& x = system_.x();
    return wrap_memory(Memory(as_dense_column(j).data, cells_ * type_.bytes, basis_.owner()), type_, x.sharding(),
                       x.layout(), {});
  }

  void normalize(Index j, double length) const {
    with_real(type_, [&](auto zero) {
      using T = decltype(zero);
      launch(queue_, "kshard::gmres",
             element_loop(as_real(cells_of(system_.p())).extents, DivideAndCopy<T>{static_cast<T>(length)},
                          reals_of<T>(vector(j)), reals_of<T>(argument())));
    });
  }

  /// The operator always reads `p`, so that it never sees ghosts which the preconditioner has filled.
  const AnyArray& argument() const { return system_.is_preconditioned() ? system_.r() : system_.p(); }

  void precondition() const {
    if (system_.is_preconditioned()) system_.guard().run([&] { system_.precondition()(system_.p(), system_.r()); });
  }

  /// Takes from vector `j` its parts along those before it, and returns them.
  std::vector<Number> project_out(Index j) const {
    const Mesh& mesh = system_.x().mesh();
    const Scratch parts(queue_, type_, j, 1);
    gemm(queue_, parts.cells, {rows({0, j}), Form::conjugated}, as_dense_column(j), system_.counts() ? 1 : 0);
    all_reduce_sum(network_of(mesh), all_axes(mesh), parts.memory, type_);
    gemm(queue_, as_dense_column(j), {rows({0, j}), Form::transposed}, parts.cells, -1, 1);
    return download_numbers(queue_, parts.cells);
  }

  /// Also sets the length of what is left. Cancellation magnifies the loss of orthogonality, which changes the estimate
  /// of the residual only by as small a fraction.
  std::vector<Number> orthogonalize(Index j, double& length) {
    constexpr double max_loss = 1e-2;
    std::vector<Number> parts = project_out(j);
    length = norm(vector(j), Norm::frobenius);
    loss_ *= std::hypot(length_of(parts), length) / length;
    if (loss_ <= max_loss) return parts;
    const std::vector<Number> more = project_out(j);
    for (std::size_t i = 0; i < parts.size(); ++i) parts[i] += more[i];
    length = norm(vector(j), Norm::frobenius);
    return parts;
  }

  void correct(const std::vector<Number>& y) const {
    const auto count = static_cast<Index>(y.size());
    const Scratch weights(queue_, type_, count, 1);
    upload_numbers(queue_, weights.cells, y.data());
    gemm(queue_, as_dense_column(count), {rows({0, count}), Form::transposed}, weights.cells);
    copy(queue_, cells_of(argument()), cells_of(vector(count)));
    precondition();
    KrylovSystem::update(system_.x(), system_.in_units_of_x(1), system_.p(), 1);
  }

  KrylovSystem& system_;
  Queue& queue_;
  ElementType type_;
  Index steps_;  // of a cycle
  Index cells_;  // of this rank
  Memory basis_;
  double loss_ = 0;
};

}  // namespace

CgResult gmres(const KrylovProblem& problem) {
  KrylovSystem system("gmres", problem, problem.options.restart);
  Gmres method(system, problem.options.restart);
  return system.solve([&] { return method.cycle(); });
}

}  // namespace kshard::detail
