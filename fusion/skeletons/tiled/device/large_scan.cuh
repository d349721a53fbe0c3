// Scans of values that are too large for registers. Each step works in place and is compiled once, out of line, since
// every temporary would take stack of its own in each thread.
#pragma once

#include "fusion/kernels/cuda/warp.cuh"
#include "fusion/skeletons/tiled/device/large.cuh"

namespace fuselage::parts {

template <class T>
FL_INLINE void make_empty(aggregate<T>& range) {
  range.any = range.closed = false;
}

// Extends `own` over the range before it.
template <class Scan, class T>
__attribute__((noinline)) void prepend(const Scan& scan, const aggregate<T>& earlier, aggregate<T>& own) {
  if (Scan::restarts && own.closed) return;
  if (earlier.any) own.value = own.any ? scan.op(earlier.value, own.value) : earlier.value;
  own.any |= earlier.any;
  own.closed = earlier.closed;
}

// Replaces `own` with that of another lane.
template <class T>
__attribute__((noinline)) void take_from_lane(aggregate<T>& own, int source) {
  u32* bits = reinterpret_cast<u32*>(&own);
#pragma unroll 4
  for (int i = 0; i < sizeof own / 4; ++i) bits[i] = __shfl_sync(all_lanes, bits[i], source);
}

// Inclusive, within groups of `group` lanes.
template <class Scan, class T>
__attribute__((noinline)) void scan_lanes_in_place(const Scan& scan, aggregate<T>& own, int group = 32) {
#pragma unroll 1
  for (int distance = 1; distance < group; distance *= 2) {
    aggregate<T> earlier = own;
    take_from_lane(earlier, lane() - distance);
    if ((lane() & (group - 1)) >= distance) prepend(scan, earlier, own);
  }
}

// Gives each thread what comes before it in its group of `threads`, and the group's total.
template <int Warps, class Scan>
FL_INLINE void scan_threads(Scan& scan, int threads) {
  const int lanes = min(threads, 32);
  scan.before = scan.now;
  scan_lanes_in_place(scan, scan.before, lanes);
  scan.total = scan.before;
  take_from_lane(scan.total, lane() | (lanes - 1));
  take_from_lane(scan.before, lane() - 1);
  if ((lane() & (lanes - 1)) == 0) make_empty(scan.before);
  if (threads <= 32) return;

  __shared__ typename Scan::state totals[Warps];
  const int warp = find_warp();
  if (lane() == 0) totals[warp] = scan.total;
  __syncthreads();
  make_empty(scan.total);
#pragma unroll 1
  for (int other = warp | (threads / 32 - 1); other >= (warp & -(threads / 32)); --other) {
    prepend(scan, totals[other], scan.total);
    if (other < warp) prepend(scan, totals[other], scan.before);
  }
}

}  // namespace fuselage::parts
