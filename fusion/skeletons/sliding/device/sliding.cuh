// A block takes a tile, and a thread a chunk of it. Tiles overlap by one item less than a window.
#pragma once

#include "fusion/skeletons/multipass/device/blocks.cuh"
#include "fusion/skeletons/sliding/device/window_tile.hpp"

namespace fuselage::parts {

template <int Items, class Buffers, class Op>
FL_INLINE void slide(const launch&, const Buffers& buffers, const Op& op, i64 width) {
  using T = typename Buffers::item;
  constexpr i64 size = Items * pass_threads;
  const i64 first = blockIdx.x * (size - width + 1);
  if (first + width > buffers.size) return;
  const window_tile<Items, T, Op> tile{op, shared_cells<T>(), int(min(size, buffers.size - first)), int(width)};
  fill_cells<Items>(tile.cells, tile.count, buffers.source, [&](int at) { return first + at; });

  const int own_first = threadIdx.x * Items;
  T own[Items]{};
  tile.fold_chunk(own_first, own);
  __syncthreads();
  tile.fold_windows(own_first, own);
  __syncthreads();
#pragma unroll
  for (int k = 0; k < Items; ++k) tile.cells[own_first + k] = {own[k]};
  __syncthreads();
  write_cells(tile.cells, first, tile.windows(), buffers.consume);
}

}  // namespace fuselage::parts
