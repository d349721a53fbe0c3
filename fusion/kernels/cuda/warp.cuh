// Scans across the lanes of a warp.
#pragma once

#include "fusion/kernels/common/scan.hpp"
#include "fusion/kernels/cuda/grid.cuh"

namespace fuselage::parts {

#ifndef LANE_UNROLL_  // TUNE
#define LANE_UNROLL_ 8
#endif
#ifndef RUN_UNROLL_
#define RUN_UNROLL_ 1
#endif
#ifndef NO_LOOK
#define NO_LOOK 0
#endif
constexpr int LANE_UNROLL = LANE_UNROLL_, RUN_UNROLL = RUN_UNROLL_;
constexpr u32 all_lanes = ~0U;

FL_INLINE int lane() { return threadIdx.x % 32; }

// The shuffle tells the compiler that all lanes agree, so it need not allow for their parting.
FL_INLINE int find_warp() { return __shfl_sync(all_lanes, threadIdx.x / 32, 0); }

template <class T>
using words = items<u32, (sizeof(T) + 3) / 4>;

template <class T>
FL_INLINE words<T> words_of(const T& value) {
  words<T> bits{};
  memcpy(&bits, &value, sizeof value);
  return bits;
}

template <class T>
FL_INLINE stretch<T> stretch_of(const words<T>& bits, u32 flags) {
  stretch<T> made{{}, (flags & 1) != 0, (flags & 2) != 0};
  memcpy(&made.value, &bits, sizeof(T));
  return made;
}

template <class T>
FL_INLINE u32 flags_of(const stretch<T>& given) {
  return given.closed << 1 | given.any;
}

template <class T>
FL_INLINE stretch<T> from_lane(const stretch<T>& own, int source) {
  words<T> bits = words_of(own.value);
#pragma unroll(sizeof bits <= 64 ? sizeof bits / 4 : 1)
  for (int i = 0; i < sizeof bits / 4; ++i) bits[i] = __shfl_sync(all_lanes, bits[i], source);
  return stretch_of<T>(bits, __shfl_sync(all_lanes, flags_of(own), source));
}

// Inclusive, within teams of `team` lanes.
template <class Scan>
FL_INLINE auto scan_lanes(const Scan& scan, typename Scan::state own, int team = 32) {
#pragma unroll(sizeof own.value <= LANE_UNROLL ? 5 : 1)
  for (int distance = 1; distance < 32; distance *= 2) {
    if (distance >= team) break;
    auto earlier = from_lane(own, lane() - distance);
    if ((lane() & (team - 1)) < distance) earlier.any = earlier.closed = false;
    own = scan.join(earlier, own);
  }
  return own;
}

// The same for a plain sum.
FL_INLINE u32 add_lanes(u32 own) {
#pragma unroll
  for (int distance = 1; distance < 32; distance *= 2) {
    const u32 earlier = __shfl_up_sync(all_lanes, own, distance);
    if (lane() >= distance) own += earlier;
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
