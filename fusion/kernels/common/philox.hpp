// Philox4x32-10, of Salmon, Moraes, Dror and Shaw, "Parallel random numbers: as easy as 1, 2, 3" (2011).
#pragma once

#include "fusion/kernels/common/divider.hpp"

namespace fuselage::parts {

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
    const u32 next_a = multiply_high(c, 0xcd9e8d57U) ^ b ^ (u32(key) + round * 0x9e3779b9U);
    const u32 next_c = multiply_high(a, 0xd2511f53U) ^ d ^ (u32(key >> 32) + round * 0xbb67ae85U);
    b = c * 0xcd9e8d57U;
    d = a * 0xd2511f53U;
    a = next_a;
    c = next_c;
  }
  return {u64(b) << 32 | a, u64(d) << 32 | c};
}

}  // namespace fuselage::parts
