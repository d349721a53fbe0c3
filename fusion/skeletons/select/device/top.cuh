// A block takes a chunk, and each of its warps one piece at a time.
#pragma once

#include "fusion/skeletons/merge/device/merge_tile.cuh"
#include "fusion/skeletons/select/device/top_chunk.hpp"

namespace fuselage::parts {

template <int Batch, class Buffers, class Before>
FL_INLINE void top_of_rows(const launch& now, const Buffers& buffers, const Before& before, top_shape shape) {
  using T = typename Buffers::item;
  constexpr int batch = Buffers::light ? Batch : 1;
  const top_chunk<Buffers> chunk(now, buffers, shape, blockIdx.x);
  if (chunk.length == 0) return;

  __shared__ int offered;
  if (threadIdx.x == 0) offered = 0;
  const by_item_then_place<Before> goes_before{before};
  merge_tile<candidates_per_thread, candidate<T>, by_item_then_place<Before>> tile{goes_before};
  const int pieces = (chunk.length - 1) / (32 * batch) + 1;
  candidate<T> bar{};  // the worst of the best so far
  bool has_bar = false;
  bool is_whole = true;

#pragma unroll 1
  for (int turn = 0; turn < pieces; turn += pass_warps) {
    const int own_turn = turn + find_warp();
    const int first = int(piece_at(own_turn, pieces)) * 32 * batch + lane();
    u32 pending = 0;
    if (own_turn < pieces) {
      items<T, batch> own;
      chunk.with_items([&](const auto& read) {
#pragma unroll
        for (int k = 0; k < batch; ++k) own[k] = read(min(first + 32 * k, chunk.length - 1));
      });
      // The bar comes from another piece, so it lies on the same side of all these items.
      pending = has_bar ? 0 : ~0U;
      if (has_bar) {
#pragma unroll
        for (int k = 0; k < batch; ++k) pending |= u32(goes_before(candidate<T>{own[k], u32(first)}, bar)) << k;
      }
      pending &= (1U << min((chunk.length - first + 31) / 32, batch)) - 1;
    }

    // An item that finds no room waits for the sort, which may raise the bar above it.
    for (bool is_last = turn + pass_warps >= pieces; __syncthreads_or(pending != 0 || is_last);) {
#pragma unroll 1
      for (; pending != 0; pending &= pending - 1) {
        const candidate<T> met = chunk.at(first + 32 * (__ffs(pending) - 1));
        if (has_bar && !goes_before(met, bar)) continue;
        const int at = atomicAdd(&offered, 1);
        if (at >= shape.room()) break;
        tile.cells[at] = {met};
      }
      const bool is_full = __syncthreads_or(pending != 0);
      if (!is_full && !is_last) break;
      tile.count = min(offered, shape.room());
      is_whole &= tile.sort(tile.count);
      if (!is_full) break;
      bar = tile(chunk.count - 1);
      has_bar = true;
      if (threadIdx.x == 0) offered = chunk.count;
    }
  }
  // A comparator that is no strict weak order may have made the sort repeat items, so the chunk's first go on instead.
  for (int rank = threadIdx.x; rank < chunk.count; rank += pass_threads)
    chunk.give(rank, (is_whole ? tile(rank) : chunk.at(rank)).item);
}

}  // namespace fuselage::parts
