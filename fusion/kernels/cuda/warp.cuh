// Scans across the lanes of a warp.
#pragma once

#include "fusion/kernels/common/scan.hpp"
#include "fusion/kernels/cuda/tile.cuh"

namespace fuselage::parts {

constexpr u32 all_lanes = ~0U;

FL_INLINE int lane() { return threadIdx.x % 32; }

// The shuffle tells the compiler that the value is uniform, so that branches on it are known not to diverge.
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
FL_INLINE aggregate<T> aggregate_of(const words<T>& bits, u32 flags) {
  aggregate<T> made{{}, (flags & 1) != 0, (flags & 2) != 0};
  memcpy(&made.value, &bits, sizeof(T));
  return made;
}

template <class T>
FL_INLINE u32 flags_of(const aggregate<T>& given) {
  return given.closed << 1 | given.any;
}

template <class T>
FL_INLINE T value_from_lane(T own, int source) {
  words<T> bits = words_of(own);
#pragma unroll(sizeof bits <= 64 ? sizeof bits / 4 : 1)
  for (int i = 0; i < sizeof bits / 4; ++i) bits[i] = __shfl_sync(all_lanes, bits[i], source);
  memcpy(&own, &bits, sizeof own);
  return own;
}

template <class T>
FL_INLINE aggregate<T> from_lane(const aggregate<T>& own, int source) {
  return aggregate_of<T>(words_of(value_from_lane(own.value, source)), __shfl_sync(all_lanes, flags_of(own), source));
}

// Inclusive, within groups of `group` lanes. The flags go by ballot, so that only values wait on shuffles.
template <class Scan>
FL_INLINE auto scan_lanes(const Scan& scan, typename Scan::state own, int group = 32) {
  // In these masks the top bit is this lane, and those below it are the lanes before.
  const int shift = 31 - lane();
  u32 reach = all_lanes << (31 - (lane() & (group - 1)));
  if constexpr (Scan::restarts) {
    const u32 closed = __ballot_sync(all_lanes, own.closed) << shift & reach;
    own.closed = closed != 0;
    if (own.closed) reach = all_lanes << (31 - __clz(closed));
  }
  const u32 filled = __ballot_sync(all_lanes, own.any) << shift & reach;
#pragma unroll(sizeof own.value <= 16 ? 5 : 1)
  for (int distance = 1; distance < 32; distance *= 2) {
    if (distance >= group) break;
    const auto earlier = value_from_lane(own.value, lane() - distance);
    const u32 window = all_lanes << (32 - distance);
    if ((filled & window >> distance) != 0) own.value = (filled & window) != 0 ? scan.op(earlier, own.value) : earlier;
  }
  own.any = filled != 0;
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
FL_INLINE aggregate<T> before_lane(const aggregate<T>& scanned, int group = 32) {
  aggregate<T> before = from_lane(scanned, lane() - 1);
  if ((lane() & (group - 1)) == 0) before.any = before.closed = false;
  return before;
}

}  // namespace fuselage::parts
