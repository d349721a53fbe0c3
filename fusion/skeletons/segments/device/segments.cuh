// Reduces segments, in one launch. Each warp goes through one range of the merged list of ends and items, a tile at a
// time, and waits for no other. Only the first segment that ends in its range needs what came before.
#pragma once

#include "fusion/kernels/cuda/look_back.cuh"
#include "fusion/skeletons/multipass/device/blocks.cuh"
#include "fusion/skeletons/segments/device/segment_list.hpp"
#include "fusion/skeletons/segments/device/warp_search.cuh"

namespace fuselage::parts {

// One warp's items in shared memory. A lane folds `Items` neighbours.
template <int Items, class T, class Offset>
struct segment_tile {
  static constexpr int size = 32 * Items;

  const Offset& offset;
  cell<T>* cells;
  u32* ends;  // for each lane, a bit for each of its items that is the last of a segment
  i64 first;
  int count;

  // How many of the tile's items lie before a segment's end. Above `size` if it is not in the tile.
  FL_INLINE int end_of(i64 segment) const {
    const u64 distance = u64(offset(segment + 1)) - u64(first);
    return distance <= u64(count) ? int(distance) : size + 1;
  }

  template <class Reader>
  FL_INLINE void load(const Reader& from) const {
    if (!Reader::light || count < size) {
      fill_cells<4, 32>(cells, count, from, [&](int at) { return first + at; });
    } else if constexpr (Reader::light) {
      items<T, Items> loaded;
#pragma unroll
      for (int k = 0; k < Items; ++k) loaded[k] = from.read(first + lane() + 32 * k);
#pragma unroll
      for (int k = 0; k < Items; ++k) cells[lane() + 32 * k] = {loaded[k]};
    }
  }

  // Loads the items, and counts the segments from `next` up to `last` that end among them. The first few offsets are
  // in flight along with the items.
  template <class Reader>
  FL_INLINE i64 load_with_ends(const Reader& from, i64 next, i64 last) const {
    constexpr int batch = 4;
    items<int, batch> found;
    const auto fetch = [&](i64 segment) {
      const int left = int(min(last - segment, i64(32 * batch))) - lane();
#pragma unroll
      for (int k = 0; k < batch; ++k) found[k] = 32 * k < left ? end_of(segment + lane() + 32 * k) : size + 1;
    };
    ends[lane()] = 0;
    fetch(next);
    load(from);
    __syncwarp();
    for (i64 segment = next;; fetch(segment)) {
#pragma unroll
      for (int k = 0; k < batch; ++k) {
        const u32 at = found[k] - 1;
        if (at < size) atomicOr(&ends[at / Items], 1U << at % Items);
        const int within = __popc(__ballot_sync(all_lanes, found[k] <= size));
        segment += within;
        if (within < 32) return segment - next;
      }
    }
  }

  // Leaves each segment's total in the cell of its last item. `open` is the fold of what precedes the tile in its
  // segment, and then of what precedes the next tile.
  template <class Scan>
  FL_INLINE void fold(const Scan& scan, aggregate<T>& open) const {
    cell<T>* own = cells + lane() * Items;
    const int own_count = min(count - lane() * Items, Items);
    const u32 is_end = ends[lane()];
    T total{};
#pragma unroll(sizeof(T) <= 16 ? Items : 1)
    for (int k = 0; k < Items; ++k) {
      const T item = own[k].item;
      if (k < own_count) total = k == 0 || (is_end << 1 >> k & 1) != 0 ? item : scan.op(total, item);
      if ((is_end >> k & 1) != 0) own[k] = {total};
    }
    const aggregate<T> through = scan_lanes(scan, {total, own_count > 32 - __clz(is_end), is_end != 0});
    const aggregate<T> before = scan.join(open, before_lane(through));
    if (is_end != 0 && before.any) own[__ffs(is_end) - 1] = {scan.op(before.value, own[__ffs(is_end) - 1].item)};
    open = scan.join(open, from_lane(through, 31));
  }

