#include "array/number_text.hpp"
#include "array/storage.hpp"
#include "comm/mesh_state.hpp"

#include <kshard/array/detail/movement.hpp>
#include <kshard/array/gather.hpp>
#include <kshard/array/text.hpp>

namespace kshard::detail {
namespace {

// NumPy's defaults.
constexpr Index max_shown = 1000;
constexpr Index edge = 3;
constexpr std::size_t line_width = 75;

/// Puts the texts of the elements that are shown between nested brackets.
struct Brackets {
  const Dims& shape;
  const Dims& shown;
  std::vector<std::string> texts;
  std::size_t next = 0;
  std::string out{};

  void write(int axis) {
    const auto depth = static_cast<std::size_t>(axis) + 1;
    const auto inner_axes = static_cast<std::size_t>(shape.rank()) - depth;
    const Index count = shown.begin()[axis];
    const bool has_gap = count < shape.begin()[axis];
    bool is_first = true;
    const auto separate = [&](std::size_t word) {
      if (std::exchange(is_first, false)) return;
      const std::size_t column = out.size() - (out.rfind('\n') + 1);
      if (inner_axes == 0 && column + 1 + word + depth <= line_width) {
        out += ' ';
        return;
      }
      out.erase(out.find_last_not_of(' ') + 1);
      out += std::string(std::max<std::size_t>(inner_axes, 1), '\n') + std::string(depth, ' ');
    };
    out += '[';
    for (Index i = 0; i < count; ++i) {
      if (i == edge && has_gap) {
        separate(3);
        out += "...";
      }
      separate(texts[next].size());
      inner_axes == 0 ? void(out += texts[next++]) : write(axis + 1);
    }
    out += ']';
  }
};

}  // namespace

std::string to_text(const AnyArray& array) {
  const ProfilingRegion region("to_text");
  enter_call("to_text", {&array});
  const Dims& shape = array.shape();
  IndexMap map = identity_map(shape);
  Dims shown = shape;
  for (int d = 0; d < array.rank(); ++d) {
    if (shape.size() <= max_shown || shape[d] <= 2 * edge) continue;
    map[static_cast<std::size_t>(d)].runs = {{edge, 0, 0}, {edge, shape[d] - edge, edge}};
    shown[d] = 2 * edge;
  }
  const AnyArray edges = borrow_array(array.element_type(), shown, replicated(array.mesh()));
  move_into(edges, {"to_text", array, map, shown});
  const Memory elements = gather(edges, std::nullopt);
  if (shape.size() == 0) return "[]";
  Brackets brackets{shape, shown, aligned_texts(array.element_type(), elements.data(), shown.size())};
  brackets.write(0);
  return brackets.out;
}

}  // namespace kshard::detail
