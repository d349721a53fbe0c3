// Reductions in one launch: threads, then warps, then blocks, and the last block to finish folds the others' results.
#pragma once

#include "fusion/kernels/cuda/tile.cuh"
#include "fusion/skeletons/tiled/device/large.cuh"

namespace fuselage::parts {

// Folds the lanes' partials in order, into lane 0.
template <class T, class Op>
FL_INLINE void fold_warp(partial<T>& own, const Op& op) {
  constexpr int words = (sizeof(T) + 4) / 4;  // up to the flag
  constexpr bool is_small = sizeof(T) <= most_register_bytes;
#pragma unroll(is_small ? 5 : 1)
  for (int distance = 1; distance < 32; distance *= 2) {
    items<u32, sizeof own / 4> bits;
    copy_bytes<sizeof own>(&bits, &own);
#pragma unroll(is_small ? words : 1)
    for (int i = 0; i < words; ++i) bits[i] = __shfl_down_sync(~0U, bits[i], distance);
    partial<T> next;
    copy_bytes<sizeof own>(&next, &bits);
    if (threadIdx.x % (2 * distance) == 0) own.add(op, next);
  }
}

// `Op` takes a thread's items in order. `Merge` joins threads: in order if `InOrder`, else in any.
template <class T, class Op, class Merge, bool InOrder>
struct fold {
  const Op& op;
  const Merge& merge;
  partial<T> total{};
  partial<T> run{};

  FL_INLINE void add(int, const T& item) { (InOrder ? run : total).add(op, item); }

  FL_INLINE void end_tile() {
    if constexpr (!InOrder) return;
    fold_warp(run, op);
    if (threadIdx.x % 32 == 0) total.add(op, run);
    run.any = false;
  }

  template <int Threads>
  FL_INLINE void fold_block() {
    __shared__ partial<T> warps[Threads / 32];
    fold_warp(total, merge);
    if (threadIdx.x % 32 == 0) warps[threadIdx.x / 32] = total;
    __syncthreads();
    if (threadIdx.x != 0) return;
#pragma unroll(sizeof(T) <= most_register_bytes ? Threads / 32 : 1)
    for (int warp = 1; warp < Threads / 32; ++warp) total.add(merge, warps[warp]);
  }

  FL_INLINE void publish(scratch_cursor& scratch, u32 block) const { scratch.take<T>(gridDim.x)[block] = total; }

  template <int Threads>
  FL_INLINE void collect(scratch_cursor& scratch) {
    const partial<T>* blocks = scratch.take<T>(gridDim.x);
    const u32 share = (gridDim.x + Threads - 1) / Threads;
    total.any = false;
    for (u32 block = threadIdx.x * share; block < min((threadIdx.x + 1) * share, gridDim.x); ++block) {
      const partial<T> next = blocks[block];
      total.add(merge, next);
    }
  }
};

// Blocked summation, for an operator that rounds floats: a thread starts again from nothing every few tiles, since a
// large total would round away much of each item.
template <class Fold, u32 BlockTiles>
struct blocked_fold : Fold {
  using Fold::merge, Fold::total;

  decltype(Fold::total) blocks{};
  u32 tiles = 0;

  FL_INLINE void end_tile() {
    Fold::end_tile();
    if (++tiles % BlockTiles != 0) return;
    blocks.add(merge, total);
    total.any = false;
  }

  template <int Threads>
  FL_INLINE void fold_block() {
    blocks.add(merge, total);
    total = blocks;
    blocks.any = false;
    Fold::template fold_block<Threads>();
  }
};

template <class Grid, class Fold>
FL_INLINE auto blocked(const Grid&, const Fold& plain) {
  constexpr int thread_items = Grid::tile_items / Grid::group;
  return blocked_fold<Fold, (thread_items < 4 ? 32 : 128 / thread_items)>{plain};
}

template <class T, class Op>
FL_INLINE auto fold_in_order(const Op& op) {
  return fold<T, Op, Op, true>{op, op};
}

template <class T, class Op, class Merge>
FL_INLINE auto fold_any_order(const Op& op, const Merge& merge) {
  return fold<T, Op, Merge, false>{op, merge};
}

// For threads that each take one range of the items, and so are in order as they stand.
template <class T, class Op>
FL_INLINE auto fold_by_thread(const Op& op) {
  return fold_any_order<T>(op, op);
}

// True in the one thread whose folds then hold the totals.
template <class Grid, class... Fold>
FL_INLINE bool finish(const Grid& grid, void* scratch, Fold&... folds) {
  (folds.template fold_block<Grid::threads>(), ...);
  if (gridDim.x == 1) return threadIdx.x == 0;

  bool is_last = false;
  if (threadIdx.x == 0) {
    scratch_cursor out(scratch);
    (folds.publish(out, grid.number), ...);
    __threadfence();
    is_last = atomicInc(static_cast<u32*>(scratch), gridDim.x - 1) == gridDim.x - 1;  // and so back to 0
    __threadfence();
  }
  if (!__syncthreads_or(is_last)) return false;

  if (threadIdx.x == 0) static_cast<i64*>(scratch)[1] = 0;  // the early_exit
  scratch_cursor in(scratch);
  (folds.template collect<Grid::threads>(in), ...);
  (folds.template fold_block<Grid::threads>(), ...);
  return threadIdx.x == 0;
}

}  // namespace fuselage::parts
