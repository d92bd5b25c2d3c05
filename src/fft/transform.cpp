#include "array/storage.hpp"
#include "comm/mesh_state.hpp"
#include "core/fail.hpp"
#include "core/strided.hpp"
#include "fft/geometry.hpp"
#include "fft/pipeline.hpp"

#include <kshard/array/detail/alignment.hpp>
#include <kshard/core/detail/launch.hpp>

#include <cmath>

namespace kshard::detail::fourier {
namespace {

constexpr Index kibibyte = 1024;

void expect_same_order(const Mesh& a, const Mesh& b) {
  if (congruence(a, b) == Congruence::same_order) return;
  fail("the field and the spectrum must be on the same processes in the same order; reshard one of them first");
}

/// Collective.
Tuning tuning_for(const Mesh& mesh, const std::vector<Stage>& stages, const fft::Options& options, Use use) {
  // Ranks may differ in their threads, and must not in their chunks.
  const Index threads = network_of(mesh).all().largest(unconverted_queue().tuning().host_threads);
  Tuning tuning;
  tuning.chunk_bytes = unconverted_queue().tuning().gpu_kernels ? 64 * kibibyte * kibibyte : 256 * kibibyte * threads;
  tuning.bytes_per_peer = unconverted_queue().tuning().gpu_kernels ? 1024 * kibibyte : 32 * kibibyte;
  if (options.chunk_bytes != automatic) tuning = {options.chunk_bytes, 0, false, {}};
  tuning.prefers_whole = unconverted_queue().tuning().gpu_kernels;
  tuning.search.effort = options.effort.value_or(use == Use::one_call ? fft::Effort::estimate : fft::Effort::measure);
  // Replicas must end with the same bits.
  tuning.search.is_repeatable = std::any_of(stages.begin(), stages.end(), [&](const Stage& stage) {
    int blocks = 1;
    for (int d = 0; d < max_rank; ++d)
      blocks *= stage.sharding.mesh().grid().block_count(stage.sharding.partition().axes(d));
    return !stage.axes.empty() && blocks < mesh.size();
  });
  return tuning;
}

std::string describe(const FieldForm& field, const Geometry& geometry, const Sharding& spectrum,
                     const fft::Options& options) {
  constexpr const char* norms[] = {"backward", "ortho", "forward", "none"};
  return fmt::format(
      "a transform of {} {} with {} along axes {} to {}, norm {}, chunk_bytes {}, overwrite_field {}, "
      "overwrite_spectrum {}",
      to_string(field.type), to_string(field.sharding.layout(field.shape)), to_string(field.ghosts),
      fmt::join(geometry.axes, ","), to_string(spectrum.layout(geometry.spectrum_shape())),
      norms[static_cast<int>(options.norm)], options.chunk_bytes, options.overwrite_field, options.overwrite_spectrum);
}

/// Planning a larger one would use up the memory before its workspace was refused.
constexpr Index max_shard_bytes = Index{1} << 40;

bool is_aligned(const Memory& memory) { return reinterpret_cast<std::intptr_t>(memory.data()) % kernel_alignment == 0; }

Strided at_start_of(const Memory& memory, Strided cells, const AnyArray& array) {
  cells.data = memory.data() + (cells.data - array.state().memory.data());
  return cells;
}

}  // namespace

/// The arrays that one end of a plan takes.
struct Side {
  const char* name;
  ElementType type;
  Sharding sharding;
  Layout layout;
  bool may_be_overwritten;

  void expect_fit(const AnyArray& array) const {
    if (congruence(array.mesh(), sharding.mesh()) != Congruence::same_order) {
      fail("the {} is on other processes than the plan, or on them in another order", name);
    }
    if (equivalent(array.layout(), layout)) return;
    fail("the {} is {}, but the plan is for {}; reshard it, or get one from the plan's make_{}", name,
         to_string(array.layout()), to_string(layout), name);
  }
};

struct Transform::State {
  FieldForm form;
  Geometry geometry;
  std::vector<Stage> stages;
  Side field;
  Side spectrum;
  fft::Norm norm;
  Tuning tuning{};
  std::string description{};
  std::list<Pipeline> pipelines{};
  Workspace workspace{};
  AnyArray spares[3] = {};

