#include "array/axis_reduction.hpp"
#include "array/cells.hpp"
#include "array/scaled_product.hpp"
#include "array/storage.hpp"
#include "comm/mesh_state.hpp"
#include "comm/vector_sum.hpp"
#include "core/strided.hpp"

namespace kshard::detail {
namespace {

std::vector<int> reduced_axes(const char* call, const AnyArray& array, const AlongAxes& along) {
  std::vector<int> axes = in_call(call, [&] { return distinct_axes(array, along.axes); });
  if (axes.empty()) axes = first_axes(array.rank());
  std::sort(axes.begin(), axes.end());
  network_of(array.mesh()).enter(call, "of", array, "along", axes, "keepdims", along.keeps_dims, "ddof", along.ddof);
  return axes;
}

template <class F>
void with_reducer(Combining how, const ElementType& type, const F& f) {
  if (how == Combining::product) return with_product_reducer(type, f);
  dispatch_by_size(type.scalar, [&](auto tag) {
    using T = typename decltype(tag)::Type;
    if constexpr (std::is_same_v<T, Accumulator<T>>) {
      if (how == Combining::sum) f(Reducer{T(0), Add()});
    }
    if constexpr (!is_complex<T>) {
      if (how == Combining::minimum) f(Reduction<Min, T>::make(Min()));
    }
  });
}

template <class Op>
void combine_into(Queue& queue, const Op& op, const Strided& target, const Strided& source) {
  using T = typename Op::Value;
  assign<T>(queue, "kshard::combine", target, op.combine, operand<const T>(target), operand<const T>(source));
}

template <class Op>
void combine_arrivals(Queue& queue, const Op& op, std::byte* target, const std::byte* source, Index bytes,
                      bool by_kernel) {
  using T = typename Op::Value;
  const Index count = bytes / Index{sizeof(T)};
  if (by_kernel) {
    const auto vector = [&](const std::byte* data) {
      return dense(const_cast<std::byte*>(data), Space::device, element_type<T>(), {count});
    };
    return combine_into(queue, op, vector(target), vector(source));
  }
  T* const totals = reinterpret_cast<T*>(target);
  std::transform(totals, totals + count, reinterpret_cast<const T*>(source), totals, op.combine);
}

}  // namespace

AxisReduction::AxisReduction(const char* call, const AnyArray& array, const AlongAxes& along)
    : region_(call),
      call_(call),
      array_(array),
      reduced_(reduced_axes(call, array, along)),
      keeps_dims_(along.keeps_dims) {}

double AxisReduction::count() const {
  double product = 1;
  for (const int d : reduced_) product *= static_cast<double>(array_.shape()[d]);
  return product;
}

void AxisReduction::expect_terms() const {
  for (const int d : reduced_) {
    if (array_.shape()[d] == 0) fail("{}: axis {} of shape {} has no elements", call_, d, to_string(array_.shape()));
  }
}

Dims AxisReduction::on_reduced_axes(Dims dims, Index value) const {
  for (const int d : reduced_) dims[d] = value;
  return dims;
}

Dims AxisReduction::on_kept_axes(const Dims& dims, Index value) const {
  Dims result = Dims::filled(dims.rank(), value);
  for (const int d : reduced_) result[d] = dims[d];
  return result;
}

Sharding AxisReduction::sharding() const {
  std::vector<int> dims = first_axes(array_.rank());
  for (const int d : reduced_) dims[static_cast<std::size_t>(d)] = -1;
  return {array_.mesh(), array_.sharding().partition().select(dims)};
}

AnyArray AxisReduction::allocate(const ElementType& type) const {
  return detail::allocate(call_, type, on_reduced_axes(array_.shape(), 1), sharding(), {}, Zeroed::nothing,
                          array_.names());
}

AnyArray AxisReduction::borrow(const ElementType& type) const {
  return borrow_array(type, on_reduced_axes(array_.shape(), 1), sharding());
}

Strided AxisReduction::repeated(const AnyArray& totals, const Region& cells) const {
  Strided part = part_of(totals.state().storage, {on_reduced_axes(cells.lo, 0), on_reduced_axes(cells.hi, 1)});
  part.strides = on_reduced_axes(part.strides, 0);
  return part;
}

void AxisReduction::reduce_terms(Combining how, const AnyArray& totals,
                                 FunctionRef<void(const Strided&, const Region&)> make_terms) const {
  Queue& queue = queue_of(array_);
  const ElementType& type = totals.element_type();
  const Slabs slabs(array_.box().shape(), queue.tuning().line_sum_terms);
  const Memory term_memory = queue.borrow(Space::device, slabs.largest() * type.bytes);
  const Memory total_memory =
      queue.borrow(Space::device, std::min(slabs.largest(), totals.box().shape().size()) * type.bytes);
  with_reducer(how, type, [&](const auto& op) { fill_cells(queue, totals.state().storage, op.identity); });
  for (Index number = 0; number < slabs.count(); ++number) {
    const Strided terms = dense(term_memory.data(), Space::device, type, slabs[number].shape());
    const Strided running = repeated(totals, slabs[number]);
    const Strided of_slab = dense(total_memory.data(), Space::device, type, running.extents);
    make_terms(terms, slabs[number]);
    if (how == Combining::sum) sum_cells(queue, of_slab, terms);
    if (how == Combining::product) multiply_cells(queue, of_slab, terms);
    if (how == Combining::minimum) minimize_cells(queue, of_slab, terms);
    with_reducer(how, type, [&](const auto& op) { combine_into(queue, op, running, of_slab); });
  }
  reduce_over_ranks(how, totals);
}

void AxisReduction::reduce_over_ranks(Combining how, const AnyArray& totals) const {
  AxisList axes;
  for (const int d : reduced_) axes.insert(axes.end(), array_.layout().axes(d).begin(), array_.layout().axes(d).end());
  Network& network = network_of(array_.mesh());
  const ElementType& type = totals.element_type();
  if (how == Combining::sum) return all_reduce_sum(network, axes, totals.state().memory, type);
  const auto combine = [&](std::byte* target, const std::byte* source, Index bytes, bool by_kernel) {
    with_reducer(how, type,
                 [&](const auto& op) { combine_arrivals(queue_of(array_), op, target, source, bytes, by_kernel); });
  };
  all_reduce_vector(network, axes, totals.state().memory, type, combine);
}

AnyArray AxisReduction::finish(const AnyArray& result) const {
  return keeps_dims_ ? result : squeeze(result, {reduced_.begin(), reduced_.end()});
}

}  // namespace kshard::detail
