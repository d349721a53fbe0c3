// What multi-pass kernels on a GPU share.
#pragma once

#include "fusion/kernels/cuda/bulk.cuh"
#include "fusion/kernels/cuda/shared.cuh"
#include "fusion/kernels/cuda/warp.cuh"
#include "fusion/skeletons/multipass/device/pass_buffers.hpp"

namespace fuselage::parts {

constexpr int pass_warps = pass_threads / 32;

template <class T>
FL_INLINE cell<T>* shared_cells() {
  return reinterpret_cast<cell<T>*>(shared_memory);
}

template <class T>
struct block_sum {
  T before;  // this thread
  T total;
};

// All threads call it. A barrier must come between two calls.
template <class T>
FL_INLINE block_sum<T> add_threads(T own) {
  __shared__ T of_warps[pass_warps];
  T so_far = own;
#pragma unroll
  for (int distance = 1; distance < 32; distance *= 2) {
    const T earlier = value_from_lane(so_far, lane() - distance);
    if (lane() >= distance) so_far += earlier;
  }
  if (lane() == 31) of_warps[threadIdx.x / 32] = so_far;
  __syncthreads();
  block_sum<T> found{so_far - own, 0};
#pragma unroll
  for (int warp = 0; warp < pass_warps; ++warp) {
    if (warp < threadIdx.x / 32) found.before += of_warps[warp];
    found.total += of_warps[warp];
  }
  return found;
}

// Has the block's first thread fetch some items of an array into L2.
struct prefetcher {
  i64 first, last;

  template <class T>
  FL_INLINE void operator()(const T* array) const {
    const u64 start = (reinterpret_cast<u64>(array + first) + 15) / 16;
    prefetch_packets(reinterpret_cast<const uint4*>(start * 16), int(reinterpret_cast<u64>(array + last) / 16 - start));
  }
};

// Calls `body(i, item)` on every item, spread over the grid, with `Batch` loads in flight for each thread.
template <int Batch, int Threads = pass_threads, class Reader, class Body>
FL_INLINE void each_item(const Reader& from, i64 size, const Body& body) {
  constexpr int batch = Reader::light ? Batch : 1;
  constexpr int tile_items = batch * Threads;
  i64 start = i64(blockIdx.x) * tile_items;
#pragma unroll 1
  for (; start + tile_items <= size; start += i64(gridDim.x) * tile_items) {
    items<typename Reader::item, batch> loaded;
#pragma unroll
    for (int k = 0; k < batch; ++k) loaded[k] = from.read(start + threadIdx.x + k * Threads);
#pragma unroll
    for (int k = 0; k < batch; ++k) body(start + threadIdx.x + k * Threads, loaded[k]);
  }
#pragma unroll 1
  for (i64 i = start + threadIdx.x; i < size; i += Threads) body(i, from.read(i));
}

// Loads the items at `position(0)` and so on into shared memory. It is a loop, for a reader that is long or that seldom
// runs. A whole block calls it, or with 32 `Threads` a warp.
template <int Batch = 4, int Threads = pass_threads, class T, class Reader, class Position>
FL_INLINE void fill_cells(cell<T>* cells, int count, const Reader& from, const Position& position) {
  constexpr int batch = Reader::light && sizeof(T) <= 8 ? Batch : 1;
#pragma unroll 1
  for (int first = Threads == 32 ? lane() : threadIdx.x; first < count; first += batch * Threads) {
    items<T, batch> loaded;
#pragma unroll
    for (int k = 0; k < batch; ++k) loaded[k] = from.read(position(min(first + k * Threads, count - 1)));
#pragma unroll
    for (int k = 0; k < batch; ++k) {
      if (first + k * Threads < count) cells[first + k * Threads] = {loaded[k]};
    }
  }
  Threads == 32 ? __syncwarp() : __syncthreads();
}

// Copies an item from global to shared memory. From sm_80 on, that takes no register and no wait.
template <class T>
FL_INLINE void start_copy(cell<T>& to, const cell<T>& from) {
#if __CUDA_ARCH__ >= 800
  if constexpr (constexpr int word = alignof(cell<T>); word >= 4) {
#pragma unroll
    for (int at = 0; at < sizeof to; at += word) {
      asm volatile("cp.async.ca.shared.global [%0], [%1], %2;" ::"r"(u32(__cvta_generic_to_shared(&to)) + at),
                   "l"(reinterpret_cast<const char*>(&from) + at), "n"(word)
                   : "memory");
    }
    return;
  }
#endif
  to = from;
}

// All threads call it.
FL_INLINE void finish_copies() {
#if __CUDA_ARCH__ >= 800
  asm volatile("cp.async.wait_all;" ::: "memory");
#endif
  __syncthreads();
}

// Hands the first `count` items in shared memory on, in stripes.
template <class T, class Write>
FL_INLINE void write_cells(const cell<T>* cells, i64 first, int count, const Write& write) {
#pragma unroll 4
  for (int at = threadIdx.x; at < count; at += pass_threads) write(first + at, cells[at].item);
}

// All threads call it. The block for which it is true sees what all others wrote before their calls.
FL_INLINE bool is_last_block(u32* finished) {
  __threadfence();
  __syncthreads();
  const bool is_last = threadIdx.x == 0 && atomicAdd(finished, 1U) == gridDim.x - 1;
  __threadfence();
  return __syncthreads_or(is_last);
}

// True in one thread of one step.
FL_INLINE bool is_first(const launch& now) { return now.step == 0 && blockIdx.x == 0 && threadIdx.x == 0; }

}  // namespace fuselage::parts