  const Mesh& mesh() const { return field.sharding.mesh(); }

  double scale(Direction direction) const {
    if (norm == fft::Norm::none) return 1;
    if (norm == fft::Norm::ortho) return 1 / std::sqrt(geometry.points());
    return (norm == fft::Norm::forward) == (direction == Direction::forward) ? 1 / geometry.points() : 1;
  }

  /// Collective. If it throws, the plan is as it was.
  void add_pipelines(const char* call, const std::vector<Errand>& errands) {
    std::list<Pipeline> added;
    network_of(mesh()).all().agree(call, [&] {
      for (const Errand& errand : errands) added.emplace_back(geometry, stages, errand, tuning);
    });
    Needs needs;
    for (const auto* list : {&pipelines, &added}) {
      for (const Pipeline& pipeline : *list) pipeline.add_needs(needs);
    }
    workspace.allocate(call, mesh(), needs);
    pipelines.splice(pipelines.end(), added);
  }

  const Pipeline& pipeline_for(const char* call, const Errand& wanted) {
    for (const Pipeline& pipeline : pipelines) {
      const Errand& e = pipeline.errand();
      if (e.direction == wanted.direction && e.source_ghosts == wanted.source_ghosts &&
          e.target_ghosts == wanted.target_ghosts && e.may_overwrite_source == wanted.may_overwrite_source) {
        return pipeline;
      }
    }
    add_pipelines(call, {wanted});
    return pipelines.back();
  }

  void run(const char* call, Direction direction, const AnyArray& target, const AnyArray& source,
           bool may_overwrite_source, double factor);

