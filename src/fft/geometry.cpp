#include "array/storage.hpp"
#include "core/dispatch.hpp"

#include <kshard/fft/detail/transform.hpp>

#include <cmath>

namespace kshard::detail::fourier {

Dims Geometry::spectrum_shape() const {
  Dims result = shape;
  if (halved >= 0) result[halved] = shape[halved] / 2 + 1;
  return result;
}

double Geometry::points() const {
  double product = 1;
  for (const int axis : axes) product *= static_cast<double>(shape[axis]);
  return product;
}

double Geometry::volume() const {
  double product = 1;
  for (const int axis : axes) product *= lengths[static_cast<std::size_t>(axis)];
  return product;
}

Geometry geometry_of(const FieldForm& field, const fft::Options& options) {
  const AnyArray model =
      wrap_memory({}, field.type, field.sharding, field.sharding.layout(field.shape), {}, field.names);
  Geometry geometry{field.shape, distinct_axes(model, options.axes)};
  if (geometry.axes.empty()) geometry.axes = first_axes(field.shape.rank());
  if (real_part(field.type) == field.type) geometry.halved = geometry.axes.back();

  const std::vector<double>& lengths = options.lengths;
  if (lengths.size() > 1 && lengths.size() != geometry.axes.size()) {
    fail("{} lengths are given for {} transformed axes; give one for each, or one for all", lengths.size(),
         geometry.axes.size());
  }
  for (std::size_t i = 0; i < geometry.axes.size(); ++i) {
    const int axis = geometry.axes[i];
    if (field.shape[axis] == 0) fail("axis {} of shape {} has no points to transform", axis, to_string(field.shape));
    const double length = lengths.empty() ? static_cast<double>(field.shape[axis]) : lengths[i % lengths.size()];
    if (!(length > 0 && std::isfinite(length))) fail("a length must be finite and above 0, not {}", length);
    geometry.lengths[static_cast<std::size_t>(axis)] = length;
  }
  return geometry;
}

}  // namespace kshard::detail::fourier
