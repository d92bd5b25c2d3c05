#include "array/storage.hpp"
#include "core/fail.hpp"

#include <kshard/array/sort.hpp>
#include <kshard/random/arrays.hpp>
#include <kshard/random/permutation.hpp>

namespace kshard {

Array<Index, 1> random::permutation(const Key& key, Index count, const Sharding& sharding) {
  const detail::ProfilingRegion region("random::permutation");
  detail::enter_draw("random::permutation (all ranks give the same key)", sharding.mesh(), key);
  if (count < 0) detail::fail("permutation: the count is {}, and must not be negative", count);
  // As in JAX, it sorts by new keys of 32 bits until two elements are unlikely to have had the same ones throughout.
  const double rounds = std::ceil(3 * std::log(static_cast<double>(std::max<Index>(count, 2))) / std::log(0x1p32 - 1));
  Array<Index, 1> order;
  Key rest = key;
  for (int round = 0; round < rounds; ++round, rest = fold_in(rest, 0)) {
    const auto next = argsort(bits<std::uint32_t, 1>(fold_in(rest, 1), {count}, sharding));
    order = round == 0 ? next : take(order, next);
  }
  return order;
}

AnyArray detail::shuffled(const random::Key& key, const AnyArray& array, const Axis& axis) {
  const int along = in_call("permutation", [&] { return axis.in(array); });
  const Index count = array.shape()[along];
  return take(array, random::permutation(key, count, sharding_after(array.sharding(), {along}, {count})), along);
}

}  // namespace kshard