  AnyArray make(const char* call, const Side& side, const Ghosts& ghosts, Zeroed zeroed) const {
    return allocate(call, side.type, side.layout.shape(), side.sharding, ghosts, zeroed, form.names);
  }
};

FieldForm form_of(const AnyArray& field) {
  return {field.element_type(), field.shape(), field.sharding(), field.ghosts(), field.names()};
}

Transform::Transform(const char* call, const FieldForm& field, const fft::Options& options, Use use) {
  const Mesh& mesh = field.sharding.mesh();
  const Ghosts ghosts = in_call(call, [&] {
    if (options.chunk_bytes != automatic && (options.chunk_bytes < 1 || options.chunk_bytes > Index{1} << 40)) {
      fail("chunk_bytes must be from 1 to 2^40, not {}", options.chunk_bytes);
    }
    const Geometry geometry = geometry_of(field, options);
    const Dims shape = geometry.spectrum_shape();
    bytes_of(shape, complex_type(field.type));
    if (options.spectrum) {
      expect_same_order(mesh, options.spectrum->mesh());
      static_cast<void>(options.spectrum->layout(shape));  // throws if it does not suit
    }
    const std::vector<Stage> stages = schedule(geometry, field.sharding, options.spectrum);
    const Sharding spectrum = options.spectrum.value_or(stages.back().sharding);
    // NOLINTNEXTLINE(modernize-make-unique): it takes no aggregates before C++20
    state_.reset(
        new State{field,
                  geometry,
                  stages,
                  {"field", field.type, field.sharding, field.sharding.layout(field.shape), options.overwrite_field},
                  {"spectrum", complex_type(field.type), spectrum, spectrum.layout(shape), options.overwrite_spectrum},
                  options.norm});
    if (state_->field.layout.largest_shard().size() > max_shard_bytes / field.type.bytes) {
      fail("a rank's shard of {} is over 1 TiB; use more ranks", to_string(state_->field.layout));
    }
    return field.ghosts.for_rank(shape.rank());
  });
  State& s = *state_;
  s.description = describe(field, s.geometry, s.spectrum.sharding, options);
  network_of(mesh).enter(call, "for", s.description);
  s.tuning = tuning_for(mesh, s.stages, options, use);
  if (use == Use::one_call) return;
  const Ghosts none;
  s.add_pipelines(call, {{Direction::forward, field.type, ghosts, none, options.overwrite_field},
                         {Direction::inverse, field.type, none, ghosts, options.overwrite_spectrum}});
}

Transform::Transform(Transform&& other) noexcept = default;
Transform& Transform::operator=(Transform&& other) noexcept = default;
Transform::~Transform() = default;

Transform::State& Transform::state() const {
  if (!state_) fail("the plan was moved from");
  return *state_;
}

const Geometry& Transform::geometry() const { return state().geometry; }
const Sharding& Transform::spectrum_sharding() const { return state().spectrum.sharding; }
int Transform::transposes() const { return static_cast<int>(state().stages.size()) - 1; }
double Transform::scale(Direction direction) const { return state().scale(direction); }

Cost Transform::cost(Direction direction) const {
  const std::list<Pipeline>& pipelines = state().pipelines;
  Cost cost = std::find_if(pipelines.begin(), pipelines.end(), [&](const Pipeline& pipeline) {
                return pipeline.errand().direction == direction;
              })->traffic();
  cost.workspace_bytes = state_->workspace.bytes();
  for (const AnyArray& spare : state_->spares) {
    if (spare.is_allocated()) cost.workspace_bytes += spare.state().memory.bytes();
  }
  return cost;
}

AnyArray Transform::make_field(const char* call, const Ghosts& ghosts, Zeroed zeroed) const {
  return state().make(call, state().field, ghosts, zeroed);
}

AnyArray Transform::make_spectrum(const char* call, const Ghosts& ghosts, Zeroed zeroed) const {
  return state().make(call, state().spectrum, ghosts, zeroed);
}

const AnyArray& Transform::spare_spectrum(int number) {
  AnyArray& spare = state().spares[number];
  if (!spare.is_allocated()) spare = state_->make("fft", state_->spectrum, {}, Zeroed::nothing);
  return spare;
}

const AnyArray& Transform::spare_field() {
  AnyArray& spare = state().spares[2];
  if (!spare.is_allocated()) spare = state_->make("fft", state_->field, state_->form.ghosts, Zeroed::nothing);
  return spare;
}

void Transform::run(const char* call, Direction direction, const AnyArray& target, const Input& source) {
  const Side& side = direction == Direction::forward ? state().field : state().spectrum;
  state().run(call, direction, target, source.array, side.may_be_overwritten && !source.is_const, scale(direction));
}

void Transform::run_back(const char* call, const AnyArray& field, const AnyArray& spare) {
  state().run(call, Direction::inverse, field, spare, true, 1);
}

void Transform::State::run(const char* call, Direction direction, const AnyArray& target, const AnyArray& source,
                           bool may_overwrite_source, double factor) {
  const bool is_forward = direction == Direction::forward;
  in_call(call, [&] {
    field.expect_fit(is_forward ? source : target);
    spectrum.expect_fit(is_forward ? target : source);
  });
  // A spectrum may have names of its own, such as "kx".
  expect_names_in_place(call, source.names(), target.names());
  for (const AnyArray* array : {&source, &target}) expect_names_in_place(call, array->names(), form.names);
  network_of(mesh()).enter(call, "of", source, "into", target, "by", description);
  const Pipeline& pipeline =
      pipeline_for(call, {direction, field.type, source.state().ghosts, target.state().ghosts, may_overwrite_source});

  // Only this rank can know of an overlap, or of an adopted View that is not aligned, so copies stand in for those.
  Memory input = source.state().memory;
  Memory output = target.state().memory;
  const Strided& source_cells = source.state().interior;
  const Strided& target_cells = target.state().interior;
  if (!is_aligned(output)) output = unconverted_queue().borrow(Space::device, output.bytes());
  if (!is_aligned(input) || input.overlaps(output)) {
    input = unconverted_queue().borrow(Space::device, input.bytes());
    copy(unconverted_queue(), at_start_of(input, source_cells, source), source_cells);
  }
  Addresses at = workspace.addresses();
  at[Buffer::input] = input.data();
  at[Buffer::output] = output.data();
  pipeline.run(at, factor);
  if (output.data() != target.state().memory.data())
    copy(unconverted_queue(), target_cells, at_start_of(output, target_cells, target));
}

}  // namespace kshard::detail::fourier
