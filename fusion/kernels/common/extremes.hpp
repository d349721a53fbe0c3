// The lesser and the greater of two floats. All put -0 below +0, and so commute.
#pragma once

#include "fusion/kernels/common/integers.hpp"

namespace fuselage::parts {

// `first ? a : b` with no branch. g++ would copy code into both arms of one, and then fail to vectorise it.
template <class T>
FL_INLINE auto bits_of_either(bool first, T a, T b) {
  using bits = decltype(as_unsigned(a));
  return (bit_cast<bits>(a) & (0 - bits(first))) | (bit_cast<bits>(b) & (bits(first) - 1));
}

// If either is NaN, so is the result. The two picks differ only over zeros and NaNs, which the union of their bits
// settles.
template <class T>
FL_INLINE T lesser(T a, T b) {
  return bit_cast<T>(bits_of_either(a < b, a, b) | bits_of_either(b < a, b, a));
}

template <class T>
FL_INLINE T greater(T a, T b) {
  const auto one = bits_of_either(a > b, a, b);
  const auto other = bits_of_either(b > a, b, a);
  return bit_cast<T>((one & other) | ((one | other) << 1 >> 1));
}

// clang-format off
FL_INLINE double minimum(double a, double b) { return lesser(a, b); }
FL_INLINE double maximum(double a, double b) { return greater(a, b); }
#if __CUDA_ARCH__ >= 800
FL_INLINE float minimum(float a, float b) { asm("min.NaN.f32 %0, %0, %1;" : "+f"(a) : "f"(b)); return a; }
FL_INLINE float maximum(float a, float b) { asm("max.NaN.f32 %0, %0, %1;" : "+f"(a) : "f"(b)); return a; }
#else
FL_INLINE float minimum(float a, float b) { return lesser(a, b); }
FL_INLINE float maximum(float a, float b) { return greater(a, b); }
#endif

// If one is NaN, the result is the other.
#ifdef __CUDACC__
template <class T> FL_INLINE T lower_number(T a, T b) { return fmin(a, b); }
template <class T> FL_INLINE T higher_number(T a, T b) { return fmax(a, b); }
#else
template <class T> FL_INLINE T or_else(T a, T b) { return bit_cast<T>(bits_of_either(a == a, a, b)); }
template <class T> FL_INLINE T lower_number(T a, T b) { return minimum(or_else(a, b), or_else(b, a)); }
template <class T> FL_INLINE T higher_number(T a, T b) { return maximum(or_else(a, b), or_else(b, a)); }
#endif
// clang-format on

}  // namespace fuselage::parts
