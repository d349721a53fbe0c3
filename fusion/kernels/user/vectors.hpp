// CUDA's float2 and its kin for source functors, where the compiler lacks them.
#pragma once

#include "fusion/kernels/user/standard.hpp"

// clang-format off
namespace user {

#ifdef __CUDACC_RTC__
#define FL_VECTORS(name, T) using ::name##1, ::name##2, ::name##3, ::name##4;
#else
#define FL_VECTORS(name, T) \
  struct name##1 { T x; }; \
  struct alignas(2 * sizeof(T)) name##2 { T x, y; }; \
  struct name##3 { T x, y, z; }; \
  struct alignas(sizeof(T) < 4 ? 4 * sizeof(T) : 16) name##4 { T x, y, z, w; }; \
  inline name##1 make_##name##1(T x) { return {x}; } \
  inline name##2 make_##name##2(T x, T y) { return {x, y}; } \
  inline name##3 make_##name##3(T x, T y, T z) { return {x, y, z}; } \
  inline name##4 make_##name##4(T x, T y, T z, T w) { return {x, y, z, w}; }
#endif
FL_VECTORS(char, signed char) FL_VECTORS(uchar, unsigned char) FL_VECTORS(short, short) FL_VECTORS(ushort, unsigned short)
FL_VECTORS(int, int) FL_VECTORS(uint, unsigned) FL_VECTORS(long, long) FL_VECTORS(ulong, unsigned long)
FL_VECTORS(longlong, long long) FL_VECTORS(ulonglong, unsigned long long) FL_VECTORS(float, float) FL_VECTORS(double, double)
#undef FL_VECTORS

}  // namespace user
// clang-format on
