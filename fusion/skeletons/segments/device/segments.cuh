// Reduces or sorts segments, in one launch.
#pragma once

#include "fusion/kernels/cuda/look_back.cuh"
#include "fusion/skeletons/multipass/device/blocks.cuh"
#include "fusion/skeletons/segments/device/segment_list.hpp"

namespace fuselage::parts {

// `first_failing` by a whole warp, whose lanes try 32 positions at once.
struct warp_search {
  template <class Holds>
  FL_INLINE i64 operator()(i64 low, i64 high, const Holds& holds) const {
    while (low < high) {
      const i64 stride = (high - low) / 32 + 1;
      const i64 tried = low + (lane() + 1) * stride - 1;
      const u32 failing = __ballot_sync(all_lanes, tried >= high || !holds(tried));
      low += (failing == 0 ? 31 : __ffs(failing) - 1) * stride;
      high = min(high, low + stride - 1);
    }
    return low;
  }
};

// Gives each thread the fold of what lies before it in its segment, from its own total. All threads call it.
template <class Scan, class T>
FL_INLINE aggregate<T> carry_in(const Scan& scan, const aggregate<T>& own, u64* carries, u64 ticket) {
  __shared__ aggregate<T> of_warps[pass_warps];
  const aggregate<T> scanned = scan_lanes(scan, own);
  if (lane() == 31) of_warps[threadIdx.x / 32] = scanned;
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
  return scan.join(of_warps[threadIdx.x / 32], before_lane(scanned));
}

// A tile's cells hold its items, and then the totals of the segments that end in it. Their ends follow the cells.
template <int Items, bool Inexact, class Buffers, class Op, class Offset>
FL_INLINE void reduce_segments(const launch& now, const Buffers& buffers, const Op& op, i64 segments,
                               const Offset& offset) {
  using T = typename Buffers::item;
  constexpr int tile = Items * pass_threads;
  __shared__ i64 splits[2];
  cell<T>* cells = shared_cells<T>();
  u16* ends = reinterpret_cast<u16*>(cells + tile);
  auto* carries = static_cast<u64*>(now.workspace);

  const u64 ticket = gridDim.x > 1 ? draw_ticket(carries) : 0;
  const segment_list<Offset> list(offset, segments, buffers.size);
  const i64 start = i64(u32(ticket)) * tile;
  if (start >= list.steps()) return;
  const int steps = int(min(i64(tile), list.steps() - start));
  if (const int warp = find_warp(); warp < 2) {
    const i64 found = list.ends_within(start + warp * steps, warp_search{});
    if (lane() == 0) splits[warp] = found;
  }
  __syncthreads();
  const i64 first_segment = splits[0];
  const i64 ending = splits[1] - first_segment;
  const i64 first_item = list.first + start - first_segment;

  // Offsets that descend make a tile fold nothing. It still hands its segments on, so that they are reported.
  bool is_broken = ending < 0 || ending > steps;
  int end_count = is_broken ? 0 : int(ending);
  int count = is_broken ? 0 : steps - end_count;
  for (int k = threadIdx.x; k < end_count; k += pass_threads) {
    const i64 end = list.offset(first_segment + k + 1) - first_item;
    is_broken |= end < 0 || end > count || end < list.offset(first_segment + k) - first_item;
    ends[k] = u16(end);
  }
  fill_cells<(Items + 1) / 2>(cells, count, buffers.source, [&](int at) { return first_item + at; });
  is_broken = __syncthreads_or(is_broken);
  if (is_broken) end_count = count = 0;

  const int step = min(int(threadIdx.x) * Items, count + end_count);
  int segment = first_failing(max(step - count, 0), min(step, end_count), [&](int k) { return ends[k] + k < step; });
  const int own_first = segment;
  int at = step - segment;
  int end = segment < end_count ? ends[segment] : tile + 1;
  auto scan = scan_with<T, true, Inexact>(op);
  aggregate<T> head{};
#pragma unroll(sizeof(T) <= 16 ? Items : 1)
  for (int k = 0; k < Items; ++k) {
    if (at >= end) {
      if (!scan.now.closed) head = scan.now;
      cells[count + segment] = {scan.now.any ? scan.now.value : T{}};
      scan.restart(0);
      end = ++segment < end_count ? ends[segment] : tile + 1;
    } else if (at < count) {
      scan.add(0, cells[at++].item);
    }
  }
  head = scan.join(carry_in(scan, scan.now, carries, ticket), head);
  if (scan.now.closed && head.any) cells[count + own_first] = {head.value};
  __syncthreads();
  for (i64 k = threadIdx.x; k < ending; k += pass_threads)
    buffers.consume(first_segment + k, is_broken ? T{} : cells[count + k].item);
}

// A thread sorts a segment in shared memory. One cell in 33 is unused, so that even lengths fall on different banks.
template <int Items, class Buffers, class Before, class Offset>
FL_INLINE void sort_short_segments(const launch&, const Buffers& buffers, const Before& before, i64 segments,
                                   const Offset& offset) {
  using T = typename Buffers::item;
  constexpr int tile = Items * pass_threads;
  __shared__ i64 edges[2][2];
  const i64 start = i64(blockIdx.x) * tile;
  if (start >= buffers.size) return;
  const segment_list<Offset> list(offset, segments, buffers.size);
  if (const int warp = find_warp(); warp < 2) {
    const auto found = list.boundary_at(min(start + warp * tile, buffers.size), warp_search{});
    if (lane() == 0) edges[warp][0] = found.segment, edges[warp][1] = found.position;
  }
  __syncthreads();
  const i64 first = edges[0][1];
  const int count = int(edges[1][1] - first);
  const auto item = [cells = shared_cells<T>()](int at) -> T& { return cells[at + at / 32].item; };
#pragma unroll(Buffers::light ? 4 : 1)
  for (int at = threadIdx.x; at < count; at += pass_threads) item(at) = buffers.source.read(first + at);
  __syncthreads();
  for (i64 k = edges[0][0] + threadIdx.x; k < edges[1][0]; k += pass_threads) {
    const i64 low = list.offset(k) - first;
    const i64 high = list.offset(k + 1) - first;
    if (low >= 0 && low < high && high <= count && high - low <= short_segment)
      insertion_sort(item, int(low), int(high), before);
  }
  __syncthreads();
#pragma unroll 4
  for (int at = threadIdx.x; at < count; at += pass_threads) buffers.consume(first + at, item(at));
}

}  // namespace fuselage::parts
