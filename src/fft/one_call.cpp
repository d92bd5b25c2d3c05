#include "core/fail.hpp"
#include "fft/schedule.hpp"

#include <kshard/fft/detail/transform.hpp>

namespace kshard::detail::fourier {

AnyArray forward_once(const char* call, const Input& field, const fft::Options& options) {
  const ProfilingRegion region(call);
  enter_call(call, {&field.array});
  Transform transform(call, form_of(field.array), options, Use::one_call);
  AnyArray spectrum = transform.make_target(call, Direction::forward);
  transform.run(call, Direction::forward, spectrum, field);
  return spectrum;
}

AnyArray inverse_once(const char* call, const Input& spectrum, const ElementType& type, const Dims& shape,
                      const std::optional<Sharding>& sharding, fft::Options options) {
  const ProfilingRegion region(call);
  const AnyArray& input = spectrum.array;
  enter_call(call, {&input});
  FieldForm field{type, shape, sharding.value_or(input.sharding()), {}, input.names()};
  in_call(call, [&] {
    const Geometry geometry = geometry_of(field, options);
    if (geometry.spectrum_shape() != input.shape()) {
      fail("a field of shape {} has a spectrum of shape {}, not {}", to_string(shape),
           to_string(geometry.spectrum_shape()), to_string(input.shape()));
    }
    if (!sharding)
      field.sharding = schedule(geometry, input.sharding(), {}, AxisPriority::first_axis_first).back().sharding;
  });
  options.spectrum = input.sharding();
  Transform transform(call, field, options, Use::one_call);
  AnyArray result = transform.make_target(call, Direction::inverse);
  transform.run(call, Direction::inverse, result, spectrum);
  return result;
}

Transform operator_once(const char* call, const AnyArray& field, fft::Options options) {
  enter_call(call, {&field});
  options.overwrite_field = false;
  return {call, form_of(field), options, Use::one_call};
}

}  // namespace kshard::detail::fourier
