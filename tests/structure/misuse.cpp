// Mistakes that must stop the compiler. A macro chooses one.

#include <kshard/array/create.hpp>
#include <kshard/array/halo.hpp>
#include <kshard/array/local.hpp>
#include <kshard/array/map.hpp>
#include <kshard/array/operators.hpp>
#include <kshard/array/reshard.hpp>
#include <kshard/array/slice.hpp>
#include <kshard/array/statistics.hpp>
#include <kshard/array/stencil.hpp>
#include <kshard/core/for_each.hpp>

#include <array>

int host_only(kshard::Index i);

struct Half {
  KOKKOS_FUNCTION double operator()(kshard::Index value) const { return 0.5 * static_cast<double>(value); }
};

template <class T>
struct Plus {
  KOKKOS_FUNCTION T operator()(T a, T b) const { return a + b; }
};

void misuse(const kshard::Array<int, 1>& array) {
  [[maybe_unused]] const auto out = array.global();
#ifdef WRONG_LAYOUT
  kshard::from_local(Kokkos::View<int**, Kokkos::LayoutLeft>("left", 2, 2), array.sharding());
#elif defined(WRONG_ARRAYS)
  kshard::reshard_into(array, kshard::Array<int, 2>());
  kshard::reshard_into(array, kshard::Array<float, 1>());
  kshard::map(
      KOKKOS_LAMBDA(int value) { return value; }, array, array);
  kshard::for_each("misuse", array.box(), KOKKOS_LAMBDA(kshard::Index, kshard::Index){});
#elif defined(WRONG_SHAPE)
  array.owner({1, 2});
#elif defined(CONST_HALO)
  kshard::fill_halo(kshard::Array<const int, 1>(array));
#elif defined(PLAN_WITHOUT_ARRAYS)
  kshard::HaloPlan(array).start();
  kshard::ReshardPlan(array, array).run();
#elif defined(WRONG_STENCIL)
  kshard::stencil(
      KOKKOS_LAMBDA(kshard::Neighborhood<double, 1> u) { return u(0); }, array);
#elif defined(TRUNCATING_MAP)
  kshard::map_into(array, Half(), array);
#elif defined(TRUNCATING_FUNCTION)
  kshard::from_function<int, 1>(array.shape(), array.sharding(), Half());
#elif defined(TRUNCATING_FILL)
  kshard::fill(array, 0.75);
#elif defined(INTEGER_IDENTITY)
  kshard::reduce(kshard::Reducer{0, Plus<double>()}, Half(), array);
#elif defined(FLOAT_IDENTITY)
  kshard::reduce(kshard::Reducer{0.F, Plus<float>()}, Half(), array);
#elif defined(NARROW_COMBINE)
  kshard::reduce(kshard::Reducer{0.0, Plus<int>()}, Half(), array);
#elif defined(BARE_DDOF)
  kshard::variance(array, 1);
#elif defined(PLAIN_MESSAGES)
  kshard::map(Plus<int>(), array);
  kshard::reduce(kshard::Sum(), KOKKOS_LAMBDA(int){}, array);
  kshard::from_function<int, 1>(array.shape(), array.sharding(), Plus<int>());
  kshard::stencil(KOKKOS_LAMBDA(kshard::Neighborhood<int, 1>){}, array);
  kshard::slice(array, 1, 2);
  out(1, 2) = 0;
  const auto kept = array + 1;
  array = kept;
  array.clone() = array * 2;
  0 < array < 1;
#elif defined(HOST_CALL)
  kshard::for_each(
      "misuse", array.box(), KOKKOS_LAMBDA(kshard::Index i) { out(i) = host_only(i); });
#elif defined(CONSTEXPR_CALL)
  const std::array<int, 2> table{1, 2};
  kshard::for_each(
      "misuse", array.box(), KOKKOS_LAMBDA(kshard::Index i) { out(i) = table[i % 2]; });
#endif
}
