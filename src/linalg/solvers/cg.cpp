#include "linalg/solvers/krylov_system.hpp"

#include <kshard/linalg/cg.hpp>

namespace kshard::detail {
namespace {

/// Moves the residual, and gives its new square.
template <class Real>
struct Descend {
  Real step;

  KOKKOS_FORCEINLINE_FUNCTION double operator()(Real& r, Real q) const {
    r -= step * q;
    return squared_magnitude(r);
  }
};

/// Takes the step along the old direction while that is read for the new one, which spares a pass over memory.
template <class Real>
struct Turn {
  Real step;
  Real beta;

  KOKKOS_FORCEINLINE_FUNCTION void operator()(Real& x, Real& p, Real z) const {
    const Real old = p;
    x += step * old;
    p = z + beta * old;
  }
};

double descend(const KrylovSystem& system, double step) {
  const double mine = with_real(system.x().element_type(), [&](auto zero) {
    using T = decltype(zero);
    return system.sum_locally(Descend<T>{static_cast<T>(step)}, reals_of<T>(system.r()), reals_of<const T>(system.q()));
  });
  return all_reduce(system.x().mesh(), Reducer{0.0, Add()}, mine);
}

void turn(const KrylovSystem& system, double step, double beta, const AnyArray& z) {
  with_real(z.element_type(), [&](auto zero) {
    using T = decltype(zero);
    launch(queue_of(z), "kshard::cg",
           element_loop(as_real(cells_of(z)).extents, Turn<T>{static_cast<T>(step), static_cast<T>(beta)},
                        reals_of<T>(system.x()), reals_of<T>(system.p()), reals_of<const T>(z)));
  });
}

std::optional<StopReason> cg_cycle(KrylovSystem& system) {
  const AnyArray& z = system.is_preconditioned() ? system.q() : system.r();
  Definiteness of_operator;
  Definiteness of_preconditioner;
  double squares = system.first_length() * system.first_length();
  double last_rho = 0;
  double pending = 0;  // the step along `p` that `x` still lacks
  std::optional<StopReason> fault;
  do {
    const double rho =
        system.is_preconditioned() ? system.quadratic_form(system.precondition(), z, system.r()) : squares;
    fault = of_preconditioner.fault_of(rho, StopReason::indefinite_preconditioner);
    if (fault) break;
    last_rho == 0 ? KrylovSystem::update(system.p(), 1, z, 0)
                  : turn(system, std::exchange(pending, 0), rho / last_rho, z);
    const double curvature = system.quadratic_form(system.apply(), system.q(), system.p());
    fault = of_operator.fault_of(curvature, StopReason::indefinite_operator);
    if (fault) break;
    pending = system.in_units_of_x(rho / curvature);
    squares = descend(system, rho / curvature);
    last_rho = rho;
  } while (system.goes_on(std::sqrt(squares)));
  if (pending != 0) KrylovSystem::update(system.x(), pending, system.p(), 1);
  return fault;
}

}  // namespace

CgResult cg(const KrylovProblem& problem) {
  KrylovSystem system("cg", problem);
  return system.solve([&] { return cg_cycle(system); });
}

}  // namespace kshard::detail
