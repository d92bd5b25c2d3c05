#include "array/array_exchange.hpp"
#include "array/storage.hpp"
#include "core/fail.hpp"
#include "core/strided.hpp"

namespace kshard::detail {

void ArrayExchange::start(ArraySpan arrays, bool all_at_once) {
  for (const AnyArray* array = arrays.begin(); is_halo && array != arrays.end(); ++array) {
    if (std::any_of(arrays.begin(), array, [&](const AnyArray& other) { return are_same_cells(other, *array); })) {
      fail("{}: array {} is given twice", name, array - arrays.begin());
    }
  }
  Call entered = call;
  for (const AnyArray& array : arrays) entered.add("on", array);
  network_of(mesh).enter(entered);

  int number = 0;
  for (const Binding& binding : bindings) {
    const Memory& target = arrays[binding.target].state().memory;
    const Memory& source = binding.source ? arrays[*binding.source].state().memory : binding.constants;
    // Only this rank can know of an overlap, so it is handled here rather than refused.
    exchange->bind(number++, !is_halo && source.overlaps(target) ? copy_of(source) : source, target);
  }
  exchange->start(all_at_once);
}

void ArrayExchange::run(ArraySpan arrays) {
  start(arrays, false);
  exchange->finish();
}

const Memory& ArrayExchange::copy_of(const Memory& source) {
  if (source_copy.bytes() != source.bytes()) source_copy = workspace(Space::device, source.bytes());
  const auto bytes = [](const Memory& memory) {
    return dense(memory.data(), Space::device, element_type<std::uint8_t>(), {memory.bytes()});
  };
  copy(unconverted_queue(), bytes(source_copy), bytes(source));
  return source_copy;
}

}  // namespace kshard::detail
