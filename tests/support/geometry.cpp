#include "data_folder.hpp"
#include "support/geometry.hpp"

#include <algorithm>
#include <cstdlib>
#include <fstream>
#include <iterator>
#include <numeric>

namespace kshard::test {

std::string data_folder() {
  const char* const folder = std::getenv("KSHARD_TEST_DATA");
  return folder != nullptr ? folder : KSHARD_TEST_DATA;
}

std::vector<std::string> reference_lines(const std::string& name) {
  std::ifstream file(data_folder() + "/" + name);
  if (!file) throw std::runtime_error("cannot read " + name);
  std::vector<std::string> lines;
  for (std::string line; std::getline(file, line);) {
    if (!line.empty() && line[0] != '#') lines.push_back(line);
  }
  return lines;
}

std::vector<std::vector<double>> Reference::rows(const std::string& key) const {
  std::vector<std::vector<double>> found;
  for (const std::string& line : lines_) {
    if (line.rfind(key + ' ', 0) != 0) continue;
    std::istringstream in(line.substr(key.size()));
    found.emplace_back(std::istream_iterator<double>(in), std::istream_iterator<double>());
  }
  if (found.empty()) throw std::runtime_error("the reference has no " + key);
  return found;
}

std::vector<double> Reference::columns(const std::string& key, std::size_t first, std::size_t count) const {
  std::vector<double> values;
  for (const std::vector<double>& row : rows(key)) {
    for (std::size_t column = first; column < first + count; ++column) values.push_back(row.at(column));
  }
  return values;
}

testing::AssertionResult fails_with(detail::FunctionRef<void()> f, const std::vector<std::string>& parts) {
  try {
    f();
  } catch (const Error& error) {
    const std::string message = error.what();
    for (const std::string& part : parts) {
      if (message.find(part) == std::string::npos) {
        return testing::AssertionFailure() << "'" << part << "' is not in: " << message;
      }
    }
    return testing::AssertionSuccess();
  }
  return testing::AssertionFailure() << "nothing was thrown";
}

std::optional<ErrorCode> code_of(detail::FunctionRef<void()> f) {
  try {
    f();
  } catch (const Error& error) {
    return error.code();
  }
  return std::nullopt;
}

void for_each_index(const Region& region, detail::FunctionRef<void(const Dims&)> f) {
  Dims index = region.lo;
  for (Index left = region.shape().size(); left > 0; --left) {
    f(index);
    for (int d = index.rank() - 1; d >= 0 && ++index[d] == region.hi[d]; --d) index[d] = region.lo[d];
  }
}

Index flat(const Dims& index, const Dims& shape) {
  Index result = 0;
  for (int d = 0; d < shape.rank(); ++d) result = result * shape[d] + index[d];
  return result;
}

Region whole_of(const Dims& shape) { return {Dims::filled(shape.rank(), 0), shape}; }

Region grown(Region region, const Ghosts& ghosts) {
  for (int d = 0; d < region.lo.rank(); ++d) {
    region.lo[d] -= ghosts.low(d);
    region.hi[d] += ghosts.high(d);
  }
  return region;
}

bool holds(const Region& region, const Dims& index) {
  for (int d = 0; d < index.rank(); ++d) {
    if (index[d] < region.lo[d] || index[d] >= region.hi[d]) return false;
  }
  return true;
}

Dice::Dice() {  // NOLINT(bugprone-random-generator-seed): it is seeded below
  const char* const seed = std::getenv("KSHARD_TEST_SEED");
  const std::string text =
      std::string(testing::UnitTest::GetInstance()->current_test_info()->name()) + (seed != nullptr ? seed : "");
  std::seed_seq sequence(text.begin(), text.end());
  engine_.seed(sequence);
}

int Dice::number(int min, int max) {
  return min + static_cast<int>(engine_() % static_cast<std::uint64_t>(max - min + 1));
}

Dims Dice::shape(int rank) {
  constexpr int longest[] = {0, 60, 24, 9, 6, 4};
  Dims shape;
  for (int d = 0; d < rank; ++d) shape.push_back(one_in(40) ? 0 : number(1, longest[rank]));
  return shape;
}

Dims Dice::widths(int rank, int max_width) {
  Dims widths;
  for (int d = 0; d < rank; ++d) widths.push_back(number(0, max_width));
  return widths;
}

Ghosts Dice::ghosts(int rank, int max_width) {
  const int kind = number(0, 2);
  std::vector<detail::AxisGhosts> all;
  for (int d = 0; d < rank; ++d) {
    const Dims drawn = widths(4, max_width);
    const detail::AxisGhosts kinds[] = {
        {drawn[0], drawn[0]}, {drawn[0], drawn[1]}, {drawn[0], drawn[1], drawn[2], drawn[3]}};
    all.push_back(kinds[kind]);
  }
  return Ghosts::from_axes(all);
}

std::vector<int> Dice::permutation(int count) {
  std::vector<int> order(static_cast<std::size_t>(count));
  std::iota(order.begin(), order.end(), 0);
  std::shuffle(order.begin(), order.end(), engine_);
  return order;
}

std::vector<MeshAxis> Dice::axes(int ranks) {
  std::vector<MeshAxis> axes{{"x", 1}, {"y", 1}, {"z", 1}};
  axes.resize(static_cast<std::size_t>(number(1, 3)));
  for (int factor = 2; ranks > 1; ++factor) {
    for (; ranks % factor == 0; ranks /= factor) axes[engine_() % axes.size()].size *= factor;
  }
  return axes;
}

Partition Dice::partition(const Grid& grid, const Dims& shape) {
  std::vector<SpecEntry> entries(static_cast<std::size_t>(shape.rank()));
  for (const int axis : permutation(static_cast<int>(grid.axes().size()))) {
    if (!one_in(5))
      entries[engine_() % entries.size()].names.push_back(grid.axes()[static_cast<std::size_t>(axis)].name);
  }
  Partition partition(grid, PartitionSpec(entries));
  for (int d = 0; d < shape.rank(); ++d) {
    if (!one_in(3)) continue;
    std::vector<Index> bounds{0, shape[d]};
    for (int cut = 1; cut < grid.block_count(partition.axes(d)); ++cut)
      bounds.push_back(number(0, static_cast<int>(shape[d])));
    std::sort(bounds.begin(), bounds.end());
    partition = partition.with_cuts(d, Cuts::from_bounds(bounds));
  }
  return partition;
}

}  // namespace kshard::test
