#include "core/late_work.hpp"
#include "particles/rows.hpp"
#include "platform/job.hpp"

#ifdef KOKKOS_ENABLE_CUDA
#include <cub/device/device_radix_sort.cuh>
#endif

namespace kshard::detail::swarm {

template <class Key>
RowList sort_pairs(Queue& queue, Key* keys, const RowList& rows, int bits) {
#ifdef KOKKOS_ENABLE_CUDA
  const Memory other_keys = queue.borrow(Space::device, rows.size * Index{sizeof(Key)});
  const RowList other_rows(queue, rows.size);
  cub::DoubleBuffer<Key> key_buffers(keys, other_keys.as<Key>());
  cub::DoubleBuffer<Row> row_buffers(rows.data(), other_rows.data());
  std::size_t bytes = 0;
  const auto sort = [&](void* workspace) {
    const cudaError_t status =
        cub::DeviceRadixSort::SortPairs(workspace, bytes, key_buffers, row_buffers, static_cast<int>(rows.size), 0,
                                        bits, queue.instance().cuda_stream());
    if (status != cudaSuccess) abort_job(fmt::format("CUB's sort failed: {}", cudaGetErrorString(status)));
  };
  cudaGetLastError();  // or CUB would report a failure that the program has dealt with
  sort(nullptr);       // only finds `bytes`
  const Memory workspace = queue.borrow(Space::device, std::max<Index>(static_cast<Index>(bytes), 1));
  submit(queue, [&] { sort(workspace.data()); });  // a GPU's tasks are not put off, so the buffers are chosen here
  return row_buffers.Current() == rows.data() ? rows : other_rows;
#else
  const Key mask = std::numeric_limits<Key>::max() >> (std::numeric_limits<Key>::digits - bits);
  submit(queue, [=, first = rows.data(), count = rows.size] {
    std::stable_sort(first, first + count, [&](Row a, Row b) { return (keys[a] & mask) < (keys[b] & mask); });
  });
  return rows;
#endif
}

template RowList sort_pairs(Queue&, std::uint32_t*, const RowList&, int);
template RowList sort_pairs(Queue&, std::uint64_t*, const RowList&, int);

}  // namespace kshard::detail::swarm
