// What comes before a tile, after Merrill and Garland, "Single-pass parallel prefix scan with decoupled look-back".
// Here timing cannot change the order of operations: a fixed tree within 32 tiles, and a left fold across such groups.
#pragma once

#include "fusion/kernels/cuda/warp.cuh"

namespace fuselage::parts {

enum class status { missing, own, complete };  // `complete` includes all earlier groups

// A stretch in global memory. Every word has a tag beside its four bytes, so no access needs a fence.
// The tag holds the launch's epoch, so nothing is cleared between launches.
template <class T>
struct slot {
  static constexpr int count = (sizeof(T) + 3) / 4;
  using payload = items<u32, sizeof(stretch<T>) / 4>;

  volatile u64 words[count];

  FL_INLINE void publish(u32 epoch, status is, const stretch<T>& given) {
    const u64 tag = epoch << 3 | (is == status::complete) << 2 | given.closed << 1 | given.any;
    const auto bits = bit_cast<payload>(given);
#pragma unroll(count <= 16 ? count : 1)
    for (int i = 0; i < count; ++i) words[i] = tag << 32 | bits[i];
  }

  FL_INLINE status peek(u32 epoch, stretch<T>& found) const {
    payload bits{};
    u32 tag = 0;
    bool whole = true;
#pragma unroll(count <= 16 ? count : 1)
    for (int i = 0; i < count; ++i) {
      const u64 word = words[i];
      bits[i] = u32(word);
      whole &= i == 0 || tag == u32(word >> 32);
      tag = u32(word >> 32);
    }
    if (!whole || tag >> 3 != epoch) return status::missing;
    found = {bit_cast<stretch<T>>(bits).value, (tag & 1) != 0, (tag & 2) != 0};
    return (tag & 4) != 0 ? status::complete : status::own;
  }
};

// Run by one whole warp. `slots` has one for each of `tiles`, and then one for each group.
template <class Scan, class T>
FL_INLINE stretch<T> look_back(const Scan& scan, slot<T>* slots, u32 tiles, u32 epoch, u32 tile,
                               const stretch<T>& total) {
  const int place = tile % 32;
  const int group = tile / 32;
  const int lanes_group = group - 32 + lane();
  const bool closes_group = place == 31 && lane() == 0;
  slot<T>* groups = slots + tiles;
  if (lane() == 0) slots[tile].publish(epoch, status::own, total);

  // Each lane watches one tile of this group, and one of the 32 groups before it.
  stretch<T> of_tile = lane() == place ? total : stretch<T>{};
  stretch<T> of_group{};
  bool has_tile = lane() >= place;
  status group_is = lanes_group < 0 ? status::complete : status::missing;
  stretch<T> within{};
  stretch<T> group_total{};
  int anchor = 0;
  for (bool has_within = false;;) {
    if (!has_tile) has_tile = slots[group * 32 + lane()].peek(epoch, of_tile) != status::missing;
    if (group_is != status::complete) group_is = groups[lanes_group].peek(epoch, of_group);
    if constexpr (Scan::restarts) {
      if (place != 31 && __any_sync(all_lanes, lane() == place - 1 && has_tile && of_tile.closed))
        return from_lane(of_tile, place - 1);
    }
    if (!has_within && __all_sync(all_lanes, has_tile)) {
      has_within = true;
      const stretch<T> scanned = scan_lanes(scan, of_tile);
      if (place > 0) within = from_lane(scanned, place - 1);
      group_total = from_lane(scanned, 31);
      if (closes_group) groups[group].publish(epoch, status::own, group_total);
    }
    const u32 complete = __ballot_sync(
        all_lanes, group_is == status::complete || (Scan::restarts && group_is == status::own && of_group.closed));
    const u32 missing = __ballot_sync(all_lanes, group_is == status::missing);
    anchor = 31 - __clz(complete);
    if (has_within && complete != 0 && missing >> anchor == 0) break;
  }

  stretch<T> before = from_lane(of_group, anchor);
#pragma unroll 1
  for (int later = anchor + 1; later < 32; ++later) before = scan.join(before, from_lane(of_group, later));
  if (closes_group) groups[group].publish(epoch, status::complete, scan.join(before, group_total));
  return scan.join(before, within);
}

}  // namespace fuselage::parts
