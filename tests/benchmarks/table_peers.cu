#include <thrust/binary_search.h>
#include <thrust/execution_policy.h>

#include <bit>
#include <cub/cub.cuh>

#include "scratch.cuh"
#include "table_peers.hpp"

namespace {

using key = unsigned long long;

__device__ unsigned hash(key k) { return ((k ^ (k >> 32)) * 0xD6E8FEB86659FD93ull) >> 32; }

// A plain load finds most keys, so only a group's first rows pay for a compare-and-swap.
__device__ unsigned slot_of(key* keys, unsigned mask, key k, unsigned slot, key seen) {
  while (seen != k) {
    if (seen == 0 && ((seen = atomicCAS(&keys[slot], 0, k)) == 0 || seen == k)) break;
    slot = (slot + 1) & mask;
    seen = keys[slot];
  }
  return slot;
}

// The warp comes together between finding the slots and using them: probes leave its lanes apart.
template <class Find, class Use>
__device__ void each_four(keyed_rows rows, const key* keys, unsigned mask, Find find, Use use) {
  for (long i = blockIdx.x * blockDim.x + threadIdx.x; i < rows.size / 4; i += gridDim.x * blockDim.x) {
    const ulonglong2 a = __ldcs(reinterpret_cast<const ulonglong2*>(rows.keys) + 2 * i),
                     b = __ldcs(reinterpret_cast<const ulonglong2*>(rows.keys) + 2 * i + 1);
    const float4 v = __ldcs(reinterpret_cast<const float4*>(rows.values) + i);
    const key k[]{a.x, a.y, b.x, b.y};
    const float value[]{v.x, v.y, v.z, v.w};
    key seen[4];
    for (int j = 0; j < 4; ++j) seen[j] = keys[hash(k[j]) & mask];  // Four probes in flight.
    unsigned slot[4];
    for (int j = 0; j < 4; ++j) {
      slot[j] = find(k[j], hash(k[j]) & mask, seen[j]);
      __syncwarp();
    }
    for (int j = 0; j < 4; ++j) use(slot[j], value[j]);
  }
}

// Few groups: each block folds into a table in shared memory, and then into the global one.
constexpr unsigned local_slots = 8192;
__global__ void __launch_bounds__(1024) group_locally(keyed_rows rows, key* keys, float* sums, unsigned mask) {
  extern __shared__ key local_keys[];
  float* local_sums = reinterpret_cast<float*>(local_keys + local_slots);
  for (unsigned s = threadIdx.x; s < local_slots; s += blockDim.x) local_keys[s] = 0, local_sums[s] = 0;
  __syncthreads();
  each_four(
      rows, local_keys, local_slots - 1,
      [&](key k, unsigned slot, key seen) { return slot_of(local_keys, local_slots - 1, k, slot, seen); },
      [&](unsigned slot, float v) { atomicAdd(&local_sums[slot], v); });
  __syncthreads();
  for (unsigned s = threadIdx.x; s < local_slots; s += blockDim.x)
    if (const key k = local_keys[s]) atomicAdd(&sums[slot_of(keys, mask, k, hash(k) & mask, 0)], local_sums[s]);
}

// Many groups: the table stays in L2, as the input is read with the streaming hint.
__global__ void __launch_bounds__(256) group_globally(keyed_rows rows, key* keys, float* sums, unsigned mask) {
  each_four(
      rows, keys, mask, [&](key k, unsigned slot, key seen) { return slot_of(keys, mask, k, slot, seen); },
      [&](unsigned slot, float v) { atomicAdd(&sums[slot], v); });
}

// A join into a sum: each row's value times its key's payload.
__global__ void __launch_bounds__(256)
    join_sum(keyed_rows rows, const key* keys, const float* payloads, unsigned mask, double* total) {
  float sum = 0;
  each_four(
      rows, keys, mask,
      [&](key k, unsigned slot, key seen) {
        while (seen != k && seen != 0) seen = keys[slot = (slot + 1) & mask];
        return seen == k ? slot : ~0u;
      },
      [&](unsigned slot, float v) { sum += slot == ~0u ? 0 : v * payloads[slot]; });
  for (int d = 16; d > 0; d /= 2) sum += __shfl_xor_sync(~0u, sum, d);
  if (threadIdx.x % 32 == 0) atomicAdd(total, sum);
}

struct hand_table {
  explicit hand_table(const keyed_rows& given) : rows(given) {
    check(cudaDeviceGetAttribute(&processors, cudaDevAttrMultiProcessorCount, 0));
    check(cudaFuncSetAttribute(group_locally, cudaFuncAttributeMaxDynamicSharedMemorySize, local_slots * 12));
  }

  void fill() const {
    check(cudaMemsetAsync(keys, 0, slots * sizeof(key)));
    check(cudaMemsetAsync(sums, 0, slots * sizeof(float)));
    if (rows.groups <= local_slots / 2) {
      group_locally<<<2 * processors, 1024, local_slots * 12>>>(rows, keys, sums, slots - 1);
    } else {
      group_globally<<<8 * processors, 256>>>(rows, keys, sums, slots - 1);
    }
  }

  keyed_rows rows;
  int processors = 0;
  unsigned slots = std::max(std::bit_ceil(2U * rows.groups), local_slots);
  key* keys = allocate<key>(slots);
  float* sums = allocate<float>(slots);
};

}  // namespace

table_peers gpu_table_peers() {
  table_peers all;
  all.group = [](const keyed_rows& rows) -> action { return [table = hand_table(rows)] { table.fill(); }; };
  all.join_into_sum = [](const keyed_rows& rows) -> action {
    const hand_table table(rows);
    table.fill();
    return [table, total = allocate<double>(1)] {
      join_sum<<<8 * table.processors, 256>>>(table.rows, table.keys, table.sums, table.slots - 1, total);
    };
  };
  all.sort_segments = [](const float* in, float* out, int size, const int* offsets, int segments) -> action {
    return [=] {
      check(cub::DeviceSegmentedSort::StableSortKeys(scratch(), scratch_bytes, in, out, size, segments, offsets,
                                                     offsets + 1));
    };
  };
  all.sum_segments = [](const float* in, const int* offsets, int segments, float* sums) -> action {
    return [=] {
      check(cub::DeviceSegmentedReduce::Sum(scratch(), scratch_bytes, in, sums, segments, offsets, offsets + 1));
    };
  };
  all.search = [](const unsigned* sorted, int length, const unsigned* needles, int size, int* places) -> action {
    return [=] {
      thrust::lower_bound(thrust::cuda::par_nosync, sorted, sorted + length, needles, needles + size, places);
    };
  };
  all.product = cusparse_product;
  return all;
}
