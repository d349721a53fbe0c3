// A file that also uses CUB.
#include <thrust/device_vector.h>
#include <thrust/iterator/transform_iterator.h>
#include <thrust/sequence.h>
#include <thrust/sort.h>

#include <cub/block/block_reduce.cuh>
#include <cub/device/device_scan.cuh>

#include "show.hpp"

__global__ void block_totals(const int* items, int* totals) {
  using reduction = cub::BlockReduce<int, 128>;
  __shared__ reduction::TempStorage room;
  const int total = reduction(room).Sum(items[blockIdx.x * 128 + threadIdx.x]);
  if (threadIdx.x == 0) totals[blockIdx.x] = total;
}

struct last_digit {
  __host__ __device__ int operator()(int v) const { return v % 10; }
};

int main() {
  thrust::device_vector<int> x(512), totals(4), running(512);
  thrust::sequence(x.begin(), x.end());
  thrust::stable_sort(x.begin(), x.end(), [] __device__(int a, int b) { return a % 3 < b % 3; });
  block_totals<<<4, 128>>>(x.data().get(), totals.data().get());
  show("totals", totals);

  std::size_t bytes = 0;
  const auto digits = thrust::make_transform_iterator(x.begin(), last_digit());
  cub::DeviceScan::InclusiveSum(nullptr, bytes, digits, running.begin(), 512);
  thrust::device_vector<char> room(bytes);
  cub::DeviceScan::InclusiveSum(room.data().get(), bytes, digits, running.begin(), 512);
  show("running", running.end() - 5, running.end());
  std::cout << THRUST_MAJOR_VERSION << '\n';
}
