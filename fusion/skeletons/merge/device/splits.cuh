// A merge takes two steps: one finds where each tile starts in both ranges, and the next gives a block to each tile.
#pragma once

#include "fusion/skeletons/merge/device/merge_path.hpp"
#include "fusion/skeletons/multipass/device/blocks.cuh"

namespace fuselage::parts {

struct tile_splits {
  merge_header& header;
  int pass;
  int tile_items;
  split<i64>* starts = reinterpret_cast<split<i64>*>(&header + 1);

  // A warp takes 31 tiles, and its last lane the next one's start, so that it sees whether any tile would be cut
  // wrongly. `pair_of` gives the ranges that a position of the result belongs to, and `cut` splits them at a length.
  template <class PairOf, class Cut>
  FL_INLINE void find(i64 size, const PairOf& pair_of, const Cut& cut) const {
    const i64 tile = (i64(blockIdx.x) * pass_warps + threadIdx.x / 32) * 31 + lane();
    const i64 first = tile * tile_items;
    range_pair<i64> pair{};
    split<i64> own{};
    if (first < size) {
      pair = pair_of(first);
      own = cut(pair, first - pair.first.a);
      if (lane() < 31) starts[tile] = own;
    }
    const split<i64> next = value_from_lane(own, lane() + 1);
    if (lane() < 31 && first + tile_items < pair.last.b && (next.a < own.a || next.b < own.b))
      header.is_unsorted[pass] = true;
  }

  // If the splits cross, the tiles take the items as they lie, so that none is lost.
  FL_INLINE range_pair<i64> of_tile(u32 tile, const range_pair<i64>& pair) const {
    const i64 first = i64(tile) * tile_items;
    const i64 last = min(first + tile_items, pair.last.b);
    const range_pair<i64> found{starts[tile], last < pair.last.b ? starts[tile + 1] : pair.last};
    if (!header.is_unsorted[pass]) return found;
    const i64 middle = pair.last.a;
    return {{min(first, middle), max(first, middle)}, {min(last, middle), max(last, middle)}};
  }
};

}  // namespace fuselage::parts
