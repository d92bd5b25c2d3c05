#include "core/fail.hpp"
#include "core/protection.hpp"
#include "particles/sort_pairs.hpp"
#include "platform/job.hpp"

#ifdef KOKKOS_ENABLE_CUDA
#include <cub/device/device_radix_sort.cuh>
#endif

namespace kshard::detail::swarm {

#ifdef KOKKOS_ENABLE_CUDA

template <class Key>
RowList sort_pairs(Key* keys, const RowList& rows, int bits) {
  const Memory other_keys = unconverted_queue().borrow(Space::device, rows.size() * Index{sizeof(Key)});
  const RowList other_rows(rows.size());
  cub::DoubleBuffer<Key> key_buffers(keys, other_keys.as<Key>());
  cub::DoubleBuffer<Row> row_buffers(rows.data(), other_rows.data());
  std::size_t bytes = 0;
  const auto sort = [&](void* workspace) {
    const cudaError_t status =
        cub::DeviceRadixSort::SortPairs(workspace, bytes, key_buffers, row_buffers, static_cast<int>(rows.size()), 0,
                                        bits, ExecutionSpace().cuda_stream());
    if (status != cudaSuccess) abort_job(fmt::format("CUB's sort failed: {}", cudaGetErrorString(status)));
  };
  cudaGetLastError();  // or CUB would report a failure that the program has dealt with
  sort(nullptr);       // only finds `bytes`
  const Memory workspace = unconverted_queue().borrow(Space::device, std::max<Index>(static_cast<Index>(bytes), 1));
  sort(workspace.data());
  return row_buffers.Current() == rows.data() ? rows : other_rows;
}

#else

template <class Key>
RowList sort_pairs(Key* keys, const RowList& rows, int bits) {
  const Key mask = std::numeric_limits<Key>::max() >> (std::numeric_limits<Key>::digits - bits);
  const DeviceAccess access;
  std::vector<std::pair<Key, Row> > pairs;
  pairs.reserve(static_cast<std::size_t>(rows.size()));
  for (Index i = 0; i < rows.size(); ++i) pairs.emplace_back(keys[i] & mask, rows.data()[i]);
  std::stable_sort(pairs.begin(), pairs.end(), [](const auto& a, const auto& b) { return a.first < b.first; });
  std::transform(pairs.begin(), pairs.end(), rows.data(), [](const auto& pair) { return pair.second; });
  return rows;
}

#endif

template RowList sort_pairs(std::uint32_t*, const RowList&, int);
template RowList sort_pairs(std::uint64_t*, const RowList&, int);

}  // namespace kshard::detail::swarm