  FL_INLINE aggregate<T> total_of(i64 segment) const {
    const u32 at = end_of(segment) - 1;
    return {at < size ? cells[at].item : T{}, at < size, false};
  }
};

// Gives each warp the fold of what lies before it in its segment, from its own total. All threads call it.
template <class Scan, class T>
FL_INLINE aggregate<T> carry_in(const Scan& scan, const aggregate<T>& own, u64* carries, u64 ticket) {
  __shared__ aggregate<T> of_warps[pass_warps];
  if (lane() == 0) of_warps[threadIdx.x / 32] = own;
  __syncthreads();
  if (threadIdx.x < 32) {
    const aggregate<T> through = scan_lanes(scan, lane() < pass_warps ? of_warps[lane()] : aggregate<T>{});
    aggregate<T> earlier{};
    if (gridDim.x > 1) {
      auto* slots = reinterpret_cast<slot<T>*>(carries + line_bytes / sizeof(u64));
      earlier = look_back(scan, slots, gridDim.x, u32(ticket >> 32) + 1, u32(ticket), from_lane(through, 31));
    }
    const aggregate<T> start = scan.join(earlier, before_lane(through));
    if (lane() < pass_warps) of_warps[lane()] = start;
  }
  __syncthreads();
  return of_warps[threadIdx.x / 32];
}

// Even with offsets that descend, each segment is handed on, so that they are reported.
template <int Items, bool Inexact, class Buffers, class Op, class Offset>
FL_INLINE void reduce_segments(const launch& now, const Buffers& buffers, const Op& op, i64 segments,
                               const Offset& offset) {
  using T = typename Buffers::item;
  using tile = segment_tile<Items, T, Offset>;
  __shared__ u32 ends[pass_warps][32];
  auto* carries = static_cast<u64*>(now.workspace);
  const u64 ticket = gridDim.x > 1 ? draw_ticket(carries) : 0;
  const segment_list<Offset> list(offset, segments, buffers.size);
  const i64 first_warp = i64(u32(ticket)) * pass_warps;
  const int share = max(int(list.steps() / (i64(gridDim.x) * pass_warps)) + 1, tile::size);
  if (first_warp * share >= list.steps()) return;

  const int warp = find_warp();
  const i64 step = min((first_warp + warp + lane() / 16) * share, list.steps());
  const i64 ended = list.ends_within(step, half_warp_search{});
  const i64 first_segment = value_from_lane(ended, 0);
  const i64 last_segment = value_from_lane(ended, 16);
  i64 first = value_from_lane(list.first + step - ended, 0);
  int left = int(list.within(value_from_lane(list.first + step - ended, 16) - first, 0, share));

  const auto scan = scan_with<T, true, Inexact>(op);
  aggregate<T> head{};  // in lane 0
  aggregate<T> open{};
  i64 next = first_segment;
  do {
    // All tiles but the first start on a multiple of 32, so that their loads take whole cache lines.
    const int count = min(left, tile::size - int(first & 31));
    const tile own{offset, shared_cells<T>() + warp * tile::size, ends[warp], first, count};
    first += own.count;
    left -= own.count;
    const i64 marked = own.load_with_ends(buffers.source, next, last_segment);
    const i64 after = left > 0 ? next + marked : last_segment;
    __syncwarp();
    own.fold(scan, open);
    __syncwarp();
#pragma unroll 1
    for (i64 segment = next + lane(); segment < after; segment += 32) {
      const aggregate<T> total = own.total_of(segment);
      if (segment == first_segment) head = total;
      if (segment != first_segment) buffers.consume(segment, total.value);
    }
    __syncwarp();
    next = after;
  } while (left > 0);

  open.closed = first_segment < last_segment;
  head = scan.join(carry_in(scan, open, carries, ticket), head);
  if (open.closed && lane() == 0) buffers.consume(first_segment, head.any ? head.value : T{});
}

}  // namespace fuselage::parts
