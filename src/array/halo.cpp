#include "array/plan_state.hpp"
#include "array/storage.hpp"
#include "core/dispatch.hpp"

#include <cmath>
#include <cstring>
#include <limits>

namespace kshard {
namespace detail {
namespace {

const char* call_of(HaloDirection direction) {
  return direction == HaloDirection::fill ? "fill_halo" : "accumulate_halo";
}

Ghosts halo_widths(const AnyArray& array, const HaloOptions& options) {
  const Ghosts& ghosts = array.state().ghosts;
  if (!options.widths) {
    if (ghosts == Ghosts()) fail("{} has no ghosts; make it with Ghosts(width)", to_string(array));
    return ghosts;
  }
  const Ghosts widths = options.widths->for_rank(array.rank());
  std::vector<AxisGhosts> filled;
  for (int d = 0; d < array.rank(); ++d) {
    const AxisGhosts& wanted = widths.along(d);
    const AxisGhosts& held = ghosts.along(d);
    if (wanted.widest_low() > held.widest_low() || wanted.widest_high() > held.widest_high()) {
      fail("the widths {} exceed the array's {}", to_string(widths), to_string(ghosts));
    }
    filled.push_back({std::min(wanted.low, held.low), std::min(wanted.high, held.high),
                      std::min(wanted.first_low, held.first_low), std::min(wanted.last_high, held.last_high)});
  }
  return Ghosts::from_axes(filled);
}

/// Periodic, unless the spec gives the axis to a mesh axis that ends in walls.
Boundary default_boundary(const Sharding& sharding, int axis) {
  const SpecEntry entry = sharding.spec()[axis];
  const auto is_periodic = [&](const std::string& name) { return sharding.mesh().is_periodic(name); };
  return std::all_of(entry.names.begin(), entry.names.end(), is_periodic) ? Boundary::periodic()
                                                                          : Boundary::untouched();
}

/// One entry for each axis of the array.
std::vector<AxisBoundary> boundaries_of(const AnyArray& array, const std::vector<AxisBoundary>& given) {
  const auto rank = static_cast<std::size_t>(array.rank());
  std::vector<Axis> named;
  for (const AxisBoundary& ends : given) {
    if (!ends.axis.empty()) named.emplace_back(ends.axis);
  }
  if (named.size() < given.size()) {
    if (!named.empty()) fail("some boundaries name their axis and some do not; name all, or none");
    if (given.size() != 1 && given.size() != rank) {
      fail("there are {} boundaries for an array of {} axes; give one, or one for each axis", given.size(), rank);
    }
    return given.size() == rank ? given : std::vector<AxisBoundary>(rank, given.front());
  }
  std::vector<AxisBoundary> all;
  all.reserve(rank);
  for (int d = 0; d < array.rank(); ++d) all.emplace_back(default_boundary(array.sharding(), d));
  auto ends = given.begin();
  for (const int d : distinct_axes(array, named)) all[static_cast<std::size_t>(d)] = *ends++;
  return all;
}

ScheduleKey key_of(const std::vector<Halo>& halos, HaloDirection direction) {
  ScheduleKey key;
  key.add(call_of(direction));
  for (const auto& [array, shape, constants] : halos) {
    key.add(array->layout().key());
    key.add({static_cast<Index>(array->element_type().scalar), array->element_type().bytes, shape.corners ? 1 : 0,
             array->mesh().state().id});
    for (int d = 0; d < array->rank(); ++d) {
      key.add(widths_along(array->state().ghosts, d));
      key.add(widths_along(shape.widths, d));
      key.add({static_cast<Index>(shape.rules[d][0]), static_cast<Index>(shape.rules[d][1])});
    }
  }
  return key;
}

Call describe(const char* name, const std::vector<Halo>& halos) {
  Call call = network_of(halos.front().array->mesh()).call(name);
  for (const auto& [array, shape, constants] : halos) {
    call.add("with widths");
    for (int d = 0; d < array->rank(); ++d) call.add(widths_along(shape.widths, d));
    call.add("corners", shape.corners, "boundaries");
    for (int d = 0; d < array->rank(); ++d) call.add(shape.rules[d][0], shape.rules[d][1]);
    if (!constants.empty()) call.add(Elements{array->element_type(), constants.data(), Index{2} * array->rank()});
  }
  return call;
}

/// Each array is a field of the schedule, and so is its table of constants, if it has one.
Transfer make_transfer(const std::vector<Halo>& halos, HaloDirection direction) {
  const Mesh& mesh = halos.front().array->mesh();
  CommSchedule schedule;
  schedule.rank = mesh.rank();
  schedule.ranks = mesh.size();
  std::vector<ElementType> types;
  for (const Halo& halo : halos) {
    const auto append = [&](const CommSchedule& field) {
      schedule.append(field, static_cast<int>(types.size()));
      types.push_back(halo.array->element_type());
    };
    if (direction == HaloDirection::accumulate) {
      append(plan_halo_adjoint(storage_of(*halo.array), halo.shape, schedule.rank));
      continue;
    }
    const HaloPieces pieces = plan_halo(storage_of(*halo.array), halo.shape, schedule.rank);
    append(pieces.copies);
    if (!halo.constants.empty()) append(pieces.constants);
  }
  return {mesh, schedule, types, {Space::device, Space::device, direction == HaloDirection::accumulate}};
}

PlanState exchange_of_halos(ArraySpan arrays, const HaloOptions& options, HaloDirection direction, Reuse reuse) {
  std::vector<Halo> halos;
  in_call(call_of(direction), [&] {
    if (arrays.size() == 0) fail("there are no arrays");
    for (const AnyArray& array : arrays) {
      if (congruence(arrays[0].mesh(), array.mesh()) != Congruence::same_order) {
        fail("arrays that share messages must be on the same processes, in the same order");
      }
      if (!have_one_context(arrays[0].mesh(), array.mesh())) {
        fail("arrays that share messages must be on one execution instance");
      }
      halos.push_back(apply_options(array, options, direction));
    }
  });
  return exchange_of_halos(call_of(direction), halos, direction, reuse);
}

void run_halos(ArraySpan arrays, const HaloOptions& options, HaloDirection direction) {
  const ProfilingRegion region(call_of(direction));
  exchange_of_halos(arrays, options, direction, Reuse::cached).run(arrays);
}

std::unique_ptr<PlanState> plan_halos(ArraySpan arrays, const HaloOptions& options, HaloDirection direction) {
  return keep_plan(exchange_of_halos(arrays, options, direction, Reuse::fresh), arrays);
}

}  // namespace

Halo apply_options(const AnyArray& array, const HaloOptions& options, HaloDirection direction) {
  Halo halo{&array, {halo_widths(array, options), options.corners}, {}};
  const ElementType& type = array.element_type();
  const std::vector<AxisBoundary> boundaries = boundaries_of(array, options.boundaries);
  for (int d = 0; d < array.rank(); ++d) {
    const AxisBoundary& ends = boundaries[static_cast<std::size_t>(d)];
    for (int end = 0; end < 2; ++end) {
      const Boundary& boundary = end == 0 ? ends.low : ends.high;
      halo.shape.rules[d][end] = boundary.rule();
      if (boundary.rule() != Rule::constant || direction == HaloDirection::accumulate) continue;
      halo.constants.resize(static_cast<std::size_t>(type.bytes * 2 * array.rank()));
      boundary.write_constant(type, halo.constants.data() + (2 * d + end) * type.bytes);
    }
  }
  const bool can_add = type.scalar != Scalar::opaque && type.scalar != Scalar::boolean;
  if (direction == HaloDirection::accumulate && !can_add) fail("{} cannot be added", to_string(type));
  if (halo.has(Rule::odd)) expect_negatives(type);
  return halo;
}

void expect_negatives(const ElementType& type) {
  if (type.scalar < Scalar::i8 || is_unsigned(type)) fail("{} cannot be negated for an odd boundary", to_string(type));
}

PlanState exchange_of_halos(const char* call, const std::vector<Halo>& halos, HaloDirection direction, Reuse reuse) {
  const Mesh& mesh = halos.front().array->mesh();
  const auto make = [&] { return make_transfer(halos, direction); };
  PlanState planned{call,
                    mesh,
                    reuse == Reuse::cached ? mesh.state().schedules.get(key_of(halos, direction).text(), make) : make(),
                    {},
                    describe(call, halos),
                    true};
  for (std::size_t number = 0; number < halos.size(); ++number) {
    planned.bindings.push_back({number, number});
    const std::vector<std::byte>& constants = halos[number].constants;
    if (!constants.empty()) planned.bindings.push_back({std::nullopt, number, uploaded(queue_of(mesh), constants)});
  }
  return planned;
}

Region inner_region(const AnyArray& array, const std::optional<Ghosts>& widths) {
  const Ghosts reach = in_call(
      "inner_box", [&] { return widths.value_or(array.ghosts()).for_shard(array.layout(), array.mesh().rank()); });
  Region inner = array.box();
  for (int d = 0; d < array.rank(); ++d) {
    const Index extent = inner.hi[d] - inner.lo[d];
    inner.lo[d] += std::min(reach.low(d), extent);
    inner.hi[d] = std::max(inner.hi[d] - std::min(reach.high(d), extent), inner.lo[d]);
  }
  return inner;
}

}  // namespace detail

using detail::HaloDirection;

void Boundary::write_constant(const ElementType& type, void* element) const {
  if (type.scalar == Scalar::opaque) {
    if (real_ != 0 || imaginary_ != 0) detail::fail("the only constant boundary for {} is 0", to_string(type));
    std::memset(element, 0, static_cast<std::size_t>(type.bytes));
    return;
  }
  detail::dispatch(type.scalar, [&](auto tag) {
    using T = typename decltype(tag)::Type;
    if constexpr (detail::is_complex<T>) {
      const typename T::value_type parts[] = {static_cast<typename T::value_type>(real_),
                                              static_cast<typename T::value_type>(imaginary_)};
      std::memcpy(element, parts, sizeof parts);
    } else {
      using Limits = std::numeric_limits<T>;
      const bool is_in_range = real_ >= Limits::min() && real_ <= static_cast<long double>(Limits::max());
      const bool fits = !Limits::is_integer || (real_ == std::trunc(real_) && is_in_range);
      if (!fits || imaginary_ != 0) {
        detail::fail("{} cannot hold the constant {}{}", to_string(type), static_cast<double>(real_),
                     imaginary_ != 0 ? fmt::format("{:+}i", imaginary_) : "");
      }
      const auto value = static_cast<T>(real_);
      std::memcpy(element, &value, sizeof value);
    }
  });
}

void fill_halo(const AnyArray& array, const HaloOptions& options) {
  detail::run_halos({&array, 1}, options, HaloDirection::fill);
}

void fill_halo(const std::vector<AnyArray>& arrays, const HaloOptions& options) {
  detail::run_halos({arrays.data(), arrays.size()}, options, HaloDirection::fill);
}

void accumulate_halo(const AnyArray& array, const HaloOptions& options) {
  detail::run_halos({&array, 1}, options, HaloDirection::accumulate);
}

void accumulate_halo(const std::vector<AnyArray>& arrays, const HaloOptions& options) {
  detail::run_halos({arrays.data(), arrays.size()}, options, HaloDirection::accumulate);
}

GhostExchangePlan::GhostExchangePlan(std::unique_ptr<detail::PlanState> state) : ExchangePlan(std::move(state)) {}

HaloPlan::HaloPlan(const AnyArray& array, const HaloOptions& options) : HaloPlan(std::vector{array}, options) {}

HaloPlan::HaloPlan(const std::vector<AnyArray>& arrays, const HaloOptions& options)
    : GhostExchangePlan(detail::plan_halos({arrays.data(), arrays.size()}, options, HaloDirection::fill)) {}

AccumulateHaloPlan::AccumulateHaloPlan(const AnyArray& array, const HaloOptions& options)
    : AccumulateHaloPlan(std::vector{array}, options) {}

AccumulateHaloPlan::AccumulateHaloPlan(const std::vector<AnyArray>& arrays, const HaloOptions& options)
    : GhostExchangePlan(detail::plan_halos({arrays.data(), arrays.size()}, options, HaloDirection::accumulate)) {}

}  // namespace kshard
