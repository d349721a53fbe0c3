// Copies of whole 16-byte packets from global memory. Hopper has an engine for them, which takes no registers.
#pragma once

#include "fusion/kernels/common/types.hpp"

namespace fuselage::parts {

#if __CUDA_ARCH__ >= 900

FL_INLINE u32 shared_address(const void* place) { return u32(__cvta_generic_to_shared(place)); }

// Copies come in two batches, so that work can start on the first while the `later` one arrives.
FL_INLINE u32 copy_barrier(bool later) {
  __shared__ u64 barriers[2];
  return shared_address(barriers + later);
}

FL_INLINE void begin_copies() {
  if (threadIdx.x != 0) return;
  asm volatile(
      "mbarrier.init.shared.b64 [%0], 1; mbarrier.init.shared.b64 [%1], 1; fence.proxy.async.shared::cta;" ::"r"(
          copy_barrier(false)),
      "r"(copy_barrier(true))
      : "memory");
}

// On sm_120, a copy to the cluster's shared memory becomes a call into the driver. A copy to the block's own needs
// CUDA 12.8, as does every target after sm_90.
#if __CUDA_ARCH__ > 900
#define FL_BULK_COPY "cp.async.bulk.shared::cta"
#else
#define FL_BULK_COPY "cp.async.bulk.shared::cluster"
#endif

template <int Threads>
FL_INLINE void copy_packets(uint4* to, const uint4* from, int count, bool later) {
  if (threadIdx.x != 0 || count == 0) return;
  asm volatile("mbarrier.expect_tx.shared.b64 [%3], %2;" FL_BULK_COPY
               ".global.mbarrier::complete_tx::bytes [%0], [%1], %2, [%3];" ::"r"(shared_address(to)),
               "l"(from), "r"(count * 16), "r"(copy_barrier(later))
               : "memory");
}

FL_INLINE void end_copies(bool later) {
  if (threadIdx.x == 0) {
    asm volatile(
        "{ .reg .pred done; mbarrier.arrive.shared.b64 _, [%0];"
        "again: mbarrier.try_wait.parity.shared.b64 done, [%0], 0; @!done bra again; }" ::"r"(copy_barrier(later))
        : "memory");
  }
  __syncthreads();
}

FL_INLINE void prefetch_packets(const uint4* from, int count) {
  if (threadIdx.x == 0 && count > 0)
    asm volatile("cp.async.bulk.prefetch.L2.global [%0], %1;" ::"l"(from), "r"(count * 16));
}

#else

FL_INLINE void begin_copies() {}

template <int Threads>
FL_INLINE void copy_packets(uint4* to, const uint4* from, int count, bool) {
#pragma unroll 4
  for (int at = threadIdx.x; at < count; at += Threads) to[at] = from[at];
}

FL_INLINE void end_copies(bool) { __syncthreads(); }
FL_INLINE void prefetch_packets(const uint4*, int) {}

#endif

}  // namespace fuselage::parts
