// How the blocks of a map or reduction share out the tiles.
#pragma once

#include "fusion/kernels/cuda/tile.cuh"

namespace fuselage::parts {

// Blocks take tiles in turn. `InOrder`, each warp takes one range of the items instead.
template <int Threads, int Run, int Runs, bool InOrder = false>
struct grid {
  static constexpr int threads = Threads;
  static constexpr int group = InOrder ? 32 : Threads;
  static constexpr int tile_items = group * Run * Runs;

  i64 size;
  u32 number = blockIdx.x;

  FL_INLINE bool is_first() const { return blockIdx.x == 0 && threadIdx.x == 0; }

  template <class Body>
  FL_INLINE void each_tile(const Body& body) const {
    each_tile_while(body, [](i64) { return true; });
  }

  // Skips the tiles after one in which `search` has met an item other than `identity`.
  template <class Fold, class T, class Body>
  FL_INLINE void each_tile_until(const Fold& search, T identity, void* scratch, const Body& body) const {
    volatile i64* early_exit = static_cast<i64*>(scratch) + 1;
    i64 found_before = 0;
    const auto watching = [&](auto tile) {
      if (gridDim.x > 1) found_before = *early_exit;
      body(tile);
    };
    each_tile_while(watching, [&](i64 done) {
      const bool found = search.total.any && search.total.value != identity;
      if (found && gridDim.x > 1) *early_exit = done + 1;
      return !found && (found_before == 0 || found_before > done);
    });
  }

  // `goes_on` is given the start of each whole tile that is done.
  template <class Body, class GoesOn>
  FL_INLINE void each_tile_while(const Body& body, const GoesOn& goes_on) const {
    i64 start = i64(blockIdx.x) * tile_items;
    i64 stride = i64(gridDim.x) * tile_items;
    i64 end = size;
    if constexpr (InOrder) {
      const i64 warps = i64(gridDim.x) * (Threads / 32);
      const i64 range = (size + warps * tile_items - 1) / (warps * tile_items) * tile_items;
      start = (blockIdx.x * (Threads / 32) + threadIdx.x / 32) * range;
      stride = tile_items;
      end = min(start + range, size);
    }
    const int own = int(threadIdx.x % group) * Run;
#pragma unroll 1
    for (; start + tile_items <= end; start += stride) {
      body(tile<group, Run, Runs, true>{start + own, 0});
      if (!goes_on(start)) return;
    }
    if (start < end) body(tile<group, Run, Runs, false>{start + own, int(end - start) - own});
  }
};

}  // namespace fuselage::parts
