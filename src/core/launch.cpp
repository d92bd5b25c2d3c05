#include <kshard/core/detail/element_loop.hpp>

namespace kshard::detail {

void merge_axes(Dims& extents, Dims* strides, int operands) {
  Dims merged;
  int axes[max_rank] = {};  // the fastest of the axes that each merged one stands for
  for (int d = 0; d < extents.rank(); ++d) {
    if (extents[d] == 1 && (merged.rank() > 0 || d + 1 < extents.rank())) continue;
    const int last = merged.rank() - 1;
    if (last >= 0 && std::all_of(strides, strides + operands,
                                 [&](const Dims& stride) { return stride[axes[last]] == stride[d] * extents[d]; })) {
      merged[last] *= extents[d];
    } else {
      merged.push_back(extents[d]);
    }
    axes[merged.rank() - 1] = d;
  }
  for (int n = 0; n < operands; ++n) {
    Dims kept;
    for (int d = 0; d < merged.rank(); ++d) kept.push_back(strides[n][axes[d]]);
    strides[n] = kept;
  }
  extents = merged;
}

}  // namespace kshard::detail
