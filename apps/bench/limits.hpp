#pragma once

// What the machine's memory allows, for the cases that are bound by it.

#include "bench/benchmark.hpp"

namespace kshard::bench {

/// Enters the times in which all threads read `bytes` of each shard. Each reads from 1, 3 or 4 places at once; which is
/// fastest depends on the processor.
void enter_read_limits(Benchmark& benchmark, const std::vector<const void*>& shards, Index bytes);

/// `memcpy`, on all threads.
void copy_memory(void* target, const void* source, Index bytes);

}  // namespace kshard::bench
