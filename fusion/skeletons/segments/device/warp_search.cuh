// Finds both ends of a range at once.
#pragma once

#include "fusion/kernels/cuda/warp.cuh"

namespace fuselage::parts {

// `first_failing` by each half of a warp, whose lanes try 16 positions at once. All 32 lanes call it.
struct half_warp_search {
  template <class Holds>
  FL_INLINE i64 operator()(i64 low, i64 high, const Holds& holds) const {
    while (__any_sync(all_lanes, low < high)) {
      const i64 stride = (high - low) / 16 + 1;
      const i64 tried = low + (lane() % 16 + 1) * stride - 1;
      const u32 failing = __ballot_sync(all_lanes, tried >= high || !holds(tried)) >> (lane() & 16);
      low += (__ffs(failing | 1 << 15) - 1) * stride;
      high = min(high, low + stride - 1);
    }
    return low;
  }
};

}  // namespace fuselage::parts
