#include "array/storage.hpp"
#include "layout/words.hpp"
#include "tree/leaves.hpp"

#include <array>

namespace kshard {
namespace detail {
namespace {

using Row = std::array<std::string, 5>;

std::string as_table(const std::vector<Row>& rows) {
  std::array<std::size_t, std::tuple_size_v<Row>> widths{};
  for (const Row& row : rows) {
    for (std::size_t c = 0; c < row.size(); ++c) widths[c] = std::max(widths[c], count_letters(row[c]));
  }
  std::string text;
  for (const Row& row : rows) {
    const auto padding = [&](std::size_t c) { return std::string(widths[c] - count_letters(row[c]), ' '); };
    for (std::size_t c = 0; c + 1 < row.size(); ++c) text += row[c] + padding(c) + "  ";
    text += padding(row.size() - 1) + row.back() + '\n';
  }
  return text;
}

}  // namespace

void expect_leaf_type(std::string_view path, const AnyArray& leaf, const ElementType& type, int rank) {
  in_call(at_leaf("Tree", path), [&] {
    if (leaf.element_type() != type || leaf.rank() != rank) {
      fail("it is {}, and not an array of {} with {} axes", to_string(leaf), to_string(type), rank);
    }
  });
}

void expect_allocatable(std::string_view call, const AbstractTree& tree) {
  map_leaves(call, tree, [](const AbstractArray& leaf) {
    if (!leaf.sharding) fail("it has no sharding");
    return bytes_per_rank(leaf);
  });
}

AnyArray allocate_leaf(std::string_view call, std::string_view path, const AbstractArray& leaf, Zeroed zeroed) {
  return allocate(at_leaf(call, path), leaf.type, leaf.shape, *leaf.sharding, leaf.ghosts, zeroed, leaf.names);
}

}  // namespace detail

AbstractArray abstract(const AnyArray& array) {
  return {array.element_type(), array.shape(), array.names(), array.sharding(), array.ghosts()};
}

AbstractTree abstract(const Tree& tree) {
  return detail::map_leaves("abstract", tree, [](const AnyArray& leaf) { return abstract(leaf); });
}

Index bytes_per_rank(const AbstractArray& array) {
  if (!array.names.empty()) detail::expect_names(array.names, array.shape.rank());
  const Partition partition = array.sharding ? array.sharding->partition() : Partition(Grid({{"x", 1}}), P());
  const Dims shard = Layout(partition, array.shape).largest_shard();
  return detail::bytes_of(with_ghosts(shard, array.ghosts.for_rank(array.shape.rank())), array.type);
}

Index bytes_per_rank(const AbstractTree& tree) {
  Index total = 0;
  detail::map_leaves("bytes_per_rank", tree, [&](const AbstractArray& leaf) {
    if (__builtin_add_overflow(total, bytes_per_rank(leaf), &total)) detail::fail("the sum passes 2^63 bytes");
    return total;
  });
  return total;
}

Index bytes_per_rank(const Tree& tree) { return bytes_per_rank(abstract(tree)); }

Tree zeros(const AbstractTree& tree) {
  const detail::ProfilingRegion region("zeros");
  detail::expect_allocatable("zeros", tree);
  return tree.map([](const std::string& path, const AbstractArray& leaf) {
    return detail::allocate_leaf("zeros", path, leaf, detail::Zeroed::everything);
  });
}

std::string to_string(const AbstractTree& tree) {
  const auto text = [](Index bytes) { return bytes_text(static_cast<double>(bytes)); };
  const Index total = bytes_per_rank(tree);
  std::vector<detail::Row> rows{{"leaf", "type", "shape", "sharding", "per rank"}};
  tree.visit([&](const std::string& path, const AbstractArray& leaf) {
    rows.push_back({path, to_string(leaf.type), detail::named_shape({leaf.shape.begin(), leaf.shape.end()}, leaf.names),
                    leaf.sharding ? to_string(*leaf.sharding) : "none", text(bytes_per_rank(leaf))});
  });
  rows.push_back({"total", "", "", "", text(total)});
  return detail::as_table(rows);
}

std::string to_string(const Tree& tree) { return to_string(abstract(tree)); }

}  // namespace kshard
