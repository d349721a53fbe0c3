// Orders one tile by one digit, into shared memory. Each warp has one range of the items, and thread t looks after
// the digit's value t.
#pragma once

#include "fusion/skeletons/multipass/device/blocks.cuh"
#include "fusion/skeletons/radix/device/digits.hpp"

namespace fuselage::parts {

struct radix_counters {
  u32 of_warp[pass_warps][radix + 32];  // A lane with nothing to count has one of the last, which spares it a branch.

  FL_INLINE u32& own(u32 value) { return of_warp[threadIdx.x / 32][value]; }

  static FL_INLINE u32 unread() { return radix + lane(); }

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

// The lanes that exist and have this one's digit.
FL_INLINE u32 lanes_like(u32 digit, bool exists) {
  u32 alike = __ballot_sync(all_lanes, exists);
#pragma unroll
  for (int bit = 1; bit < radix; bit *= 2) {
    const bool is_set = (digit & bit) != 0;
    alike &= __ballot_sync(all_lanes, is_set) ^ (is_set ? 0 : all_lanes);
  }
  return alike;
}

// This is stable whatever the order of atomics: of the lanes that have one digit, one counts for all. `read` is given a
// place in the tile, for `Batch` rows at once.
template <int Batch, class T, class Read, class Digit>
FL_INLINE void order_by_ballots(radix_counters& counters, int count, const Read& read, const Digit& digit_of,
                                cell<T>* to) {
  const int range_items = (count + pass_threads - 1) / pass_threads * 32;
  const int first = find_warp() * range_items;
  const int last = min(first + range_items, count);
  const auto each_batch = [&](const auto& body) {
#pragma unroll 1
    for (int row = first; row < last; row += 32 * Batch) {
      items<T, Batch> held;
#pragma unroll
      for (int k = 0; k < Batch; ++k) held[k] = read(min(row + 32 * k + lane(), last - 1));
      body(held, last - row - lane());
    }
  };

  counters.clear();
  __syncthreads();
  each_batch([&](const items<T, Batch>& held, int left) {
#pragma unroll
    for (int k = 0; k < Batch; ++k) atomicAdd(&counters.own(32 * k < left ? digit_of(held[k]) : counters.unread()), 1U);
  });
  __syncthreads();
  counters.to_ranks(counters.total());
  each_batch([&](const items<T, Batch>& held, int left) {
    items<u32, Batch> alike;
    items<u32, Batch> starts;
#pragma unroll
    for (int k = 0; k < Batch; ++k) {
      alike[k] = lanes_like(digit_of(held[k]), 32 * k < left);
      starts[k] = atomicAdd(&counters.own(alike[k] >> lane() == 1 ? digit_of(held[k]) : counters.unread()),
                            u32(__popc(alike[k])));
    }
#pragma unroll
    for (int k = 0; k < Batch; ++k) {
      const u32 start = __shfl_sync(all_lanes, starts[k], 31 - __clz(alike[k]));
      if (32 * k < left) to[start + __popc(alike[k] & ((1U << lane()) - 1))] = {held[k]};
    }
  });
  __syncthreads();
}

}  // namespace fuselage::parts
