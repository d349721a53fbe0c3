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

  items<u64, count> tagged;

  FL_INLINE void publish(u32 epoch, status is, const stretch<T>& given) {
    const u64 tag = epoch << 3 | (is == status::complete) << 2 | flags_of(given);
    const words<T> bits = words_of(given.value);
#pragma unroll(count <= 16 ? count : 1)
    for (int i = 0; i < count; ++i) const_cast<volatile u64&>(tagged[i]) = tag << 32 | bits[i];
  }

  FL_INLINE void refresh(const slot& from) {
#pragma unroll(count <= 16 ? count : 1)
    for (int i = 0; i < count; ++i) tagged[i] = const_cast<const volatile u64&>(from.tagged[i]);
  }

  FL_INLINE u32 tag() const { return u32(tagged[0] >> 32); }

  FL_INLINE status state(u32 epoch) const {
    bool whole = tag() >> 3 == epoch;
#pragma unroll(count <= 16 ? count : 1)
    for (int i = 1; i < count; ++i) whole &= u32(tagged[i] >> 32) == tag();
    return !whole ? status::missing : (tag() & 4) != 0 ? status::complete : status::own;
  }

  FL_INLINE stretch<T> contents() const {
    words<T> bits;
#pragma unroll(count <= 16 ? count : 1)
    for (int i = 0; i < count; ++i) bits[i] = u32(tagged[i]);
    return stretch_of<T>(bits, tag());
  }
};

// Run by one whole warp. `slots` has one for each of `tiles`, and then one for each group.
template <class Scan, class T>
FL_INLINE stretch<T> look_back(const Scan& scan, slot<T>* slots, u32 tiles, u32 epoch, u32 tile,
                               const stretch<T>& total) {
  const int place = tile % 32;
  const int group = tile / 32;
  const int lanes_group = group - 32 + lane();
  const bool closes_group = place == 31 && lane() == 31;
  slot<T>* groups = slots + tiles;
  if (lane() == 0) slots[tile].publish(epoch, status::own, total);

  // Each lane watches one tile of this group, and one of the 32 groups before it. Both loads are in flight at once.
  slot<T> seen_tile{};
  slot<T> seen_group{};
  bool has_tile = lane() >= place;
  status group_is = lanes_group < 0 ? status::complete : status::missing;
  stretch<T> within{};
  stretch<T> group_total{};
  int anchor = 0;
  for (bool has_within = false;;) {
    if (!has_tile) seen_tile.refresh(slots[group * 32 + lane()]);
    if (group_is != status::complete) seen_group.refresh(groups[lanes_group]);
    has_tile |= seen_tile.state(epoch) != status::missing;
    if (lanes_group >= 0) group_is = seen_group.state(epoch);

    if constexpr (Scan::restarts) {
      if (place != 31 && __any_sync(all_lanes, lane() == place - 1 && has_tile && seen_tile.contents().closed))
        return from_lane(seen_tile.contents(), place - 1);
    }
    if (!has_within && __all_sync(all_lanes, has_tile)) {
      has_within = true;
      const stretch<T> scanned = scan_lanes(scan, lane() == place ? total : seen_tile.contents());
      if (closes_group) groups[group].publish(epoch, status::own, group_total = scanned);
      within = from_lane(before_lane(scanned), place);
    }
    const bool settles = Scan::restarts && group_is == status::own && seen_group.contents().closed;
    const u32 complete = __ballot_sync(all_lanes, group_is == status::complete || settles);
    const u32 missing = __ballot_sync(all_lanes, group_is == status::missing);
    anchor = 31 - __clz(complete);
    if (has_within && complete != 0 && missing >> anchor == 0) break;
  }

  const stretch<T> of_group = seen_group.contents();
  stretch<T> before = from_lane(of_group, anchor);
#pragma unroll 1
  for (int later = anchor + 1; later < 32; ++later) before = scan.join(before, from_lane(of_group, later));
  if (closes_group) groups[group].publish(epoch, status::complete, scan.join(before, group_total));
  return scan.join(before, within);
}

}  // namespace fuselage::parts
