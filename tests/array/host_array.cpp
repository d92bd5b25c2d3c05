#include "array/host_array.hpp"
#include "core/dispatch.hpp"
#include "core/strided.hpp"

namespace kshard::test {

HostArray::HostArray(const Dims& extents, const std::function<double(const Dims&)>& value) : shape(extents) {
  for_each_index(whole_of(shape), [&](const Dims& index) { values.push_back(value(index)); });
}

HostArray HostArray::by_lines(int axis, Index length,
                              const std::function<std::vector<double>(std::vector<double>)>& f) const {
  HostArray result(with_extent(shape, axis, length), [](const Dims&) { return 0; });
  for_each_index(whole_of(with_extent(shape, axis, 1)), [&](Dims index) {
    std::vector<double> line;
    for (index[axis] = 0; index[axis] < shape[axis]; ++index[axis]) line.push_back(at(index));
    index[axis] = 0;
    for (const double value : f(line)) {
      result.values.at(static_cast<std::size_t>(flat(index, result.shape))) = value;
      ++index[axis];
    }
  });
  return result;
}

Dims with_extent(Dims shape, int axis, Index extent) {
  shape[axis] = extent;
  return shape;
}

void write_values(const AnyArray& array, const std::vector<double>& values, Index parts) {
  const ElementType& type = array.element_type();
  std::vector<std::byte> bytes(static_cast<std::size_t>(array.shape().size() * type.bytes));
  detail::dispatch(detail::real_part(type).scalar, [&](auto tag) {
    using T = typename decltype(tag)::Type;
    const std::size_t step = detail::is_real(type) || parts == 2 ? 1 : 2;
    for (std::size_t i = 0; i < values.size(); ++i)
      reinterpret_cast<T*>(bytes.data())[step * i] = detail::Convert<T>()(values[i]);
  });
  detail::copy(detail::queue_of(array), array.state().interior,
               detail::part_of(detail::dense(bytes.data(), detail::Space::host, type, array.shape()), array.box()));
}

testing::AssertionResult has_values(const AnyArray& array, const HostArray& expected, double tolerance) {
  if (array.shape() != expected.shape) return testing::AssertionFailure() << array << " is not " << expected.shape;
  const ElementType& type = array.element_type();
  std::vector<std::byte> bytes(static_cast<std::size_t>(array.box().shape().size() * type.bytes));
  detail::copy(detail::queue_of(array), detail::dense(bytes.data(), detail::Space::host, type, array.box().shape()),
               array.state().interior);
  testing::AssertionResult result = testing::AssertionSuccess();
  const std::byte* element = bytes.data();
  for_each_index(array.box(), [&](const Dims& index) {
    const double found = detail::dispatch(type.scalar, [&](auto tag) {
      return detail::Convert<Kokkos::complex<double>>()(*reinterpret_cast<const typename decltype(tag)::Type*>(element))
          .real();
    });
    element += type.bytes;
    const double wanted = expected.at(index);
    const bool checks_sign = tolerance == 0 && !detail::holds_integers(type);
    const bool is_near = found == wanted || std::fabs(found - wanted) <= tolerance * std::fabs(wanted);
    const bool is_right = std::isnan(wanted) ? std::isnan(found)
                                             : is_near && (!checks_sign || std::signbit(found) == std::signbit(wanted));
    if (result && !is_right) {
      result = testing::AssertionFailure()
               << "cell " << index << " of " << array << " is " << found << ", not " << wanted;
    }
  });
  return result;
}

namespace {

Sample random_sample(Dice& dice, const std::vector<Mesh>& meshes, const ElementType& type) {
  const Dims shape = dice.shape(dice.number(1, dice.one_in(3) ? max_rank : 2));
  const bool is_odd = !detail::holds_integers(type) && detail::is_real(type) && dice.one_in(3);
  const int most = type.scalar == Scalar::boolean ? 1 : dice.one_of<int>({0, 2, 100});
  const int least = type.scalar == Scalar::boolean || detail::is_unsigned(type) ? 0 : -most;
  const double unit = type.scalar == Scalar::u8 ? 2 : 1;  // so that the top bit is used
  const HostArray whole(shape, [&](const Dims&) {
    return is_odd && dice.one_in(9) ? dice.one_of<double>({-0.0, -0.0, NAN, -NAN}) : unit * dice.number(least, most);
  });
  const AnyArray array = random_array(dice, meshes, type, shape);
  write_values(array, whole.values);
  return {array, whole, meshes, dice.number(0, shape.rank() - 1)};
}

}  // namespace

void for_random_samples(int cases, const std::vector<ElementType>& types,
                        const std::function<void(Dice&, const Sample&)>& f) {
  Dice dice;
  for (const std::vector<Mesh>& meshes : random_meshes(dice)) {
    in_both_styles([&] {
      for (int i = 0; i < (world_size() > 4 ? cases / 2 : cases); ++i) {
        const Sample sample = random_sample(dice, meshes, dice.one_of(types));
        SCOPED_TRACE(testing::Message() << sample.array << " along " << sample.axis << " by " << meshes[0].transport());
        f(dice, sample);
      }
    });
  }
}

std::vector<ElementType> real_types() {
  return {element_type<bool>(),  element_type<std::uint8_t>(),  element_type<std::int16_t>(), element_type<int>(),
          element_type<Index>(), element_type<std::uint64_t>(), element_type<float>(),        element_type<double>()};
}

}  // namespace kshard::test
