#pragma once

#include <kshard/vendor/compiler.hpp>

#include <type_traits>

namespace kshard::detail {

#if KSHARD_X86 && !defined(__AVX512F__)

// `target_clones` would do this for a plain function, but takes no templates in Clang 14, and does not inline callees.
template <class F>
__attribute__((target("avx2,fma"), flatten)) void with_avx2(const F& f) {
  f();
}

template <class F>
__attribute__((target("avx512f,avx512bw,avx512dq,avx512vl,fma"), flatten)) void with_avx512(const F& f) {
  f();
}

/// Runs `f`, with all that it calls inlined and compiled for the widest vectors that the processor has.
template <class F>
void with_best_instructions(const F& f) {
  if (__builtin_cpu_supports("avx512bw") && __builtin_cpu_supports("avx512dq") && __builtin_cpu_supports("avx512vl")) {
    return with_avx512(f);
  }
  if (__builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma")) return with_avx2(f);
  f();
}

#else

template <class F>
void with_best_instructions(const F& f) {
  f();
}

#endif

/// The same for work on `float` or `double`. Other types are not worth compiling three times.
template <class T, class F>
void with_best_instructions_for(const F& f) {
  if constexpr (std::is_floating_point_v<T>) {
    with_best_instructions(f);
  } else {
    f();
  }
}

}  // namespace kshard::detail
