// A block's tile in a kernel of several phases. Between them, values wait in shared memory.
// Loads and stores go in stripes, so that they coalesce; a scan's items go in order, a stretch to a thread.
#pragma once

#include "fusion/kernels/cuda/warp.cuh"

namespace fuselage::parts {

extern __shared__ uint4 parking[];

// A warp keeps `Batch` runs of each input in flight. `WholeBlock` says that warps read each other's stripes.
template <int Threads, int Run, int Batch, bool WholeBlock>
struct phased_tile {
  static constexpr int threads = Threads;
  static constexpr int warps = Threads / 32;

  i64 size;
  u32 number = blockIdx.x;
  i64 start = 0;
  int count = 0;       // of the items that the tile has
  int warp_items = 0;  // a multiple of 32 runs
  int own_first = 0;
  int own_last = 0;
  bool waiting = true;

  // True once, if the tile has work. The first tile always has.
  FL_INLINE bool next() {
    const bool has_work = waiting && (count > 0 || number == 0);
    waiting = false;
    return has_work;
  }

  // `offset` counts the bytes that an item has in the arrays before this one.
  template <class T>
  FL_INLINE parked<T> park(int offset) const {
    return {reinterpret_cast<T*>(reinterpret_cast<char*>(parking) + offset * warps * warp_items)};
  }

  // Fetches the tile that lies `distance` items ahead into the L2 cache.
  template <class T>
  FL_INLINE void prefetch(const T* from, int distance) const {
#if __CUDA_ARCH__ >= 900
    if (threadIdx.x != 0 || start + distance + count > size) return;
    const u64 first = (reinterpret_cast<u64>(from + start + distance) + 15) & ~15ULL;
    const int bytes = (count * int(sizeof(T)) - int(first - reinterpret_cast<u64>(from + start + distance))) & ~15;
    if (bytes > 0) asm volatile("cp.async.bulk.prefetch.L2.global [%0], %1;" ::"l"(first), "r"(bytes));
#endif
  }

  FL_INLINE void meet() const { WholeBlock ? __syncthreads() : __syncwarp(); }

  template <class Body>
  FL_INLINE void each_tile(const Body& body) const {
    meet();
    const int end = min(count, (warp() + 1) * warp_items);
    const int own = lane() * Run;
    int at = warp() * warp_items;
    if constexpr (Batch > 1) {
#pragma unroll 1
      for (; at + 32 * Run * Batch <= end; at += 32 * Run * Batch)
        body(tile<32, Run, Batch, true>{start + at + own, 0, at + own});
    }
#pragma unroll 1
    for (; at + 32 * Run <= end; at += 32 * Run) body(tile<32, Run, 1, true>{start + at + own, 0, at + own});
    if (at < end) body(tile<32, Run, 1, false>{start + at + own, end - at - own, at + own});
    meet();
  }

  template <class Body>
  FL_INLINE void each_run(const Body& body) const {
    int at = own_first;
#pragma unroll 1
    for (; at + Run <= own_last; at += Run) body(tile<1, Run, 1, true>{start + at, 0, at});
    if constexpr (Run > 1 && !WholeBlock) {
      if (at < own_last) body(tile<1, Run, 1, false>{start + at, own_last - at, at});
    }
  }
};

}  // namespace fuselage::parts
