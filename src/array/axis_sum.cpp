#include "array/axis_sum.hpp"
#include "array/axis_sum_kernel.hpp"
#include "array/storage.hpp"
#include "comm/mesh_state.hpp"
#include "comm/vector_sum.hpp"
#include "core/strided.hpp"

#include <kshard/array/detail/assign.hpp>
#include <kshard/array/statistics.hpp>

namespace kshard::detail {
namespace {

/// Sums the elements of `summed` at each index of `kept`. To keep all threads busy, each sum may be left
/// in several parts: part `p` of sum `m` goes to `out[p * kept.size() + m]`.
template <class T, class Total>
struct PartialSums {
  const T* in;
  Widen<Total> convert;
  Total* out;
  Offsets<1> kept;
  Offsets<1> summed;
  Index parts;
  bool sums_rows;  // whether the summed axes are the ones along which addresses are closest

  static Index offset(const Offsets<1>& offsets, Index flat) { return offsets.locate(flat).at[0]; }

  /// The results from `begin` to `end`, on one host thread.
  void on_host(Index begin, Index end) const {
    constexpr Index tile = 1024;
    const Cuts shares = Cuts::even(summed.size(), static_cast<int>(parts));
    for_each_row(kept.row_length(), begin, end, [&](Index flat, Index count) {
      const auto part = static_cast<int>(flat / kept.size());
      const T* const first = in + offset(kept, flat % kept.size());
      for (Index j = 0; j < count; j += sums_rows ? 1 : tile) {
        const T* const start = first + j * kept.row_stride(0);
        if (sums_rows) {
          out[flat + j] = sum_of_rows(start, shares.begin(part), shares.end(part));
        } else {
          sum_of_columns(out + flat + j, start, std::min(tile, count - j), shares.begin(part), shares.end(part));
        }
      }
    });
  }

  Total sum_of_rows(const T* first, Index begin, Index end) const {
    Lanes lanes(Reducer{Total(0), Add()});
    for_each_row(summed.row_length(), begin, end, [&](Index k, Index count) {
      const Index step = summed.row_stride(0);
      const T* const row = first + offset(summed, k);
      lanes.take([row, wide = convert](Index j) { return wide(row[j]); }, 0, count * step, step);
    });
    return lanes.total();
  }

