#include "core/fail.hpp"

#include <kshard/io/attribute.hpp>

namespace kshard::io {
namespace {

template <class T>
const T& held(const Attribute& attribute, const char* kind) {
  const T* const value = std::get_if<T>(&attribute.value());
  if (value == nullptr) detail::fail("the attribute is {}, and not {}", to_string(attribute), kind);
  return *value;
}

}  // namespace

Index Attribute::integer() const {
  const auto* const large = std::get_if<std::uint64_t>(&value_);
  if (large != nullptr && *large <= std::numeric_limits<Index>::max()) return static_cast<Index>(*large);
  return held<Index>(*this, "a signed 64-bit integer");
}

double Attribute::real() const {
  if (const auto* const number = std::get_if<Index>(&value_)) return static_cast<double>(*number);
  if (const auto* const number = std::get_if<std::uint64_t>(&value_)) return static_cast<double>(*number);
  return held<double>(*this, "a number");
}

const std::string& Attribute::text() const { return held<std::string>(*this, "text"); }
random::Key Attribute::key() const { return held<random::Key>(*this, "a random key"); }

std::vector<Index> Attribute::integers() const {
  if (std::holds_alternative<std::vector<std::uint64_t>>(value_)) {
    detail::fail("the attribute is {}, which signed 64-bit integers cannot hold; see value()", to_string(*this));
  }
  const auto* const numbers = std::get_if<std::vector<Index>>(&value_);
  return numbers != nullptr ? *numbers : std::vector{integer()};
}

std::vector<double> Attribute::reals() const {
  if (const auto* const numbers = std::get_if<std::vector<Index>>(&value_)) return {numbers->begin(), numbers->end()};
  if (const auto* const large = std::get_if<std::vector<std::uint64_t>>(&value_)) return {large->begin(), large->end()};
  const auto* const numbers = std::get_if<std::vector<double>>(&value_);
  return numbers != nullptr ? *numbers : std::vector{real()};
}

std::vector<std::string> Attribute::texts() const {
  const auto* const many = std::get_if<std::vector<std::string>>(&value_);
  return many != nullptr ? *many : std::vector{text()};
}

const Attribute& Attributes::at(const std::string& name) const {
  if (const auto found = find(name); found != end()) return found->second;
  std::vector<std::string> names;
  for (const auto& entry : *this) names.push_back(entry.first);
  detail::fail(ErrorCode::not_found, "there is no attribute '{}' among {}", name, names);
}

std::string to_string(const Attribute& attribute) {
  const auto print = [](const auto& value) {
    using T = std::decay_t<decltype(value)>;
    if constexpr (std::is_same_v<T, random::Key>) {
      return fmt::format("key({}, {})", value.words[0], value.words[1]);
    } else if constexpr (std::is_same_v<T, std::string>) {
      return fmt::format("\"{}\"", value);
    } else {
      return fmt::format("{}", value);
    }
  };
  return std::visit(print, attribute.value());
}

}  // namespace kshard::io
