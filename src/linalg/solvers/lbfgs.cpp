// The two-loop recursion of Nocedal and Wright, "Numerical Optimization", section 7.2.

#include "linalg/arguments.hpp"
#include "linalg/local/elementwise.hpp"
#include "linalg/solvers/line_search.hpp"
#include "linalg/solvers/monitor.hpp"

#include <kshard/linalg/basics.hpp>
#include <kshard/linalg/lbfgs.hpp>

#include <deque>

namespace kshard::detail {
namespace {

double dot_of_leaves(const Tree& a, const Tree& b) {
  double sum = 0;
  a.visit([&](const std::string& /*path*/, const AnyArray& x, const AnyArray& y) { sum += dot(x, y, false).real(); },
          b);
  return sum;
}

/// `y = alpha x + beta y`
void update_leaves(const Tree& y, double alpha, const Tree& x, double beta) {
  y.visit([&](const std::string& /*path*/, const AnyArray& to,
              const AnyArray& from) { axpby(queue_of(to), cells_of(to), alpha, cells_of(from), beta); },
          x);
}

/// Begins the call, and returns the mesh of the first leaf.
Mesh checked_mesh(const Tree& x, const LbfgsOptions& options) {
  if (x.empty()) fail("lbfgs: there are no arrays");
  const Mesh mesh = x.at(x.paths().front()).mesh();
  x.visit([&](const std::string& path, const AnyArray& leaf) {
    network_of(mesh).enter("lbfgs", path, leaf, to_string(options));
    expect_reachable("lbfgs", mesh, leaf.mesh());
    const Scalar scalar = leaf.element_type().scalar;
    if (scalar != Scalar::f32 && scalar != Scalar::f64) {
      fail("lbfgs: '{}' holds {}, and must hold float32 or float64", path, to_string(leaf.element_type()));
    }
  });
  if (!(options.relative >= 0 && options.absolute >= 0) || options.max_iterations < 0) {
    fail("lbfgs: the tolerances {} and {} and the limit of {} iterations must not be negative", options.relative,
         options.absolute, options.max_iterations);
  }
  if (options.history < 1 || options.history > 1000) fail("lbfgs: history is from 1 to 1000, not {}", options.history);
  if (!(options.first_step > 0 && is_finite(options.first_step))) {
    fail("lbfgs: first_step must be finite and above 0, not {}", options.first_step);
  }
  return mesh;
}

class Lbfgs {
 public:
  Lbfgs(Objective f, const Tree& x, const LbfgsOptions& options)
      : f_(f), x_(x), options_(options), mesh_(checked_mesh(x, options)) {
    x.visit([&](const std::string& /*path*/, const AnyArray& leaf) {
      rounding_ = std::max(rounding_, 100 * epsilon_of(leaf.element_type()));
    });
  }

  LbfgsResult run() {
    update_leaves(trial_, 1, x_, 0);
    accept(evaluate());
    const double relative_goal = options_.relative * result_.gradient_norm;
    result_.reason = [&] {
      while (is_finite(result_.value) && is_finite(result_.gradient_norm)) {
        if (result_.gradient_norm <= relative_goal) return StopReason::converged_relative;
        if (result_.gradient_norm <= options_.absolute) return StopReason::converged_absolute;
        if (result_.iterations == options_.max_iterations) return StopReason::iteration_limit;
        if (take_step()) continue;
        if (history_.empty()) return StopReason::stagnated;
        history_.clear();
      }
      return StopReason::not_finite;
    }();
    result_.converged = result_.reason <= StopReason::converged_absolute;
    return result_;
  }

 private:
  /// A step, and the change of the gradient over it.
  struct Correction {
    Tree s;
    Tree y;
    double sy = 0;
    double yy = 0;
  };

  Tree like_x() const {
    return x_.map([](const std::string& /*path*/, const AnyArray& leaf) {
      return allocate_like("lbfgs", leaf, leaf.element_type(), Zeroed::everything);
    });
  }

