// Sorts short segments, in one launch.
#pragma once

#include "fusion/skeletons/multipass/device/blocks.cuh"
#include "fusion/skeletons/segments/device/segment_list.hpp"
#include "fusion/skeletons/segments/device/warp_search.cuh"

namespace fuselage::parts {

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
  if (find_warp() == 0) {
    const int side = lane() / 16;
    const auto found = list.boundary_at(min(start + side * tile, buffers.size), half_warp_search{});
    if (lane() % 16 == 0) edges[side][0] = found.segment, edges[side][1] = found.position;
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
