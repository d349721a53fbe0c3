// Philox4x32-10, of Salmon, Moraes, Dror and Shaw, "Parallel random numbers: as easy as 1, 2, 3" (2011).
#pragma once

#include "fusion/kernels/common/types.hpp"

namespace fuselage::parts {

struct wide_product {
  u32 low, high;

  // Left to itself, NVRTC multiplies twice, or carries 64-bit values from one round to the next.
  FL_INLINE wide_product(u32 a, u32 b) {
#ifdef __CUDA_ARCH__
    asm("{ .reg .b64 both; mul.wide.u32 both, %2, %3; mov.b64 {%0, %1}, both; }"
        : "=r"(low), "=r"(high)
        : "r"(a), "r"(b));
#else
    low = a * b;
    high = u32(u64(a) * b >> 32);
#endif
  }
};

struct philox_block {
  u64 low;
  u64 high;
};

FL_INLINE philox_block philox(u64 counter_low, u64 counter_high, u64 key) {
  u32 a = u32(counter_low);
  u32 b = u32(counter_low >> 32);
  u32 c = u32(counter_high);
  u32 d = u32(counter_high >> 32);
#ifdef __CUDA_ARCH__
#pragma unroll
#else
#pragma GCC unroll 10
#endif
  for (u32 round = 0; round < 10; ++round) {
    const wide_product from_a(a, 0xd2511f53U);
    const wide_product from_c(c, 0xcd9e8d57U);
    a = from_c.high ^ b ^ (u32(key) + round * 0x9e3779b9U);
    c = from_a.high ^ d ^ (u32(key >> 32) + round * 0xbb67ae85U);
    b = from_c.low;
    d = from_a.low;
  }
  return {u64(b) << 32 | a, u64(d) << 32 | c};
}

}  // namespace fuselage::parts