  double evaluate() {
    const double value =
        guard_.run_for_shared_value("the function's value", [&] { return f_(trial_gradient_, trial_); });
    ++result_.evaluations;
    return value;
  }

  void accept(double value) {
    std::swap(gradient_, trial_gradient_);
    result_.value = value;
    result_.gradient_norm = std::sqrt(dot_of_leaves(gradient_, gradient_));
    monitor_(result_.iterations, value);
  }

  void find_direction() const {
    update_leaves(direction_, -1, gradient_, 0);
    std::vector<double> shares(history_.size());
    for (std::size_t i = history_.size(); i-- > 0;) {
      shares[i] = dot_of_leaves(history_[i].s, direction_) / history_[i].sy;
      update_leaves(direction_, -shares[i], history_[i].y, 1);
    }
    const double scale =
        history_.empty() ? options_.first_step / result_.gradient_norm : history_.back().sy / history_.back().yy;
    update_leaves(direction_, scale, direction_, 0);
    for (std::size_t i = 0; i < history_.size(); ++i) {
      const double found = dot_of_leaves(history_[i].y, direction_) / history_[i].sy;
      update_leaves(direction_, shares[i] - found, history_[i].s, 1);
    }
  }

  /// False if no step along the direction gains anything.
  bool take_step() {
    find_direction();
    const LinePoint start{0, result_.value, dot_of_leaves(gradient_, direction_)};
    const std::optional<LinePoint> found = search_line(start, rounding_, [&](double length) {
      update_leaves(trial_, 1, x_, 0);
      update_leaves(trial_, length, direction_, 1);
      const double value = evaluate();
      return LinePoint{length, value, dot_of_leaves(trial_gradient_, direction_)};
    });
    if (!found) return false;
    remember(found->length);
    update_leaves(x_, 1, trial_, 0);
    ++result_.iterations;
    accept(found->value);
    return true;
  }

  void remember(double length) {
    const bool is_full = static_cast<Index>(history_.size()) == options_.history;
    Correction latest = is_full ? history_.front() : Correction{like_x(), like_x()};
    if (is_full) history_.pop_front();
    update_leaves(latest.s, length, direction_, 0);
    update_leaves(latest.y, 1, trial_gradient_, 0);
    update_leaves(latest.y, -1, gradient_, 1);
    latest.sy = dot_of_leaves(latest.s, latest.y);
    latest.yy = dot_of_leaves(latest.y, latest.y);
    if (latest.sy > 0) history_.push_back(std::move(latest));
  }

  Objective f_;
  const Tree& x_;
  const LbfgsOptions& options_;
  Mesh mesh_;
  CallbackGuard guard_{mesh_, "lbfgs", CallbackGuard::IfAllThrow::rethrow};
  GuardedMonitor monitor_{mesh_, guard_, options_.monitor};
  Tree gradient_ = like_x();
  Tree direction_ = like_x();
  Tree trial_ = like_x();
  Tree trial_gradient_ = like_x();
  std::deque<Correction> history_;
  double rounding_ = 1e-12;  // of the function's value, as a fraction of it
  LbfgsResult result_;
};

const char* advice_for_minimum(StopReason reason) {
  if (reason == StopReason::iteration_limit) return "raise max_iterations, or scale the variables alike";
  if (reason == StopReason::not_finite) return "the value or the gradient is not finite";
  return "the tolerance may be below what rounding allows, or the gradient may not be that of the function";
}

}  // namespace

LbfgsResult lbfgs(Objective f, const Tree& x, const LbfgsOptions& options) {
  const ProfilingRegion region("lbfgs");
  const LbfgsResult result = Lbfgs(f, x, options).run();
  if (result.converged || !options.must_converge) return result;
  throw ConvergenceError(
      fmt::format("lbfgs: {} after {} iterations, with a gradient of norm {:.3g}; {}", to_string(result.reason),
                  result.iterations, result.gradient_norm, advice_for_minimum(result.reason)),
      {result.iterations, result.gradient_norm, false, result.reason});
}

}  // namespace kshard::detail
