#include "array/number_text.hpp"
#include "core/numbers.hpp"

#include <algorithm>

namespace kshard::detail {
namespace {

constexpr int max_decimals = 8;

/// A finite number as digits before and after the point, and perhaps an exponent with its sign.
struct Digits {
  explicit Digits(const std::string& text) {
    const std::size_t end = std::min(text.find('e'), text.size());
    const std::size_t point = std::min(text.find('.'), end);
    integer = text.substr(0, point);
    if (point < end) fraction = text.substr(point + 1, end - point - 1);
    if (end < text.size()) exponent = text.substr(end + 1);
  }

  int needed_decimals() const { return static_cast<int>(fraction.find_last_not_of('0') + 1); }

  std::string integer;
  std::string fraction;
  std::string exponent;
};

/// The shortest text that reads back as the value, rounded to `max_decimals`.
template <class T>
Digits shortest(T value, bool is_scientific) {
  const Digits exact(fmt::format("{}", std::fabs(value)));
  const std::string all = exact.integer + exact.fraction;
  const int last = static_cast<int>(all.find_last_not_of('0'));
  const int point = static_cast<int>(exact.integer.size()) + (exact.exponent.empty() ? 0 : std::stoi(exact.exponent));
  const int wanted = is_scientific ? last - static_cast<int>(all.find_first_not_of('0')) : last + 1 - point;
  const int decimals = std::clamp(wanted, 0, max_decimals);
  const double wide = value;
  return Digits(is_scientific ? fmt::format("{:+.{}e}", wide, decimals) : fmt::format("{:+.{}f}", wide, decimals));
}

template <class T>
bool needs_exponents(const std::vector<T>& values) {
  T least = std::numeric_limits<T>::infinity();
  T most = 0;
  for (const T value : values) {
    if (!std::isfinite(value) || value == 0) continue;
    least = std::min(least, std::fabs(value));
    most = std::max(most, std::fabs(value));
  }
  return most >= static_cast<T>(sizeof(T) == 4 ? 1e6 : 1e8) || least < static_cast<T>(1e-4) || most / least > 1000;
}

/// Writes the values to one width.
template <class T>
class RealFormat {
 public:
  RealFormat(const std::vector<T>& values, bool shows_plus)
      : is_scientific_(needs_exponents(values)), shows_plus_(shows_plus) {
    for (const T value : values) {
      if (!std::isfinite(value)) continue;
      const Digits digits = shortest(value, is_scientific_);
      before_ = std::max(before_, signed_as_wanted(digits.integer).size());
      decimals_ = std::max(decimals_, digits.needed_decimals());
      exponent_ = std::max(exponent_, digits.exponent.size());
    }
    width_ = before_ + 1 + static_cast<std::size_t>(decimals_) + (is_scientific_ ? 1 + exponent_ : 0);
    for (const T value : values) {
      if (!std::isfinite(value)) width_ = std::max(width_, word_for(value).size());
    }
  }

  std::string operator()(T value) const {
    return fmt::format("{:>{}}", std::isfinite(value) ? number_for(value) : word_for(value), width_);
  }

 private:
  std::string signed_as_wanted(const std::string& text) const {
    return text.substr(text[0] == '+' && !shows_plus_ ? 1 : 0);
  }

  std::string word_for(T value) const {
    return signed_as_wanted(std::isnan(value) ? "+nan" : (value > 0 ? "+inf" : "-inf"));
  }

  std::string number_for(T value) const {
    if (is_scientific_) {
      const Digits digits(fmt::format("{:+.{}e}", double{value}, decimals_));
      return fmt::format("{}.{}e{}{:0>{}}", signed_as_wanted(digits.integer), digits.fraction, digits.exponent[0],
                         digits.exponent.substr(1), exponent_ - 1);
    }
    const Digits digits = shortest(value, false);
    return fmt::format("{}.{:<{}}", signed_as_wanted(digits.integer),
                       digits.fraction.substr(0, static_cast<std::size_t>(digits.needed_decimals())), decimals_);
  }

  bool is_scientific_;
  bool shows_plus_;
  std::size_t before_ = 0;  // the widths of the parts, with their signs
  int decimals_ = 0;
  std::size_t exponent_ = 0;
  std::size_t width_;
};

/// `parts` is 2 for complex numbers.
template <class T>
std::vector<std::string> texts_of_reals(const T* numbers, std::size_t count, std::size_t parts) {
  std::vector<std::string> texts(count);
  for (std::size_t part = 0; part < parts; ++part) {
    std::vector<T> values(count);
    for (std::size_t i = 0; i < count; ++i) values[i] = numbers[i * parts + part];
    const RealFormat<T> format(values, part == 1);
    for (std::size_t i = 0; i < count; ++i) {
      texts[i] += format(values[i]);
      if (part == 1) texts[i].insert(texts[i].find_last_not_of(' ') + 1, "j");
    }
  }
  return texts;
}

}  // namespace

std::vector<std::string> aligned_texts(const ElementType& type, const void* elements, Index count) {
  const auto size = static_cast<std::size_t>(count);
  const std::size_t parts = is_real(type) ? 1 : 2;
  if (real_part(type).scalar == Scalar::f32) return texts_of_reals(static_cast<const float*>(elements), size, parts);
  if (real_part(type).scalar == Scalar::f64) return texts_of_reals(static_cast<const double*>(elements), size, parts);
  std::vector<std::string> texts(size);
  std::size_t width = 0;
  for (std::size_t i = 0; i < size; ++i) {
    dispatch(type.scalar, [&](auto tag) {
      using T = typename decltype(tag)::Type;
      if constexpr (std::is_same_v<T, bool>) {
        texts[i] = static_cast<const bool*>(elements)[i] ? " True" : "False";
      } else if constexpr (std::is_integral_v<T>) {
        texts[i] = std::to_string(static_cast<const T*>(elements)[i]);
      }
    });
    width = std::max(width, texts[i].size());
  }
  for (std::string& text : texts) text.insert(0, width - text.size(), ' ');
  return texts;
}

}  // namespace kshard::detail
