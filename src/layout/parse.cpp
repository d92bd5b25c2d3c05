#include "core/fail.hpp"
#include "layout/words.hpp"

#include <kshard/layout/parse.hpp>

#include <charconv>
#include <limits>
#include <ostream>

namespace kshard {
namespace {

/// A cursor over one short line of text.
class Scanner {
 public:
  Scanner(std::string_view subject, std::string_view text) : subject_(subject), text_(text) {
    if (text.size() > max_bytes) detail::fail("a {} has at most {} bytes, not {}", subject, max_bytes, text.size());
  }

  bool at_end() {
    skip_space();
    return at_ == text_.size();
  }

  bool sees(std::string_view token) {
    skip_space();
    return text_.substr(at_, token.size()) == token;
  }

  bool sees_digit() { return !at_end() && text_[at_] >= '0' && text_[at_] <= '9'; }

  bool accept(std::string_view token) {
    if (!sees(token)) return false;
    at_ += token.size();
    return true;
  }

  /// Accepts a name and the parenthesis that opens its arguments, or nothing.
  bool accept_call(std::string_view name) {
    const std::size_t start = at_;
    if (accept(name) && accept("(")) return true;
    at_ = start;
    return false;
  }

  /// A bare word, or any text between single or double quotes.
  std::string name() {
    const bool quoted = sees("'") || sees("\"");
    const std::size_t begin = at_ + (quoted ? 1 : 0);
    std::size_t end = quoted ? text_.find(text_[at_], begin) : text_.find_first_of(detail::word_ends, begin);
    if (quoted && end == std::string_view::npos) reject("this quote is never closed");
    end = std::min(end, text_.size());
    if (end == begin) reject("expected the name of an axis");
    at_ = end + (quoted ? 1 : 0);
    return std::string(text_.substr(begin, end - begin));
  }

  Index number(Index min, Index max) {
    skip_space();
    Index value = 0;
    const auto [end, error] = std::from_chars(text_.data() + at_, text_.data() + text_.size(), value);
    if (error != std::errc() || value < min || value > max) {
      reject(fmt::format("expected a whole number from {} to {}", min, max));
    }
    at_ = static_cast<std::size_t>(end - text_.data());
    return value;
  }

  /// Reads items between commas, up to `close` or, if that is empty, the end. A comma may follow the last.
  template <class ReadItem>
  void list(std::string_view close, const ReadItem& read_item) {
    const auto closes = [&] { return close.empty() ? at_end() : accept(close); };
    while (!closes()) {
      if (at_end()) reject(fmt::format("expected '{}'", close));
      read_item();
      if (accept(",")) continue;
      if (closes()) return;
      reject(close.empty() ? "expected ','" : fmt::format("expected ',' or '{}'", close));
    }
  }

  void expect_end() {
    if (!at_end()) reject("expected nothing more");
  }

  [[noreturn]] void reject(std::string_view why) const {
    std::string line(text_);
    std::replace_if(
        line.begin(), line.end(), [](unsigned char c) { return c < ' '; }, ' ');
    detail::fail("bad {}: {}\n  {}\n  {:>{}}", subject_, why, line, '^',
                 detail::count_letters(text_.substr(0, at_)) + 1);
  }

 private:
  static constexpr std::size_t max_bytes = 4096;

  void skip_space() { at_ = std::min(text_.find_first_not_of(" \t\r\n", at_), text_.size()); }

  std::string_view subject_;
  std::string_view text_;
  std::size_t at_ = 0;
};

SpecEntry read_entry(Scanner& in) {
  SpecEntry entry;
  const auto read_name = [&] { entry.names.push_back(in.name()); };
  if (in.accept("(")) {
    in.list(")", read_name);
  } else if (in.accept("[")) {
    in.list("]", read_name);
  } else if (std::string name = in.name(); name != "None") {
    entry.names.push_back(std::move(name));
  }
  return entry;
}

}  // namespace

PartitionSpec parse_spec(std::string_view text) {
  Scanner in("spec", text);
  const bool is_call =
      in.accept_call("P") || in.accept_call("PartitionSpec") || in.accept_call("jax.sharding.PartitionSpec");
  std::vector<SpecEntry> entries;
  in.list(is_call ? ")" : "", [&] {
    if (entries.size() == max_rank) in.reject(fmt::format("an array has at most {} axes", max_rank));
    entries.push_back(read_entry(in));
  });
  in.expect_end();
  return PartitionSpec(std::move(entries));
}

std::string to_string(const PartitionSpec& spec) {
  std::string text;
  for (int d = 0; d < std::max(spec.size(), 1); ++d) {
    std::vector<std::string> names = spec[d].names;
    std::transform(names.begin(), names.end(), names.begin(), detail::as_word);
    if (d > 0) text += ',';
    if (names.empty()) names = {"None"};
    text += names.size() > 1 ? fmt::format("({})", fmt::join(names, ",")) : names.front();
  }
  return text;
}

std::ostream& operator<<(std::ostream& out, const PartitionSpec& spec) { return out << "P(" << to_string(spec) << ')'; }

std::vector<MeshAxis> parse_mesh_axes(std::string_view text) {
  Scanner in("mesh", text);
  std::vector<MeshAxis> axes;
  if (in.at_end()) in.reject("expected axes, as in x=2,y=3");
  in.list("", [&] {
    if (in.sees_digit()) in.reject("expected the name of an axis, as in x=2,y=3");
    MeshAxis axis{in.name(), automatic};
    if (in.accept("=") && !in.accept("automatic") && !in.accept("auto")) {
      axis.size = static_cast<int>(in.number(1, std::numeric_limits<int>::max()));
    }
    axes.push_back(std::move(axis));
  });
  return axes;
}

Dims parse_shape(std::string_view text) {
  Scanner in("shape", text);
  const bool is_tuple = in.accept("(");
  Dims shape;
  do {
    if (is_tuple && shape.rank() > 0 && in.sees(")")) break;
    if (shape.rank() == max_rank) in.reject(fmt::format("an array has at most {} axes", max_rank));
    shape.push_back(in.number(0, std::numeric_limits<Index>::max()));
  } while (in.accept("x") || in.accept("X") || in.accept("×") || in.accept(","));
  if (is_tuple && !in.accept(")")) in.reject("expected ',' or ')'");
  in.expect_end();
  return shape;
}

}  // namespace kshard
