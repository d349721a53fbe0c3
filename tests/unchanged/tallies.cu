// Atomics, intrinsics, tables and printf in functors.
#include <thrust/device_vector.h>
#include <thrust/for_each.h>
#include <thrust/iterator/counting_iterator.h>
#include <thrust/transform.h>

#include "show.hpp"

__device__ const int weights[4] = {1, 10, 100, 1000};

struct tally {
  unsigned* bins;
  __device__ void operator()(unsigned i) const { atomicAdd(bins + __popc(scrambled(i)) / 3, 1U); }
};

struct weigh {
  int factors[8];
  __device__ int operator()(unsigned count) const {
    static const int signs[] = {1, -1, 2};
    return weights[count % 4] * signs[count % 3] + factors[count % 8] + int(100 * sin(double(count)));
  }
};

int main() {
  thrust::device_vector<unsigned> bins(9);
  thrust::for_each_n(thrust::counting_iterator<unsigned>(0), 1 << 20, tally{thrust::raw_pointer_cast(bins.data())});
  show("bins", bins);
  thrust::device_vector<int> weighed(9);
  thrust::transform(bins.begin(), bins.end(), weighed.begin(), weigh{{3, 1, 4, 1, 5, 9, 2, 6}});
  show("weighed", weighed);
  std::cout.flush();
  thrust::for_each(bins.begin() + 4, bins.begin() + 5,
                   [] __device__(unsigned count) { printf("the middle bin has %u\n", count); });
  cudaDeviceSynchronize();
}
