#include "support/ranks.hpp"

#include <kshard/core/detail/convert.hpp>

namespace kshard::test {
namespace {

using random::Key;

std::uint64_t read_hex(std::istream& in) { return std::stoull(read<std::string>(in), nullptr, 16); }

Key read_key(std::istream& in) {
  return {{static_cast<std::uint32_t>(read_hex(in)), static_cast<std::uint32_t>(read_hex(in))}};
}

Dims read_dims(std::istream& in, int rank) {
  Dims dims;
  for (int d = 0; d < rank; ++d) dims.push_back(read<Index>(in));
  return dims;
}

template <class T>
using BitsOf = std::conditional_t<sizeof(T) == 4, std::uint32_t, std::uint64_t>;

/// The distance of two bit patterns, which for reals of one sign counts units in the last place.
std::uint64_t distance(std::uint64_t a, std::uint64_t b) { return a > b ? a - b : b - a; }

std::uint64_t ulps_allowed(const std::string& tag) { return tag == "normal32" ? 3 : tag == "normal64" ? 31 : 0; }

/// Draws a whole array of the kind that a tag names, on a random sharding, and gives its bit patterns.
template <class Real>
std::vector<std::uint64_t> drawn_array(const std::string& tag, Dice& dice, std::istream& in) {
  using Bits = BitsOf<Real>;
  const Key key = read_key(in);
  Real range[2] = {};
  for (int i = 0; i < 2 && tag[0] == 'u'; ++i) range[i] = detail::bit_cast<Real>(static_cast<Bits>(read_hex(in)));
  Dims dims = read_dims(in, read<int>(in));
  while (dims.rank() < max_rank) dims.push_back(1);
  const Shape<5> shape = dims.as_shape<5>();
  const Sharding s(plane(), dice.partition(plane().grid(), shape));
  const Ghosts ghosts(dice.widths(5, 1));

  std::vector<std::uint64_t> patterns;
  const auto collect = [&](const auto& array) {
    for (const auto value : values_of(array)) patterns.push_back(detail::bit_cast<Bits>(value));
  };
  if (tag[0] == 'b') collect(random::bits<Bits, 5>(key, shape, s, ghosts));
  if (tag[0] == 'u') collect(random::uniform<Real, 5>(key, shape, s, range[0], range[1], ghosts));
  if (tag[0] == 'n') collect(random::normal<Real, 5>(key, shape, s, ghosts));
  return patterns;
}

template <class Real>
struct DrawOne {
  Key key;
  Index first;
  char kind;

  KOKKOS_FUNCTION BitsOf<Real> operator()(Index i) const {
    if (kind == 'b') return random::bits_at<BitsOf<Real>>(key, first + i);
    const Real value = kind == 'u' ? random::uniform_at<Real>(key, first + i) : random::normal_at<Real>(key, first + i);
    return detail::bit_cast<BitsOf<Real>>(value);
  }
};

template <class Real>
std::uint64_t drawn_in_kernel(const DrawOne<Real>& draw) {
  return to_host(from_function<BitsOf<Real>, 1>({1}, replicated(line()), draw))(0);
}

/// The draws of arrays, vectorised or on a GPU, against those of plain host code.
template <class Real>
void expect_same_bits_as_single_draws() {
  const Key key = random::key(7);
  const std::vector<Real> drawn = values_of(random::normal<Real, 2>(key, {333, 301}, partitioned(plane())));
  Index index = 0;
  Index differences = 0;
  for (const Real value : drawn) differences += value != random::normal_at<Real>(key, index++) ? 1 : 0;
  EXPECT_EQ(differences, 0);
}

}  // namespace

TEST(Random, KeysEqualJaxs) {
  int cases = 0;
  for (const std::string& line : reference_lines("random.txt")) {
    std::istringstream in(line);
    const auto tag = read<std::string>(in);
    std::vector<Key> keys;
    if (tag == "key") keys = {random::key(read<Index>(in))};
    if (tag == "split" || tag == "fold_in") {
      const Key key = read_key(in);
      const auto number = read<Index>(in);
      keys = tag == "split" ? random::split(key, number) : std::vector{random::fold_in(key, number)};
    }
    for (const Key& key : keys) EXPECT_TRUE(key == read_key(in)) << line;
    cases += keys.empty() ? 0 : 1;
  }
  EXPECT_GT(cases, 20);
  EXPECT_TRUE(random::fold_in(random::key(0), -1) == random::fold_in(random::key(0), 0xFFFFFFFF));
}

TEST(Random, ArraysEqualJaxsOnAnySharding) {
  Dice dice;
  in_both_styles([&] {
    int cases = 0;
    for (const std::string& line : reference_lines("random.txt")) {
      std::istringstream in(line);
      const auto tag = read<std::string>(in);
      const std::string kind = tag.substr(0, tag.size() - 2);
      if (kind != "bits" && kind != "uniform" && kind != "normal") continue;
      const auto patterns = tag.back() == '2' ? drawn_array<float>(tag, dice, in) : drawn_array<double>(tag, dice, in);
      for (const std::uint64_t pattern : patterns)
        EXPECT_LE(distance(pattern, read_hex(in)), ulps_allowed(tag)) << line;
      EXPECT_EQ(read<std::string>(in), "");
      ++cases;
    }
    EXPECT_GT(cases, 50);
  });
}

TEST(Random, SingleDrawsInKernelsEqualJaxsInTheTailsAndPast32Bits) {
  int cases = 0;
  for (const std::string& line : reference_lines("random.txt")) {
    std::istringstream in(line);
    if (read<std::string>(in) != "at") continue;
    const auto tag = read<std::string>(in);
    const Key key = read_key(in);
    const Dims shape = read_dims(in, read<int>(in));
    const Index index = flat(read_dims(in, shape.rank()), shape);
    const std::uint64_t pattern = tag.back() == '2' ? drawn_in_kernel<float>({key, index, tag[0]})
                                                    : drawn_in_kernel<double>({key, index, tag[0]});
    EXPECT_LE(distance(pattern, read_hex(in)), ulps_allowed(tag)) << line;
    ++cases;
  }
  EXPECT_GT(cases, 50);
}

TEST(Random, NormalsAreTheSameBitsOnEveryGridAndBackend) {
  in_both_styles([] {
    expect_same_bits_as_single_draws<float>();
    expect_same_bits_as_single_draws<double>();
  });
  const Key key = random::key(3);
  const auto everywhere = empty<float, 3>({7, 5, 3}, replicated(plane()));
  random::normal_into(everywhere, key);
  for (const Mesh& mesh : {plane(), line()}) {
    EXPECT_EQ(values_of(random::normal<float, 3>(key, {7, 5, 3}, partitioned(mesh))), values_of(everywhere));
  }
}

TEST(Random, NamesWhatIsWrong) {
  const Key key = random::key(0);
  EXPECT_ERROR((random::uniform<float, 1>(key, {4}, partitioned(line()), 2, 1)), "uniform: the range from 2 to 1");
  EXPECT_ERROR((random::uniform<float, 1>(key, {4}, partitioned(line()), -3e38F, 3e38F)), "must be finite");
  EXPECT_ERROR(random::split(key, -1), "split:", "not -1");
}

}  // namespace kshard::test
