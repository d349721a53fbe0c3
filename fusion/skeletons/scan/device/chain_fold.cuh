// Reductions at the end of a chain. A block that waited on a fence would keep the next out of its shared memory,
// so each leaves its result in a slot and goes. The last of each `threads` folds them, and so on up a tree.
#pragma once

#include "fusion/kernels/cuda/slot.cuh"
#include "fusion/skeletons/tiled/device/fold.cuh"

namespace fuselage::parts {

// Publishes thread 0's result as number `own` of `count`. If `gathers`, each thread then takes one of those up to it.
template <int Threads, class T>
FL_INLINE void hand_up(partial<T>& total, void*& scratch, u32 epoch, u32 own, u32 count, bool gathers) {
  slot<T>* slots = static_cast<slot<T>*>(scratch);
  scratch = slots + count;
  if (threadIdx.x == 0) slots[own].publish(epoch, status::own, {total.value, total.any});
  if (!gathers) return;

  const u32 wanted = own - own % Threads + threadIdx.x;
  const aggregate<T> seen = await(slots + wanted, epoch, wanted <= own);
  total = {seen.value, seen.any};
}

// True in the one thread whose folds then hold the totals.
template <class Chain, class... Fold>
FL_INLINE bool finish_chain(const Chain& grid, void* scratch, Fold&... folds) {
  constexpr u32 threads = Chain::threads;
#pragma unroll 1
  for (u32 own = grid.number, count = gridDim.x;; own /= threads, count = (count + threads - 1) / threads) {
    (folds.template fold_block<threads>(), ...);
    if (count == 1) return threadIdx.x == 0;
    const bool gathers = own % threads == threads - 1 || own == count - 1;
    (hand_up<threads>(folds.total, scratch, grid.epoch, own, count, gathers), ...);
    if (!gathers) return false;
    __syncthreads();
  }
}

}  // namespace fuselage::parts
