// The carry between the blocks of a cluster, which can write to one another's shared memory.
#pragma once

#include "fusion/kernels/cuda/warp.cuh"

namespace fuselage::parts {

#if __CUDA_ARCH__ >= 900

FL_INLINE void arrive_in_cluster() { asm volatile("barrier.cluster.arrive.relaxed;" ::: "memory"); }
FL_INLINE void wait_for_cluster() { asm volatile("barrier.cluster.wait;" ::: "memory"); }

// Each block's total, for one scan.
template <int Cluster, class Scan>
FL_INLINE typename Scan::state* block_totals() {
  __shared__ typename Scan::state totals[Cluster];
  return totals;
}

template <int Cluster, class Scan>
FL_INLINE void send_total(const Scan& scan) {
  if (threadIdx.x >= Cluster) return;
  typename Scan::state* theirs;
  asm("mapa.u64 %0, %1, %2;" : "=l"(theirs) : "l"(block_totals<Cluster, Scan>()), "r"(threadIdx.x));
  theirs[blockIdx.x % Cluster] = scan.total;
}

template <int Cluster, class Scan>
FL_INLINE void join_totals(Scan& scan) {
  scan.total = {};
#pragma unroll(sizeof scan.total <= 16 ? Cluster : 1)
  for (int block = 0; block < Cluster; ++block) {
    if (block == blockIdx.x % Cluster) scan.before = scan.join(scan.total, scan.before);
    scan.total = scan.join(scan.total, block_totals<Cluster, Scan>()[block]);
  }
}

// Each scan has been carried within its block.
template <int Cluster, class... Scan>
FL_INLINE void carry_across_cluster(Scan&... scans) {
  (send_total<Cluster>(scans), ...);
  asm volatile("barrier.cluster.arrive; barrier.cluster.wait;" ::: "memory");
  (join_totals<Cluster>(scans), ...);
}

#else

FL_INLINE void arrive_in_cluster() {}
FL_INLINE void wait_for_cluster() {}

template <int Cluster, class... Scan>
FL_INLINE void carry_across_cluster(Scan&...) {
  static_assert(Cluster == 1, "a cluster needs sm_90 or later");
}

#endif

}  // namespace fuselage::parts
