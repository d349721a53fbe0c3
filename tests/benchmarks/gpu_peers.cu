#include <thrust/device_vector.h>
#include <thrust/execution_policy.h>

#include <cub/cub.cuh>
#include <memory>
#include <stdexcept>

#include "plain_peers.cpp"  // The same calls, here for the GPU.

namespace {

void check(cudaError_t status) {
  if (status != cudaSuccess) throw std::runtime_error(cudaGetErrorString(status));
}

/// Lasts as long as the program.
template <class T>
T* allocate(std::size_t count) {
  T* memory = nullptr;
  check(cudaMalloc(&memory, count * sizeof(T)));
  return memory;
}

std::size_t scratch_bytes = std::size_t{256} << 20;

}  // namespace

peers tuned_peers(const arrays& data) {
  static void* const scratch = allocate<char>(scratch_bytes);
  static float* const result = allocate<float>(1);
  static long long* const position = allocate<long long>(1);
  static stats* const summary = allocate<stats>(1);
  const int n = data.size;
  const float* x = data.x;
  const float* y = data.y;
  float* out = data.out;

  peers rows;
  rows["copy"] = [=] { check(cudaMemcpyAsync(out, x, n * sizeof(float), cudaMemcpyDeviceToDevice)); };
  rows["saxpy"] = [=] { check(cub::DeviceTransform::Transform(cuda::std::tuple{x, y}, out, n, saxpy())); };
  rows["map_bytes"] = [=] {
    check(cub::DeviceTransform::Transform(reinterpret_cast<const unsigned char*>(x),
                                          reinterpret_cast<unsigned char*>(out), 4 * n, brighten()));
  };
  rows["chain4"] = [=] { check(cub::DeviceTransform::Transform(x, out, n, chain4())); };
  rows["sum"] = [=] { check(cub::DeviceReduce::Sum(scratch, scratch_bytes, x, result, n)); };
  rows["argmin"] = [=] { check(cub::DeviceReduce::ArgMin(scratch, scratch_bytes, x, result, position, n)); };
  rows["stats"] = [=] {
    check(
        cub::DeviceReduce::TransformReduce(scratch, scratch_bytes, x, summary, n, merge_stats(), to_stats(), no_stats));
  };
  rows["unsynchronised_saxpy"] = [=] { thrust::transform(thrust::cuda::par_nosync, x, x + n, y, out, saxpy()); };
  return rows;
}

double time_once(const action& run) {
  cudaEvent_t start = nullptr;
  cudaEvent_t stop = nullptr;
  check(cudaEventCreate(&start));
  check(cudaEventCreate(&stop));
  check(cudaEventRecord(start));
  run();
  check(cudaEventRecord(stop));
  check(cudaEventSynchronize(stop));
  float milliseconds = 0;
  check(cudaEventElapsedTime(&milliseconds, start, stop));
  check(cudaEventDestroy(start));
  check(cudaEventDestroy(stop));
  return milliseconds;
}

std::string describe_peers() {
  cudaDeviceProp properties{};
  check(cudaGetDeviceProperties(&properties, 0));
  return std::string(properties.name) + ", CUB " + std::to_string(CUB_VERSION);
}
