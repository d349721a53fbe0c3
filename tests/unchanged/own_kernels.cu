// The program's own kernels, streams and allocations between the algorithms.
#include <thrust/device_ptr.h>
#include <thrust/device_vector.h>
#include <thrust/execution_policy.h>
#include <thrust/fill.h>
#include <thrust/iterator/transform_iterator.h>
#include <thrust/iterator/zip_iterator.h>
#include <thrust/reduce.h>
#include <thrust/scan.h>
#include <thrust/sequence.h>

#include "show.hpp"

template <class In, class Out>
__global__ void add_up_pairs(In pairs, Out sums, int count) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < count) sums[i] += thrust::get<0>(pairs[i]) + thrust::get<1>(*(pairs + i));
}

__global__ void total_of(const int* items, int count, int* total) {
  *total = thrust::reduce(thrust::seq, items, items + count);
}

int main() {
  constexpr int count = 3000;
  cudaStream_t stream = nullptr;
  cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking);
  int* raw = nullptr;
  cudaMalloc(&raw, count * sizeof(int));
  thrust::device_vector<int> x(count), total(1);

  const thrust::device_ptr<int> sums = thrust::device_pointer_cast(raw);
  thrust::fill(sums, sums + count, 1);
  thrust::sequence(thrust::cuda::par_nosync.on(stream), x.begin(), x.end());
  const int factor = 3;
  const auto scaled =
      thrust::make_transform_iterator(x.begin(), [factor] __host__ __device__(int v) { return factor * v; });
  add_up_pairs<<<count / 256 + 1, 256, 0, stream>>>(thrust::make_zip_iterator(scaled, x.rbegin()), sums, count);
  thrust::transform(thrust::cuda::par.on(stream), raw, raw + count, raw, [] __device__(int v) { return v % 7; });
  total_of<<<1, 1, 0, stream>>>(raw, count, total.data().get());
  cudaStreamSynchronize(stream);
  show("sums", sums, sums + 10);
  std::cout << total[0] << ' ' << thrust::reduce(thrust::device, raw, raw + count) << '\n';
  cudaFree(raw);
  cudaStreamDestroy(stream);
}
