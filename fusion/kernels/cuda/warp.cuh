// Scans across the lanes of a warp.
#pragma once

#include "fusion/kernels/common/scan.hpp"
#include "fusion/kernels/cuda/grid.cuh"

namespace fuselage::parts {

constexpr u32 all_lanes = ~0U;

FL_INLINE int lane() { return threadIdx.x % 32; }
FL_INLINE int warp() { return threadIdx.x / 32; }

template <class T>
FL_INLINE stretch<T> from_lane(const stretch<T>& own, int source) {
  auto bits = bit_cast<items<u32, sizeof own / 4>>(own);
  constexpr int words = (sizeof(T) + 5) / 4;  // up to the flags
#pragma unroll(words <= 16 ? words : 1)
  for (int i = 0; i < words; ++i) bits[i] = __shfl_sync(all_lanes, bits[i], source);
  return bit_cast<stretch<T>>(bits);
}

// Inclusive, within teams of `team` lanes.
template <class Scan>
FL_INLINE auto scan_lanes(const Scan& scan, typename Scan::state own, int team = 32) {
#pragma unroll 1
  for (int distance = 1; distance < team; distance *= 2) {
    const auto earlier = from_lane(own, lane() - distance);
    if ((lane() & (team - 1)) >= distance) own = scan.join(earlier, own);
  }
  return own;
}

// Turns the result of `scan_lanes` into what comes before each lane.
template <class T>
FL_INLINE stretch<T> before_lane(const stretch<T>& scanned, int team = 32) {
  stretch<T> before = from_lane(scanned, lane() - 1);
  if ((lane() & (team - 1)) == 0) before.any = before.closed = false;
  return before;
}

}  // namespace fuselage::parts
