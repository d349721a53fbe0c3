// Orders one tile by one digit, into shared memory. Each warp has one stretch of the items, and thread t looks after
// the digit's value t.
#pragma once

#include "fusion/kernels/common/digits.hpp"
#include "fusion/kernels/cuda/routine.cuh"

namespace fuselage::parts {

struct radix_counters {
  u32 of_warp[routine_warps]
             [radix + 32];  // A lane with nothing to count has one of the last, which spares it a branch.

  FL_INLINE u32& own(u32 value) { return of_warp[threadIdx.x / 32][value]; }

  static FL_INLINE u32 idle() { return radix + lane(); }

  FL_INLINE void clear() {
#pragma unroll
    for (auto& row : of_warp) row[threadIdx.x] = 0;
  }

  FL_INLINE u32 total() const {
    u32 sum = 0;
#pragma unroll
    for (auto& row : of_warp) sum += row[threadIdx.x];
    return sum;
  }

  // Turns counts into the ranks of each warp's first items, and gives that of this thread's value.
  FL_INLINE u32 to_ranks(u32 own_total) {
    const u32 start = add_threads(own_total).before;
    u32 next = start;
#pragma unroll
    for (auto& row : of_warp) {
      const u32 count = row[threadIdx.x];
      row[threadIdx.x] = next;
      next += count;
    }
    __syncthreads();
    return start;
  }
};

// Stable by construction: lanes find their equals by a ballot on each bit. `read` is given a place in the tile.
template <class T, class Read, class Digit>
FL_INLINE void order_by_ballots(radix_counters& counters, int count, const Read& read, const Digit& digit_of,
                                cell<T>* to) {
  const int stretch_items = (count + routine_threads - 1) / routine_threads * 32;
  const int first = find_warp() * stretch_items;
  const int last = min(first + stretch_items, count);
  counters.clear();
  __syncthreads();
#pragma unroll 2
  for (int at = first + lane(); at < last; at += 32) atomicAdd(&counters.own(digit_of(read(at))), 1U);
  __syncthreads();
  counters.to_ranks(counters.total());
#pragma unroll 1
  for (int row = first; row < last; row += 32) {
    const bool exists = row + lane() < last;
    const T item = read(exists ? row + lane() : row);
    const u32 digit = digit_of(item);
    u32 equals = __ballot_sync(all_lanes, exists);
#pragma unroll
    for (int bit = 1; bit < radix; bit *= 2) {
      const u32 set = __ballot_sync(all_lanes, (digit & bit) != 0);
      equals &= (digit & bit) != 0 ? set : ~set;
    }
    const u32 rank = counters.own(digit) + __popc(equals & ((1U << lane()) - 1));
    __syncwarp();
    if (exists) to[rank] = {item};
    if (equals >> lane() == 1) counters.own(digit) = rank + 1;
    __syncwarp();
  }
  __syncthreads();
}

}  // namespace fuselage::parts
