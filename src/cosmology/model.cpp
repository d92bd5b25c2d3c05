#include "array/callback.hpp"
#include "comm/mesh_state.hpp"
#include "core/fail.hpp"
#include "cosmology/linear_field.hpp"
#include "cosmology/lpt.hpp"
#include "cosmology/reversal.hpp"

#include <kshard/array/create.hpp>
#include <kshard/array/reshard.hpp>
#include <kshard/cosmology/model.hpp>
#include <kshard/particles/derivatives.hpp>

#include <map>

namespace kshard {
namespace detail::pm {
namespace {

using cosmology::Cosmology;
using cosmology::LinearSpectrum;
using cosmology::ModelOptions;

const ModelOptions& checked(const Shape<3>& shape, const Mesh& mesh, const ModelOptions& options) {
  network_of(mesh).enter("Model", to_string(options));
  in_call("Model", [&] {
    const auto& [first, last, count] = options.steps;
    if (count < 0 || count > 1'000'000) fail("there are 0 to 1000000 steps, not {}", count);
    if (count > 0 && !(last > first)) fail("a_end must come after a_start, and they are {} and {}", last, first);
    if (options.stored_states < automatic) fail("stored_states must not be negative, and is {}", options.stored_states);
    const cosmology::Background background({});
    lpt_factors(background.at(first), options.lpt_order);
    background.at(options.steps.after(count));
    expect_covered(options.spectrum ? *options.spectrum : cosmology::eisenstein_hu({}), shape, options.spacing);
  });
  return options;
}

/// All that a run takes from the background, or the gradients by that.
struct Factors {
  static Factors of(const Cosmology& cosmology, const ModelOptions& options) {
    const cosmology::Background background(cosmology);
    Factors made{lpt_factors(background.at(options.steps.a_start), options.lpt_order), {}};
    for (Index step = 0; step < options.steps.count; ++step) {
      made.steps.push_back(fastpm_factors(background, options.steps.after(step), options.steps.after(step + 1)));
    }
    return made;
  }

  double dot(const Factors& other) const {
    double sum = 0;
    for (std::size_t i = 0; i < start.size(); ++i) {
      sum += start[i].displacement * other.start[i].displacement + start[i].momentum * other.start[i].momentum;
    }
    for (std::size_t i = 0; i < steps.size(); ++i) {
      sum += steps[i].first_kick * other.steps[i].first_kick + steps[i].drift * other.steps[i].drift +
             steps[i].second_kick * other.steps[i].second_kick;
    }
    return sum;
  }

  std::vector<LptFactors> start;
  std::vector<cosmology::StepFactors> steps;
};

/// With a sigma8 of 1.
LinearSpectrum unit_spectrum(Cosmology cosmology, const ModelOptions& options) {
  cosmology.sigma8 = 1;
  return options.spectrum ? with_sigma8(*options.spectrum, 1) : eisenstein_hu(cosmology);
}

/// The factors and the spectrum are smooth functions of a few numbers, so central differences in double give their
/// derivatives to about 1e-9.
struct Nudge {
  Nudge(const Cosmology& cosmology, double Cosmology::*parameter)
      : step(1e-5 * (parameter == &Cosmology::omega_m ? cosmology.omega_m : 1)), below(cosmology), above(cosmology) {
    below.*parameter -= step;
    above.*parameter += step;
  }

  double step;
  Cosmology below;
  Cosmology above;
};

/// One run, which keeps what its adjoint needs if it is told to.
template <class T>
class Run {
 public:
  Run(const char* call, const cosmology::Model<T>& model, const Array<const T, 3>& noise, const Cosmology& cosmology)
      : call_(call), gravity_(model.gravity()), options_(model.options()), noise_(noise), cosmology_(cosmology) {
    network_of(gravity_.sharding().mesh()).enter(call, "of", noise.erased(), "in", to_string(cosmology));
    in_call(call, [&] {
      if (!(cosmology.sigma8 >= 0)) fail("sigma8 must not be negative, and is {}", cosmology.sigma8);
      factors_ = Factors::of(cosmology, options_);
      spectrum_ = unit_spectrum(cosmology, options_);
    });
  }

