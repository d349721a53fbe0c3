// The atomic operations, by the compiler's builtins.
#pragma once

#include "fusion/kernels/common/atomic.hpp"

namespace fuselage::parts {

template <class Word>
FL_INLINE Word compare_exchange(Word* item, Word expected, Word desired) {
  return __sync_val_compare_and_swap(item, expected, desired);
}

template <class T>
FL_INLINE T atomic_add(T& item, T x) {
  if constexpr (requires { x % x; }) {
    return __atomic_fetch_add(&item, x, __ATOMIC_RELAXED);
  } else {
    return atomic_update(item, [x](T v) { return v + x; });
  }
}

// clang-format off
template <class T> FL_INLINE T atomic_min(T& item, T x) { return atomic_update(item, [x](T v) { return x < v ? x : v; }); }
template <class T> FL_INLINE T atomic_max(T& item, T x) { return atomic_update(item, [x](T v) { return v < x ? x : v; }); }
template <class T> FL_INLINE T atomic_and(T& item, T x) { return __atomic_fetch_and(&item, x, __ATOMIC_RELAXED); }
template <class T> FL_INLINE T atomic_or(T& item, T x) { return __atomic_fetch_or(&item, x, __ATOMIC_RELAXED); }
template <class T> FL_INLINE T atomic_xor(T& item, T x) { return __atomic_fetch_xor(&item, x, __ATOMIC_RELAXED); }
template <class T> FL_INLINE T atomic_exchange(T& item, T x) { return atomic_update(item, [x](T) { return x; }); }
// clang-format on

}  // namespace fuselage::parts
