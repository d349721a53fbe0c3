// The carry between tiles, for values that are too large for registers.
//
// Tiles are the leaves of a fixed tree in which each node has 32 children. A node's total lies in the slot of its last
// tile, which publishes that of the highest node that it ends. What comes before a tile is the earlier siblings of the
// nodes above it, so no tile waits for a chain of others, and timing cannot change the order of operations.
#pragma once

#include "fusion/skeletons/scan/device/chain.cuh"
#include "fusion/skeletons/tiled/device/large_scan.cuh"

namespace fuselage::parts {

// `publish` by a whole warp, word by word, with no copy of the slot on the stack.
template <class T>
FL_INLINE void publish_in_place(slot<T>& to, u32 epoch, const aggregate<T>& given) {
  const u64 tag = epoch << 3 | flags_of(given);
  const u32* bits = reinterpret_cast<const u32*>(&given);
#pragma unroll 1
  for (int i = lane(); i < to.count; i += 32) const_cast<volatile u64&>(to.tagged[i]) = tag << 32 | bits[i];
}

// `await` in the same way: each lane reads its slot straight into `found`.
template <class T>
FL_INLINE void await_in_place(const slot<T>* from, u32 epoch, bool wants, aggregate<T>& found) {
  u32* bits = reinterpret_cast<u32*>(&found);
  u32 tag = 0;
  for (int i = 0; __any_sync(all_lanes, wants && i < from->count);) {
    if (!wants || i == from->count) continue;
    const u64 word = const_cast<const volatile u64&>(from->tagged[i]);
    tag = u32(word >> 32);
    if (tag >> 3 == epoch) bits[i++] = u32(word);
  }
  found.any = (tag & 1) != 0;
  found.closed = (tag & 2) != 0;
}

// Run by one whole warp, whose lanes all have the tile's total in `node`, and all get what comes `before` the tile.
template <class Scan, class T>
FL_INLINE void look_back_in_tree(const Scan& scan, slot<T>* slots, u32 epoch, u32 tile, aggregate<T>& node,
                                 aggregate<T>& before) {
  bool ends_node = true;
#pragma unroll 1
  for (int shift = 0; ends_node || u64(tile) >> shift != 0; shift += 5) {
    const int place = u64(tile) >> shift & 31;
    if (ends_node && place != 31) publish_in_place(slots[tile], epoch, node);
    ends_node &= place == 31;
    if (place == 0) continue;

    aggregate<T> siblings;
    await_in_place(slots + (((tile >> shift) - place + lane() + 1) << shift) - 1, epoch, lane() < place, siblings);
    scan_lanes_in_place(scan, siblings);
    take_from_lane(siblings, place - 1);
    prepend(scan, siblings, before);
    if (ends_node) prepend(scan, siblings, node);
  }
}

template <class Chain, class Scan>
FL_INLINE void carry_large(Chain& grid, Scan& scan) {
  using T = decltype(scan.now.value);
  auto* slots = reinterpret_cast<slot<T>*>(grid.slots);
  grid.slots += slots_for(gridDim.x) * (sizeof(slot<T>) / sizeof(u64));
  scan_threads<Chain::warps>(scan, Chain::threads);
  if (gridDim.x == 1) return;

  __shared__ aggregate<T> before_tile;
  if (grid.warp == 0) {
    aggregate<T> before;
    make_empty(before);
    look_back_in_tree(scan, slots, grid.epoch, grid.number, scan.now = scan.total, before);
    if (lane() == 0) before_tile = before;
  }
  __syncthreads();
  prepend(scan, before_tile, scan.before);
  prepend(scan, before_tile, scan.total);
}

}  // namespace fuselage::parts
