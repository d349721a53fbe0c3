// How many items with one value of a digit lie before a tile. Each thread follows its own value.
#pragma once

#include "fusion/kernels/cuda/warp.cuh"
#include "fusion/skeletons/radix/device/workspace.hpp"

namespace fuselage::parts {

// A word says in which pass it was written, so that no pass need clear them.
struct digit_chain {
  static constexpr u32 complete = 1U << 30;  // with all earlier tiles of the portion
  static constexpr int start_bits = 56;

  volatile u64* portion_ends;
  volatile u32* tile_counts;
  u64 start;  // of the first portion
  u32 pass;

  FL_INLINE u32 mark() const { return ~pass << 31; }
  FL_INLINE void publish(u32 tile, u32 word) const { tile_counts[u64(tile) * radix] = mark() | word; }

  FL_INLINE u64 look_back(u32 tile, u32 own_count) const {
    const u32 before = within_portion(tile);
    publish(tile, complete | (before + own_count));

    const u64 tag = u64(pass + 1) << start_bits;
    u64 portion_start = start;
    for (bool waits = tile >= portion_tiles; waits; waits = __any_sync(all_lanes, portion_start >> start_bits != 0))
      portion_start = portion_ends[(tile / portion_tiles - 1) * radix] ^ tag;
    if ((tile + 1) % portion_tiles == 0)
      portion_ends[tile / portion_tiles * radix] = tag | (portion_start + before + own_count);
    return portion_start + before;
  }

 private:
  // Reads several tiles in each round trip.
  FL_INLINE u32 within_portion(u32 tile) const {
    constexpr int at_once = 4;
    const volatile u32* column = tile_counts + u64(tile - tile % portion_tiles) * radix;
    u32 before = 0;
    int at = int(tile % portion_tiles) - 1;
    do {
      items<u32, at_once> seen;
#pragma unroll
      for (int k = 0; k < at_once; ++k) seen[k] = at >= k ? column[(at - k) * radix] ^ mark() : complete;
#pragma unroll
      for (int k = 0; k < at_once; ++k) {
        if (at < 0 || seen[k] >= 2 * complete) break;
        before += seen[k] % complete;
        at = seen[k] >= complete ? -1 : at - 1;
      }
    } while (__any_sync(all_lanes, at >= 0));
    return before;
  }
};

}  // namespace fuselage::parts
