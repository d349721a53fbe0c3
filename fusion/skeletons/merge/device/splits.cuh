// A merge takes two steps: one finds where each tile starts in all the ranges, and the next gives a block to each tile.
#pragma once

#include "fusion/skeletons/merge/device/merge_path.hpp"
#include "fusion/skeletons/multipass/device/blocks.cuh"

namespace fuselage::parts {

// The ranges lie end to end. There are two if `Index` is a position, and four if it is a split.
template <class Index>
struct tile_splits {
  static constexpr int ways = sizeof(split<Index>) / sizeof(i64);
  using positions = items<i64, ways>;

  merge_header& header;
  int pass;
  int tile_items;
  split<Index>* starts = reinterpret_cast<split<Index>*>(&header + 1);

  // A warp takes 31 tiles, and its last lane the next one's start, so that it sees whether any tile would be cut
  // wrongly. `ranges_of` gives the ranges that a tile belongs to, and `cut` splits them at a length.
  template <class RangesOf, class Cut>
  FL_INLINE void find(i64 size, const RangesOf& ranges_of, const Cut& cut) const {
    const i64 tile = (i64(blockIdx.x) * pass_warps + threadIdx.x / 32) * 31 + lane();
    const i64 first = tile * tile_items;
    range_pair<Index> ranges{};
    split<Index> own{};
    if (first < size) {
      ranges = ranges_of(tile);
      own = cut(ranges, first - bit_cast<positions>(ranges.first)[0]);
      if (lane() < 31) starts[tile] = own;
    }
    const auto next = bit_cast<positions>(value_from_lane(own, lane() + 1));
    bool crosses = false;
#pragma unroll
    for (int k = 0; k < ways; ++k) crosses |= next[k] < bit_cast<positions>(own)[k];
    if (lane() < 31 && first + tile_items < end_of(ranges) && crosses) header.is_unsorted[pass] = true;
  }

  // If the splits cross, the tiles take the items as they lie, so that none is lost.
  FL_INLINE range_pair<Index> of_tile(u32 tile, const range_pair<Index>& ranges) const {
    const i64 first = i64(tile) * tile_items;
    const i64 last = min(first + tile_items, end_of(ranges));
    const range_pair<Index> found{starts[tile], last < end_of(ranges) ? starts[tile + 1] : ranges.last};
    return header.is_unsorted[pass] ? range_pair<Index>{nearest(first, ranges), nearest(last, ranges)} : found;
  }

 private:
  static FL_INLINE i64 end_of(const range_pair<Index>& ranges) { return bit_cast<positions>(ranges.last)[ways - 1]; }

  static FL_INLINE split<Index> nearest(i64 position, const range_pair<Index>& ranges) {
    auto found = bit_cast<positions>(ranges.first);
#pragma unroll
    for (int k = 0; k < ways; ++k) found[k] = max(found[k], min(position, bit_cast<positions>(ranges.last)[k]));
    return bit_cast<split<Index>>(found);
  }
};

}  // namespace fuselage::parts
