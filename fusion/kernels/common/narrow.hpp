// Conversions of the 16-bit floats, which kernels hold as bits. They round to nearest, and to even on a tie.
#pragma once

#include "fusion/kernels/common/types.hpp"

namespace fuselage::parts {

#ifdef __CUDA_ARCH__

FL_INLINE float from_f16(f16 bits) {
  float x;
  asm("cvt.f32.f16 %0, %1;" : "=f"(x) : "h"(bits));
  return x;
}

FL_INLINE f16 to_f16(float x) {
  f16 bits;
  asm("cvt.rn.f16.f32 %0, %1;" : "=h"(bits) : "f"(x));
  return bits;
}

#else

FL_INLINE float from_f16(f16 bits) {
  const u32 size = bits & 0x7fffU;
  const u32 normal = (size << 13) + (size >= 0x7c00 ? 224U << 23 : 112U << 23);
  const u32 subnormal = bit_cast<u32>(float(int(size)) * 0x1p-24F);
  return bit_cast<float>((bits & 0x8000U) << 16 | (size < 0x400 ? subnormal : normal));
}

FL_INLINE f16 to_f16(float x) {
  const u32 size = bit_cast<u32>(x) & 0x7fffffffU;
  const u32 normal = (size - (112U << 23) + 0xfff + (size >> 13 & 1)) >> 13;
  const u32 subnormal = bit_cast<u32>(bit_cast<float>(size) + 0.5F) - 0x3f000000U;  // The sum's last bit is 2^-24.
  const u32 finite = size < 113U << 23 ? subnormal : normal < 0x7c00 ? normal : 0x7c00;
  return f16((bit_cast<u32>(x) >> 16 & 0x8000U) | (size > 0x7f800000U ? 0x7e00U : finite));
}

#endif

FL_INLINE float from_bf16(bf16 bits) { return bit_cast<float>(u32(bits) << 16); }

FL_INLINE bf16 to_bf16(float x) {
  const u32 bits = bit_cast<u32>(x);
  return bf16(x != x ? 0x7fc0 : (bits + 0x7fff + (bits >> 16 & 1)) >> 16);
}

// An inexact result gets an odd last bit, so that rounding it again gives what one rounding would.
FL_INLINE float round_to_odd(double x) {
  const auto nearest = float(x);
  const bool overshoots = x < 0 ? nearest < x : nearest > x;
  return bit_cast<float>((bit_cast<u32>(nearest) - overshoots) | u32(nearest != x));
}

FL_INLINE f16 to_f16(double x) { return to_f16(round_to_odd(x)); }
FL_INLINE bf16 to_bf16(double x) { return to_bf16(round_to_odd(x)); }

}  // namespace fuselage::parts
