#include "array/axis_sum_kernel.hpp"
#include "array/storage.hpp"
#include "comm/mesh_state.hpp"
#include "comm/team_sum.hpp"
#include "core/dispatch.hpp"
#include "core/strided.hpp"

#include <kshard/array/detail/assign.hpp>
#include <kshard/array/statistics.hpp>

namespace kshard::detail {
namespace {

/// Sums the elements of `summed` at each index of `kept`, on the host. To keep all threads busy, each sum may be left
/// in several parts: part `p` of sum `m` goes to `out[p * kept.size() + m]`.
template <class T, class Total>
struct PartialSums {
  const T* in;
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
      lanes.take(StoredValues<T>{first + offset(summed, k)}, 0, count * step, step);
    });
    return lanes.total();
  }

  void sum_of_columns(Total* totals, const T* first, Index width, Index begin, Index end) const {
    std::fill_n(totals, width, Total(0));
    const Index step = kept.row_stride(0);
    for (Index k = begin; k < end; ++k) {
      const T* const row = first + offset(summed, k);
      for (Index j = 0; j < width; ++j) totals[j] = Add()(totals[j], Convert<Total>()(row[j * step]));
    }
  }
};

template <class T, class Total>
void sum_as_gpu(const std::string& label, Total* out, const T* in, const Offsets<1>& kept, const Offsets<1>& summed,
                const SumSplit& split) {
  const Slabs sums = launches_over(kept.extents());
  const Slabs terms = launches_over(summed.extents());
  for (Index s = 0; s < sums.count(); out += sums[s++].shape().size()) {
    for (Index t = 0; t < terms.count(); ++t) {
      SumBlock<T, Total> kernel(in, kept, sums[s], summed, terms[t], split);
      kernel.out = out;
      kernel.part_stride = kept.size();
      kernel.adds = t > 0;
      launch_blocks(label, kernel.blocks(), block_threads * Index{sizeof(Total)}, kernel);
    }
  }
}

/// Writes the sums densely to `out`. Neither set of axes is empty.
template <class T, class Total>
void sum_shard(Total* out, const T* in, const Offsets<1>& kept, const Offsets<1>& summed, bool may_split = true) {
  static const std::string label = "kshard::sum";
  const bool sums_rows = summed.size() > 1 && (kept.size() == 1 || summed.row_stride(0) < kept.row_stride(0));
  SumSplit split;
  if (gpu_style()) {
    split = SumSplit::choose(kept.size(), summed.size(), sums_rows);
  } else if (may_split && kept.size() < Index{64} * thread_count()) {
    split.parts = std::clamp<Index>(summed.size() / 32, 1, thread_count());
  }
  const Index results = split.parts * kept.size();
  const Memory partial = borrow(Space::device, split.parts > 1 ? results * Index{sizeof(Total)} : 0);
  Total* const target = split.parts > 1 ? partial.as<Total>() : out;
  if (gpu_style()) {
    sum_as_gpu(label, target, in, kept, summed, split);
  } else if constexpr (!on_gpu) {
    const PartialSums<T, Total> sums{in, target, kept, summed, split.parts, sums_rows};
    on_threads(label, results, [&](int /*thread*/, Index begin, Index end) { sums.on_host(begin, end); });
  }
  if (split.parts == 1) return;
  sum_shard<Total, Total>(out, target, Offsets<1>({kept.size()}, Dims{1}), Offsets<1>({split.parts}, Dims{kept.size()}),
                          false);
}

Offsets<1> offsets_along(const Strided& cells, const std::vector<int>& dims) {
  Dims extents;
  Dims strides;
  for (const int d : dims) {
    extents.push_back(cells.extents[d]);
    strides.push_back(cells.strides[d]);
  }
  return Offsets<1>(extents, strides);
}

template <class T>
void sum_into(const AnyArray& result, const AnyArray& array, const std::vector<int>& kept,
              const std::vector<int>& summed) {
  using Total = Accumulator<T>;
  constexpr bool rounds = !std::is_same_v<Total, SumOf<T>>;
  const AnyArray wide = rounds ? borrow_array(element_type<Total>(), result.shape(), result.sharding()) : result;
  const Strided& totals = wide.state().storage;
  const Strided& cells = array.state().interior;
  if (cells.extents.size() == 0) {
    clear(totals);
  } else {
    sum_shard(operand<Total>(totals).first, operand<const T>(cells).first, offsets_along(cells, kept),
              offsets_along(cells, summed));
  }
  AxisList axes;
  for (const int d : summed) axes.insert(axes.end(), array.layout().axes(d).begin(), array.layout().axes(d).end());
  all_reduce_sum(network_of(array.mesh()), axes, totals);
  if constexpr (rounds)
    assign<SumOf<T>>("kshard::sum", result.state().storage, Identity(), operand<const Total>(totals));
}

}  // namespace

AnyArray sum_along(const AnyArray& array, const std::vector<Axis>& axes) {
  std::vector<int> summed = in_call("sum", [&] { return distinct_axes(array, axes); });
  std::sort(summed.begin(), summed.end());
  network_of(array.mesh()).enter("sum", "of", array, "along", summed);
  std::vector<int> kept;
  Dims shape;
  for (int d = 0; d < array.rank(); ++d) {
    if (std::binary_search(summed.begin(), summed.end(), d)) continue;
    kept.push_back(d);
    shape.push_back(array.shape()[d]);
  }
  const Sharding sharding(array.mesh(), array.sharding().partition().select(kept));
  return dispatch(array.element_type().scalar, [&](auto tag) {
    using T = typename decltype(tag)::Type;
    AnyArray result =
        allocate("sum", element_type<SumOf<T>>(), shape, sharding, {}, Zeroed::nothing, names_of(array, kept));
    sum_into<T>(result, array, kept, summed);
    return result;
  });
}

}  // namespace kshard::detail
