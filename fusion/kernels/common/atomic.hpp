// The atomic operations that are built on a device's `compare_exchange`. Each gives the value from before.
#pragma once

#include "fusion/kernels/common/extremes.hpp"
#include "fusion/kernels/common/integers.hpp"

namespace fuselage::parts {

template <class T>
using word_of = decltype(as_unsigned(T()));

template <class Word>
FL_INLINE Word compare_exchange(Word* item, Word expected, Word desired);

template <class T>
FL_INLINE T atomic_compare_exchange(T& item, T expected, T desired) {
  using word = word_of<T>;
  return bit_cast<T>(
      compare_exchange(reinterpret_cast<word*>(&item), bit_cast<word>(expected), bit_cast<word>(desired)));
}

template <class T, class Next>
FL_INLINE T atomic_update(T& item, const Next& next) {
  for (T seen = const_cast<volatile T&>(item);;) {
    const T before = atomic_compare_exchange(item, seen, next(seen));
    if (bit_cast<word_of<T>>(before) == bit_cast<word_of<T>>(seen)) return before;
    seen = before;
  }
}

// clang-format off
FL_INLINE float atomic_min(float& item, float x) { return atomic_update(item, [x](float v) { return minimum(v, x); }); }
FL_INLINE float atomic_max(float& item, float x) { return atomic_update(item, [x](float v) { return maximum(v, x); }); }
FL_INLINE double atomic_min(double& item, double x) { return atomic_update(item, [x](double v) { return minimum(v, x); }); }
FL_INLINE double atomic_max(double& item, double x) { return atomic_update(item, [x](double v) { return maximum(v, x); }); }
// clang-format on

}  // namespace fuselage::parts
