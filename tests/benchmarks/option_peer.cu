// Built with --use_fast_math. It draws the same normals as fl::random::normal, four from each block of Philox.
#include <cub/block/block_reduce.cuh>

#include "check.cuh"
#include "functor_peers.hpp"

namespace {

__device__ uint4 philox(long long counter, unsigned long long seed) {
  uint4 x{unsigned(counter), unsigned(counter >> 32), 0, 0};
  uint2 key{unsigned(seed), unsigned(seed >> 32)};
#pragma unroll
  for (int round = 0; round < 10; ++round) {
    x = {__umulhi(x.z, 0xcd9e8d57U) ^ x.y ^ key.x, x.z * 0xcd9e8d57U, __umulhi(x.x, 0xd2511f53U) ^ x.w ^ key.y,
         x.x * 0xd2511f53U};
    key = {key.x + 0x9e3779b9U, key.y + 0xbb67ae85U};
  }
  return x;
}

__device__ float two_payoffs(option call, unsigned for_radius, int for_angle) {
  const float radius = sqrtf(-2 * logf(for_radius * 0x1p-32F + 0x1p-33F));
  float sine;
  float cosine;
  sincosf(for_angle * (3.14159265F * 0x1p-31F), &sine, &cosine);
  const auto payoff = [&](float z) { return fmaxf(call.forward * expf(call.spread * z) - call.strike, 0.0F); };
  return payoff(radius * cosine) + payoff(radius * sine);
}

__global__ void __launch_bounds__(256) price(option call, long long blocks, unsigned long long seed, float* total) {
  float sum = 0;
  for (long long block = blockIdx.x * 256 + threadIdx.x; block < blocks; block += gridDim.x * 256) {
    const uint4 bits = philox(block, seed);
    sum += two_payoffs(call, bits.x, bits.y) + two_payoffs(call, bits.z, bits.w);
  }
  sum = cub::BlockReduce<float, 256>().Sum(sum);
  if (threadIdx.x == 0) atomicAdd(total, sum);
}

}  // namespace

action priced_by_hand(const option& call, long long paths, unsigned long long seed, float* total) {
  int processors = 0;
  int resident = 0;
  check(cudaDeviceGetAttribute(&processors, cudaDevAttrMultiProcessorCount, 0));
  check(cudaOccupancyMaxActiveBlocksPerMultiprocessor(&resident, price, 256, 0));
  return [=] {
    check(cudaMemsetAsync(total, 0, sizeof(float)));
    price<<<processors * resident, 256>>>(call, paths / 4, seed, total);
  };
}
