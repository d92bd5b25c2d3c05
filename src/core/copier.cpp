#include "core/copier.hpp"

#include <kshard/core/detail/launch.hpp>

namespace kshard::detail {
namespace {

template <class T, int Count>
struct __attribute__((may_alias)) Word {
  alignas(Count * sizeof(T)) T parts[Count];
};

template <class T, int Count = 1>
KOKKOS_FORCEINLINE_FUNCTION void move_word(const Copy& copy) {
  Word<T, Count> word{};
  if (copy.action != Action::zero) word = *reinterpret_cast<const Word<T, Count>*>(copy.source);
  *reinterpret_cast<Word<T, Count>*>(copy.target) = word;
}

struct ActOnWord {
  Copy copy;

  template <class T>
  KSHARD_FUNCTION void operator()(T /*type*/) const {
    T& target = *reinterpret_cast<T*>(copy.target);
    target = act(copy.action, *reinterpret_cast<const T*>(copy.source), target);
  }
};

struct MeasureWord {
  int* bytes;

  template <class T>
  KSHARD_FUNCTION void operator()(T /*type*/) const {
    *bytes = sizeof(T);
  }
};

/// The widest word that every address of a copy is aligned to.
int word_bytes(const Block& block, const Copy& copy) {
  int bytes = 16;
  if (copy.action >= Action::negate) {
    with_arithmetic_type(copy.scalar, MeasureWord{&bytes});
    return bytes;
  }
  Index bits = block.run | reinterpret_cast<std::intptr_t>(copy.source) | reinterpret_cast<std::intptr_t>(copy.target);
  for (int d = 0; d < block.rank; ++d) bits |= block.axes[d].source | block.axes[d].target;
  while (bits % bytes != 0) bytes /= 2;
  return bytes;
}

}  // namespace

KOKKOS_FUNCTION void CopyBatch::operator()(Index word) const {
  int number = 0;
  while (word >= ends[number]) ++number;
  if (number > 0) word -= ends[number - 1];
  const Entry& entry = entries[number];

  Copy copy = entry.copy;
  const Index in_run = entry.words_in_run.divide(word) * entry.word;
  copy.source += in_run;
  copy.target += in_run;
  for (int d = 0; d < entry.rank; ++d) {
    const Index index = entry.axes[d].extent.divide(word);
    copy.source += index * entry.axes[d].source;
    copy.target += index * entry.axes[d].target;
  }

  if (copy.action >= Action::negate) return with_arithmetic_type(copy.scalar, ActOnWord{copy});
  if (entry.word == 16) return move_word<std::uint64_t, 2>(copy);
  if (entry.word == 8) return move_word<std::uint64_t>(copy);
  if (entry.word == 4) return move_word<std::uint32_t>(copy);
  if (entry.word == 2) return move_word<std::uint16_t>(copy);
  move_word<std::uint8_t>(copy);
}

void Copier::add(const Block& block, const Copy& copy) {
  if (!uses_kernels_) return copy_on_host(block, copy);
  CopyBatch::Entry& entry = batch_.entries[batch_.count];
  entry.copy = {copy.source + block.source, copy.target + block.target, copy.action, copy.scalar};
  entry.word = word_bytes(block, entry.copy);
  entry.rank = block.rank;
  const Index words = block.bytes() / entry.word;
  entry.words_in_run = Divisor(block.run / entry.word, words);
  for (int d = 0; d < block.rank; ++d) {
    const Block::Axis& axis = block.axes[block.rank - 1 - d];
    entry.axes[d] = {Divisor(axis.extent, words), axis.source, axis.target};
  }
  batch_.ends[batch_.count] = words + (batch_.count > 0 ? batch_.ends[batch_.count - 1] : 0);
  // Adds may meet in one cell, and a kernel each keeps them in order.
  if (++batch_.count == CopyBatch::capacity || copy.action >= Action::add) flush();
}

void Copier::flush() {
  static const std::string label = "kshard::copy";
  if (batch_.count > 0) launch_each(label, batch_.ends[batch_.count - 1], batch_);
  batch_.count = 0;
}

}  // namespace kshard::detail