  cosmology::State<T> forward(bool keeps) {
    const Index steps = options_.steps.count;
    // How far particles move does not depend on the steps, so neither need the sorts, whose records are large.
    const Index between_sorts = std::max<Index>(4, ceil_div(steps, 5));
    const auto recording = [&] {
      particles::MigrateOptions options;
      if (keeps) options.record = moves_.emplace_back();
      return options;
    };
    load_linear_field();
    const particles::Set<T> set = perturb_lattice(mesh(), factors_.start);
    particles::migrate(set, recording());
    gravity_.find_forces(set);
    for (Index step = 1; step <= steps; ++step) {
      if (keeps && is_stored(step - 1)) store(step - 1, set);
      const particles::MigrateOptions options = recording();
      leapfrog(gravity_, set, factors_.steps[static_cast<std::size_t>(step - 1)], options);
      if (step % between_sorts == 0 && step < steps) particles::sort_by_cell(set, options.record);
    }
    const Array<T, 3> density = empty<T, 3>(set.shape(), set.sharding(), Ghosts(1));
    particles::paint_into(density, set);
    return {density, set};
  }

  /// From the gradients in the set's fields, which it takes back to the start.
  void backward(const particles::Set<T>& set, cosmology::Gradient<T>& gradient) {
    Factors by_factors{{}, reverse(set)};
    load_linear_field();
    by_factors.start = perturb_lattice_adjoint(mesh(), factors_.start, set);
    const auto through_growth = [&](double Cosmology::*parameter) {
      const Nudge nudge(cosmology_, parameter);
      return (by_factors.dot(Factors::of(nudge.above, options_)) - by_factors.dot(Factors::of(nudge.below, options_))) /
             (2 * nudge.step);
    };
    const auto [by_sigma8, through_spectrum] =
        gradient_by_spectrum(mesh(), noise_, spectrum_, rates_of_power(), options_.spacing);
    gradient.omega_m = through_growth(&Cosmology::omega_m) + cosmology_.sigma8 * through_spectrum;
    gradient.sigma8 = by_sigma8;
    gradient.w0 = through_growth(&Cosmology::w0);
    gradient.wa = through_growth(&Cosmology::wa);
    colour_source(mesh(), spectrum_, options_.spacing, cosmology_.sigma8);
    gradient.noise = reshard(mesh().source(), noise_.sharding()).with_names(noise_.names());
  }

 private:
  const ForceMesh<T>& mesh() const { return gravity_.erased().of_box; }

  void load_linear_field() const {
    load_source(call_, mesh(), noise_);
    colour_source(mesh(), spectrum_, options_.spacing, cosmology_.sigma8);
  }

  /// By omega_m.
  std::vector<double> rates_of_power() const {
    const Nudge nudge(cosmology_, &Cosmology::omega_m);
    std::vector<double> rates = unit_spectrum(nudge.above, options_).power;
    const std::vector<double> below = unit_spectrum(nudge.below, options_).power;
    for (std::size_t i = 0; i < rates.size(); ++i) rates[i] = (rates[i] - below[i]) / (2 * nudge.step);
    return rates;
  }

  bool is_stored(Index step) const {
    const Index steps = options_.steps.count;
    const Index wanted = options_.stored_states != automatic ? options_.stored_states
                         : std::is_same_v<T, float>          ? 4
                                                             : 0;
    const Index states = std::min(wanted, steps);
    return ceil_div((step + 1) * states, steps) > ceil_div(step * states, steps);
  }

  void store(Index step, const particles::Set<T>& set) {
    const Index numbers = 3 * set.local_size();
    Memory& state = states_[step];
    network_of(set.mesh()).all().agree(call_, [&] {
      state =
          queue_of(set.mesh()).context().allocate(2 * numbers * Index{sizeof(T)}, "kshard::cosmology::stored_state");
    });
    update_vectors<T>(set, state.as<T>(), 0, 1, vectors_of(set, "position"));
    update_vectors<T>(set, state.as<T>() + numbers, 0, 1, vectors_of(set, "momentum"));
  }

