// The lesser and the greater of two floats. All put -0 below +0, and so commute.
#pragma once

#include "fusion/kernels/common/types.hpp"

namespace fuselage::parts {

// A NaN wins. The two picks differ only over zeros and NaNs, which the union of their bits settles.
template <class Bits, class T>
FL_INLINE T lesser(T a, T b) {
  return bit_cast<T>(bit_cast<Bits>(a < b ? a : b) | bit_cast<Bits>(b < a ? b : a));
}

template <class Bits, class T>
FL_INLINE T greater(T a, T b) {
  const Bits one = bit_cast<Bits>(a > b ? a : b);
  const Bits other = bit_cast<Bits>(b > a ? b : a);
  return bit_cast<T>((one & other) | ((one | other) & ~Bits(0) >> 1));
}

// clang-format off
FL_INLINE double minimum(double a, double b) { return lesser<u64>(a, b); }
FL_INLINE double maximum(double a, double b) { return greater<u64>(a, b); }
#if __CUDA_ARCH__ >= 800
FL_INLINE float minimum(float a, float b) { asm("min.NaN.f32 %0, %0, %1;" : "+f"(a) : "f"(b)); return a; }
FL_INLINE float maximum(float a, float b) { asm("max.NaN.f32 %0, %0, %1;" : "+f"(a) : "f"(b)); return a; }
#else
FL_INLINE float minimum(float a, float b) { return lesser<u32>(a, b); }
FL_INLINE float maximum(float a, float b) { return greater<u32>(a, b); }
#endif

// A NaN loses.
#ifdef __CUDACC__
template <class T> FL_INLINE T lower_number(T a, T b) { return fmin(a, b); }
template <class T> FL_INLINE T higher_number(T a, T b) { return fmax(a, b); }
#else
template <class T> FL_INLINE T lower_number(T a, T b) { return minimum(a != a ? b : a, b != b ? a : b); }
template <class T> FL_INLINE T higher_number(T a, T b) { return maximum(a != a ? b : a, b != b ? a : b); }
#endif
// clang-format on

}  // namespace fuselage::parts
