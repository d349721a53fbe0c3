// What comes before a tile, after Merrill and Garland, "Single-pass parallel prefix scan with decoupled look-back".
// Here timing cannot change the order of operations: a fixed tree within 32 tiles, and a left fold across such groups.
//
// Over thousands of groups, that fold's rounding errors would add up. So an inexact scan starts it again at each set of
// 32 groups, and keeps the total of the earlier sets apart. The set's first group publishes that total in the slot of
// its last tile, which has no other use.
#pragma once

#include "fusion/kernels/cuda/slot.cuh"

namespace fuselage::parts {

// All threads call it. Blocks may start in any order, so each draws its tile from a counter, whose upper half is the
// epoch. The last to draw moves that on, and resets the lower half.
FL_INLINE u64 draw_ticket(u64* counter) {
  __shared__ u64 ticket;
  if (threadIdx.x == 0) {
    ticket = atomicAdd(counter, 1ULL);
    if (u32(ticket) == gridDim.x - 1) atomicAdd(counter, (1ULL << 32) - gridDim.x);
  }
  __syncthreads();
  return ticket;
}

// Run by one whole warp. Publishes a tile's count, or its group's if it is the last there, ahead of its `look_back`.
FL_INLINE void publish_count(slot<i64>* slots, u32 tiles, u32 epoch, u32 tile, u32 count, bool any) {
  if (tile % 32 != 31) {
    if (lane() == 0) slots[tile].publish(epoch, status::own, {count, any});
    return;
  }
  const aggregate<i64> earlier = await(slots + tile - 31 + lane(), epoch, lane() != 31);
  const u32 in_group = add_lanes(lane() == 31 ? count : u32(earlier.value));
  if (lane() == 31) slots[tiles + tile / 32].publish(epoch, status::own, {in_group, true});
}

// Run by one whole warp. `slots` has one for each of `tiles`, and then one for each group.
template <class Scan, class T>
FL_INLINE aggregate<T> look_back(const Scan& scan, slot<T>* slots, u32 tiles, u32 epoch, u32 tile,
                                 const aggregate<T>& total) {
  const int place = tile % 32;
  const int group = tile / 32;
  const int lanes_group = group - 32 + lane();
  const bool closes_group = place == 31 && lane() == 31;
  slot<T>* groups = slots + tiles;
  if (lane() == 0 && place != 31) slots[tile].publish(epoch, status::own, total);

  // If the scan starts again in this tile, it probably does in the one before, which is then all that counts.
  if constexpr (Scan::restarts) {
    if (place != 0 && place != 31 && __any_sync(all_lanes, total.closed)) {
      const aggregate<T> previous = await(slots + tile - 1, epoch, true);
      if (__any_sync(all_lanes, previous.closed)) return previous;
    }
  }

  // Each lane watches one tile of this group, and one of the 32 groups before it. Both loads are in flight at once.
  slot<T> seen_tile{};
  slot<T> seen_group{};
  slot<T> seen_sets{};
  bool has_tile = lane() >= place;
  bool has_sets = !Scan::inexact || lanes_group < 32;
  status group_is = lanes_group < 0 ? status::complete : status::missing;
  aggregate<T> within{};
  aggregate<T> group_total{};
  int anchor = 0;
  for (bool has_within = false;;) {
    if (!has_tile) seen_tile.refresh(slots[group * 32 + lane()]);
    if (group_is != status::complete) seen_group.refresh(groups[lanes_group]);
    if (!has_sets) seen_sets.refresh(slots[(lanes_group & -32) * 32 + 31]);
    has_tile |= seen_tile.state(epoch) != status::missing;
    has_sets |= seen_sets.state(epoch) != status::missing;
    if (lanes_group >= 0) group_is = seen_group.state(epoch);
    if (!has_sets && group_is == status::complete) group_is = status::missing;

    if (!has_within && __all_sync(all_lanes, has_tile)) {
      has_within = true;
      const aggregate<T> scanned = scan_lanes(scan, lane() == place ? total : seen_tile.contents());
      if (closes_group) groups[group].publish(epoch, status::own, group_total = scanned);
      within = from_lane(before_lane(scanned), place);
    }
    const bool settles = Scan::restarts && group_is == status::own && seen_group.contents().closed;
    const u32 complete = __ballot_sync(all_lanes, group_is == status::complete || settles);
    const u32 missing = __ballot_sync(all_lanes, group_is == status::missing);
    anchor = 31 - __clz(complete);
    if (has_within && complete != 0 && missing >> anchor == 0) break;
  }

  const aggregate<T> of_group = seen_group.contents();
  aggregate<T> before = from_lane(of_group, anchor);
  aggregate<T> earlier_sets{};
  int later = anchor + 1;
  const auto join_groups_before = [&](int end) {
#pragma unroll 1
    for (; later < end; ++later) before = scan.join(before, from_lane(of_group, later));
  };
  if constexpr (Scan::inexact) {
    earlier_sets = from_lane(seen_sets.contents(), anchor);
    if (const int own_set_starts = 32 - group % 32; anchor < own_set_starts) {
      join_groups_before(own_set_starts);
      earlier_sets = scan.join(earlier_sets, before);
      before = {};
    }
    if (closes_group && group % 32 == 0) slots[tile].publish(epoch, status::complete, earlier_sets);
  }
  join_groups_before(32);
  if (closes_group) groups[group].publish(epoch, status::complete, scan.join(before, group_total));
  if constexpr (Scan::inexact) return scan.join(earlier_sets, scan.join(before, within));
  return scan.join(before, within);
}

}  // namespace fuselage::parts