  /// False if that step has no state.
  bool restore(Index step, const particles::Set<T>& set) {
    const auto entry = states_.extract(step);
    if (!entry) return false;
    const Memory& state = entry.mapped();
    update_vectors<T>(set, vectors_of(set, "position"), 0, 1, state.as<T>());
    update_vectors<T>(set, vectors_of(set, "momentum"), 0, 1, state.as<T>() + 3 * set.local_size());
    return true;
  }

  /// Returns the gradients by the steps' factors.
  std::vector<cosmology::StepFactors> reverse(const particles::Set<T>& set) {
    const std::vector<cosmology::StepFactors>& steps = factors_.steps;
    const Reversal<T> reversal(gravity_.erased());
    std::vector<double> terms(2 * steps.size() + 2);  // of the kick at each time, and of the drift before it
    for (std::size_t time = steps.size() + 1; time-- > 0;) {
      const cosmology::StepFactors before = time > 0 ? steps[time - 1] : cosmology::StepFactors{};
      const double kick = before.second_kick + (time < steps.size() ? steps[time].first_kick : 0);
      // A stored momentum is that between the two kicks.
      const double kick_to_undo = restore(static_cast<Index>(time), set) ? before.second_kick : kick;
      const auto [by_kick, by_drift] = reversal.go_back(set, {kick, kick_to_undo, before.drift});
      terms[2 * time] = by_kick;
      terms[2 * time + 1] = by_drift;
      particles::migrate_adjoint(set, moves_.back());
      moves_.pop_back();
    }
    network_of(set.mesh()).all().sum(terms.data(), static_cast<Index>(terms.size()));
    std::vector<cosmology::StepFactors> gradients(steps.size());
    for (std::size_t i = 0; i < steps.size(); ++i) gradients[i] = {terms[2 * i], terms[2 * i + 3], terms[2 * i + 2]};
    return gradients;
  }

  const char* call_;
  const cosmology::Gravity<T>& gravity_;
  const ModelOptions& options_;
  const Array<const T, 3>& noise_;
  const Cosmology& cosmology_;
  Factors factors_;
  LinearSpectrum spectrum_;
  std::vector<particles::MigrationRecord> moves_;  // one for the start, and one for each step
  std::map<Index, Memory> states_;
};

}  // namespace
}  // namespace detail::pm

namespace cosmology {

template <class T>
Model<T>::Model(const Shape<3>& shape, const Sharding& sharding, const ModelOptions& options)
    : options_(detail::pm::checked(shape, sharding.mesh(), options)), gravity_(shape, sharding, {options.refinement}) {}

template <class T>
State<T> Model<T>::run(const Array<const T, 3>& noise, const Cosmology& cosmology) const {
  const detail::ProfilingRegion region("cosmology::Model::run");
  return detail::pm::Run<T>("Model::run", *this, noise, cosmology).forward(false);
}

template <class T>
Gradient<T> Model<T>::gradient(const Array<const T, 3>& noise, const Cosmology& cosmology, const Loss& loss) const {
  using detail::pm::vectors_of;
  const char* const call = "Model::gradient";
  const detail::ProfilingRegion region("cosmology::Model::gradient");
  detail::pm::Run<T> run(call, *this, noise, cosmology);
  State<T> end = run.forward(true);
  const particles::Set<T>& set = end.particles;
  set.remove_field("force");
  for (const char* name : {"displacement_gradient", "momentum_gradient"}) set.template add_field<T>(name, 3);

  Gradient<T> result;
  const Array<T, 3> by_density = zeros_like(end.density);
  const Index arrangement = set.erased().arrangement();
  const detail::CallbackGuard guard(set.mesh(), call, detail::CallbackGuard::IfAllThrow::rethrow);
  result.loss = guard.run_for_shared_value("the loss", [&] { return loss(by_density, end); });
  if (!detail::network_of(set.mesh()).all().all(set.erased().arrangement() == arrangement)) {
    detail::fail("{}: the loss has migrated, sorted or resized the particles; let it move a clone", call);
  }
  particles::read_gradient_into(set, "displacement", by_density);
  detail::pm::update_vectors<T>(set, vectors_of(set, "displacement_gradient"), 1, 1, vectors_of(set, "displacement"));
  set.remove_field("displacement");
  run.backward(set, result);
  return result;
}

template class Model<float>;
template class Model<double>;

}  // namespace cosmology
}  // namespace kshard
