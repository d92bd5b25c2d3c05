#pragma once

#include <kshard/comm/sharding.hpp>
#include <kshard/core/detail/strided.hpp>

#include <fmt/format.h>

#include <array>
#include <cstdint>
#include <cstring>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace kshard::detail {

/// One step of a hash. A change to either operand alone changes the result.
constexpr std::uint64_t mix_hash(std::uint64_t hash, std::uint64_t word) {
  const std::uint64_t product = ((hash ^ word) + 1) * 0x9E3779B97F4A7C15U;
  return product ^ (product >> 32U);
}

/// The name and the arguments of a collective call, as a hash. It allocates nothing unless it is asked for a text too.
///
/// A type becomes an argument through an overload of `add_argument`.
class Call {
 public:
  /// The serial numbers of the first arrays, and then zeros.
  using Arrays = std::array<Index, 3>;

  /// Keeps a reference to `name`.
  explicit Call(std::string_view name, bool has_text = false) : name_(name) {
    if (has_text) text_ = name;
    fold(name);
  }

  template <class... Arguments>
  Call& add(const Arguments&... arguments) {
    (add_argument(*this, arguments), ...);
    return *this;
  }

  void fold(std::uint64_t word) { hash_ = mix_hash(hash_, word); }
  void fold(std::string_view bytes);
  void fold(const Dims& dims);

  /// Folds the serial number of an array or a set of particles, and keeps it for the message.
  void fold_serial(Index serial);

  /// Appends `words()` to the text, if there is one.
  template <class Words>
  void describe(const Words& words) {
    if (text_) text_->append(" ").append(words());
  }

  std::string_view name() const { return name_; }
  std::uint64_t hash() const { return hash_; }
  const Arrays& arrays() const { return arrays_; }
  std::string_view text() const { return text_ ? std::string_view(*text_) : std::string_view(); }

 private:
  std::string_view name_;
  std::uint64_t hash_ = 0;
  Arrays arrays_{};
  std::optional<std::string> text_;
};

/// Values of an array's type. Opaque ones are not compared, since they may have padding.
struct Elements {
  ElementType type;
  const void* data;
  Index count;
};

void add_argument(Call& call, const Elements& elements);
void add_argument(Call& call, std::string_view text);
void add_argument(Call& call, const Dims& dims);
void add_argument(Call& call, const ElementType& type);
void add_argument(Call& call, const Sharding& sharding);
void add_argument(Call& call, const Layout& layout);

inline void add_argument(Call& call, const char* text) { add_argument(call, std::string_view(text)); }

template <class T, std::enable_if_t<std::is_arithmetic_v<T> || std::is_enum_v<T>, int> = 0>
void add_argument(Call& call, T number) {
  static_assert(sizeof number <= sizeof(std::uint64_t));
  std::uint64_t bits = 0;
  std::memcpy(&bits, &number, sizeof number);
  call.fold(bits);
  call.describe([&] { return fmt::to_string(static_cast<std::conditional_t<std::is_enum_v<T>, int, T>>(number)); });
}

template <class T>
void add_argument(Call& call, const std::optional<T>& value) {
  value ? call.add(*value) : call.add("none");
}

template <class T>
void add_argument(Call& call, const std::vector<T>& values) {
  call.fold(values.size());
  for (const T& value : values) call.add(value);
}

}  // namespace kshard::detail