  void sum_of_columns(Total* totals, const T* first, Index width, Index begin, Index end) const {
    std::fill_n(totals, width, Total(0));
    const Index step = kept.row_stride(0);
    const Widen<Total> wide = convert;  // which no store to the totals can change
    for (Index k = begin; k < end; ++k) {
      const T* const row = first + offset(summed, k);
      for (Index j = 0; j < width; ++j) totals[j] = Add()(totals[j], wide(row[j * step]));
    }
  }
};

template <class T, class Total>
void sum_as_gpu(Queue& queue, const std::string& label, const PartialSums<T, Total>& work, const SumSplit& split) {
  const Slabs sums = launches_over(queue.tuning(), work.kept.extents());
  const Slabs terms = launches_over(queue.tuning(), work.summed.extents());
  Total* out = work.out;
  for (Index s = 0; s < sums.count(); out += sums[s++].shape().size()) {
    for (Index t = 0; t < terms.count(); ++t) {
      SumBlock<T, Total> kernel(work.in, work.kept, sums[s], work.summed, terms[t], split);
      kernel.convert = work.convert;
      kernel.out = out;
      kernel.part_stride = work.kept.size();
      kernel.adds = t > 0;
      launch_blocks(queue, label, kernel.blocks(), block_threads * Index{sizeof(Total)}, kernel);
    }
  }
}

/// Writes the sums densely to `out`. Neither set of axes is empty.
template <class T, class Total>
void sum_shard(Queue& queue, Total* out, const T* in, Index bias, const Offsets<1>& kept, const Offsets<1>& summed,
               bool may_split = true) {
  static const std::string label = "kshard::sum";
  const bool sums_rows = summed.size() > 1 && (kept.size() == 1 || summed.row_stride(0) < kept.row_stride(0));
  SumSplit split;
  if (has_gpu_loops(queue)) {
    split = SumSplit::choose(queue.tuning(), kept.size(), summed.size(), sums_rows);
  } else if (may_split && kept.size() < Index{64} * queue.tuning().host_threads) {
    split.parts = std::clamp<Index>(summed.size() / 32, 1, queue.tuning().host_threads);
  }
  const Index results = split.parts * kept.size();
  const Memory partial = queue.borrow(Space::device, split.parts > 1 ? results * Index{sizeof(Total)} : 0);
  Total* const target = split.parts > 1 ? partial.as<Total>() : out;
  const PartialSums<T, Total> sums{in, {bias}, target, kept, summed, split.parts, sums_rows};
  if (has_gpu_loops(queue)) {
    if constexpr (is_asynchronous) sum_as_gpu(queue, label, sums, split);
  } else if constexpr (!on_gpu) {
    on_threads(queue, label, results, [&](int /*thread*/, Index begin, Index end) { sums.on_host(begin, end); });
  }
  if (split.parts == 1) return;
  sum_shard<Total, Total>(queue, out, target, 0, Offsets<1>({kept.size()}, Dims{1}),
                          Offsets<1>({split.parts}, Dims{kept.size()}), false);
}

std::vector<int> summed_axes(const char* call, const AnyArray& array, const AlongAxes& along) {
  std::vector<int> summed = in_call(call, [&] { return distinct_axes(array, along.axes); });
  if (summed.empty()) summed = first_axes(array.rank());
  std::sort(summed.begin(), summed.end());
  network_of(array.mesh()).enter(call, "of", array, "along", summed, "keepdims", along.keeps_dims, "ddof", along.ddof);
  return summed;
}

}  // namespace

AxisReduction::AxisReduction(const char* call, const AnyArray& array, const AlongAxes& along)
    : region_(call),
      call_(call),
      array_(array),
      summed_(summed_axes(call, array, along)),
      keeps_dims_(along.keeps_dims) {}

double AxisReduction::count() const {
  double product = 1;
  for (const int d : summed_) product *= static_cast<double>(array_.shape()[d]);
  return product;
}

Dims AxisReduction::on_reduced_axes(Dims dims, Index value) const {
  for (const int d : summed_) dims[d] = value;
  return dims;
}

Sharding AxisReduction::sharding() const {
  std::vector<int> dims = first_axes(array_.rank());
  for (const int d : summed_) dims[static_cast<std::size_t>(d)] = -1;
  return {array_.mesh(), array_.sharding().partition().select(dims)};
}

AnyArray AxisReduction::allocate(const ElementType& type) const {
  return detail::allocate(call_, type, on_reduced_axes(array_.shape(), 1), sharding(), {}, Zeroed::nothing,
                          array_.names());
}

AnyArray AxisReduction::borrow(const ElementType& type) const {
  return borrow_array(type, on_reduced_axes(array_.shape(), 1), sharding());
}

void AxisReduction::sum_cells(const Strided& totals, const Strided& cells) const {
  if (cells.extents.size() == 0) return clear(queue_of(array_), totals);
  Dims terms = Dims::filled(cells.extents.rank(), 1);
  for (const int d : summed_) terms[d] = cells.extents[d];
  dispatch_by_size(cells.type.scalar, [&](auto tag) {
    using T = typename decltype(tag)::Type;
    sum_shard(queue_of(array_), operand<Accumulator<T>>(totals).first, operand<const T>(cells).first,
              bias_of(cells.type), Offsets<1>(totals.extents, cells.strides), Offsets<1>(terms, cells.strides));
  });
}

void AxisReduction::sum_over_ranks(const AnyArray& totals) const {
  AxisList axes;
  for (const int d : summed_) axes.insert(axes.end(), array_.layout().axes(d).begin(), array_.layout().axes(d).end());
  all_reduce_sum(network_of(array_.mesh()), axes, totals.state().memory, totals.element_type());
}

AnyArray AxisReduction::finish(const AnyArray& result) const {
  return keeps_dims_ ? result : squeeze(result, {summed_.begin(), summed_.end()});
}

AnyArray sum_on_device(const char* call, const AnyArray& out, const Mesh& mesh, const Layout& layout,
                       const ElementType& type, Index count, FunctionRef<void(void*)> sum_locally) {
  network_of(mesh).enter(call, "into", out, "of", count, type);
  expect_one_context(call, mesh, out.mesh());
  if (out.mesh() != mesh || out.shape()[0] != count || out.layout().cuts(0).blocks() > 1) {
    fail("{}: the result must be a replicated array of {} on the inputs' mesh, and is {}", call, count, to_string(out));
  }
  AnyArray totals = borrow_array(type, {count}, replicated(mesh));
  const Strided& cells = totals.state().storage;
  const bool has_terms = layout.replica(mesh.rank()) == 0 && layout.box(mesh.rank()).shape().size() > 0;
  has_terms ? sum_locally(cells.data) : clear(queue_of(mesh), cells);
  const AxisList axes = first_axes(static_cast<int>(mesh.grid().axes().size()));
  all_reduce_sum(network_of(mesh), axes, totals.state().memory, type);
  return totals;
}

AnyArray sum_along(const AnyArray& array, const AlongAxes& along) {
  const AxisReduction reduction("sum", array, along);
  return dispatch(array.element_type().scalar, [&](auto tag) {
    using T = typename decltype(tag)::Type;
    using Total = Accumulator<T>;
    constexpr bool rounds = !std::is_same_v<Total, SumOf<T>>;
    const AnyArray result = reduction.allocate(element_type<SumOf<T>>());
    const AnyArray totals = rounds ? reduction.borrow(element_type<Total>()) : result;
    reduction.sum_cells(totals.state().storage, array.state().interior);
    reduction.sum_over_ranks(totals);
    if constexpr (rounds)
      assign<SumOf<T>>(queue_of(array), "kshard::sum", result.state().storage, Identity(),
                       operand<const Total>(totals.state().storage));
    return reduction.finish(result);
  });
}

}  // namespace kshard::detail
