#include "core/fail.hpp"

#include <kshard/random/key.hpp>

namespace kshard::random {

std::vector<Key> split(const Key& key, Index count) {
  constexpr Index max = Index{1} << 24;
  if (count < 0 || count > max) detail::fail("split: it gives 0 to {} keys, not {}; fold_in gives any one", max, count);
  std::vector<Key> keys(static_cast<std::size_t>(count));
  for (Index i = 0; i < count; ++i) keys[static_cast<std::size_t>(i)] = fold_in(key, i);
  return keys;
}

}  // namespace kshard::random
