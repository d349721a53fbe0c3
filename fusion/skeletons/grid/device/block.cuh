// A block of the user's own grid.
#pragma once

#include "fusion/kernels/common/types.hpp"
#include "fusion/kernels/cuda/shared.cuh"

namespace fuselage::parts {

// A thread's value from before a barrier.
template <class T>
struct kept {
  T value;

  FL_INLINE T& operator[](int) { return value; }
};

struct block {
  int number = blockIdx.x;
  int count = gridDim.x;
  int threads = blockDim.x;
  int calls = 0;

  FL_INLINE bool next() { return calls++ == 0; }
  FL_INLINE void barrier() const { __syncthreads(); }

  template <class T>
  FL_INLINE T* shared(int offset) const {
    return reinterpret_cast<T*>(shared_memory + offset / 16);
  }

  FL_INLINE void clear(int bytes) const {
#pragma unroll 1
    for (int at = threadIdx.x; at < bytes / 16; at += threads) shared_memory[at] = {};
    barrier();
  }

  template <class Body>
  FL_INLINE void each_thread(const Body& body) const {
    body(int(threadIdx.x), i64(u64(blockIdx.x) * blockDim.x + threadIdx.x));
  }
};

}  // namespace fuselage::parts
