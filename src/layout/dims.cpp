#include "core/fail.hpp"

#include <kshard/layout/dims.hpp>

namespace kshard {

Dims Dims::filled(int rank, Index value) {
  Dims dims;
  for (int d = 0; d < rank; ++d) dims.push_back(value);
  return dims;
}

void Dims::push_back(Index value) {
  if (rank_ == max_rank) detail::fail("an array has at most {} axes", max_rank);
  values_[rank_++] = value;
}

Index Dims::size() const {
  if (std::find(begin(), end(), 0) != end()) return 0;
  Index product = 1;
  for (const Index value : *this) {
    if (__builtin_mul_overflow(product, value, &product)) {
      detail::fail("the size of shape {} overflows: an array has fewer than 2^63 elements", to_string(*this));
    }
  }
  return product;
}

Dims Region::shape() const {
  Dims extents = hi;
  for (int d = 0; d < extents.rank(); ++d) extents[d] = std::max<Index>(hi[d] - lo[d], 0);
  return extents;
}

std::vector<Region> detail::shell(Region outer, const Region& inner) {
  if (outer.shape().size() == 0) return {};
  if (inner.shape().size() == 0) return {outer};
  std::vector<Region> parts;
  for (int d = 0; d < outer.lo.rank(); ++d) {
    if (outer.lo[d] < inner.lo[d]) parts.emplace_back(outer).hi[d] = inner.lo[d];
    if (inner.hi[d] < outer.hi[d]) parts.emplace_back(outer).lo[d] = inner.hi[d];
    outer.lo[d] = inner.lo[d];
    outer.hi[d] = inner.hi[d];
  }
  return parts;
}

Dims detail::row_major_strides(const Dims& shape) {
  Dims strides = Dims::filled(shape.rank(), 1);
  if (shape.size() == 0) return strides;
  for (int d = shape.rank() - 1; d > 0; --d) strides[d - 1] = strides[d] * shape[d];
  return strides;
}

std::string to_string(const Dims& dims) { return fmt::format("({})", fmt::join(dims.begin(), dims.end(), ", ")); }

std::string to_string(const Region& region) {
  std::string text = "[";
  for (int d = 0; d < region.lo.rank(); ++d) {
    text += fmt::format("{}{}:{}", d > 0 ? ", " : "", region.lo[d], region.hi[d]);
  }
  return text + "]";
}

}  // namespace kshard
