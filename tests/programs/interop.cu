// Fuselage inside a CUDA program: built by nvcc, on memory from the runtime and from Thrust.
#define DOCTEST_CONFIG_IMPLEMENT
#include <cuda_runtime.h>
#include <doctest/doctest.h>
#include <thrust/device_vector.h>
#include <thrust/execution_policy.h>
#include <thrust/reduce.h>
#include <thrust/sequence.h>

#include <fuselage/fuselage.hpp>
#include <thread>
#include <vector>

namespace fl = fuselage;

TEST_CASE("a span wraps cudaMalloc memory, in order with the runtime's calls") {
  constexpr int size = 1 << 24;
  int* memory = nullptr;
  REQUIRE(cudaMalloc(&memory, size * sizeof(int)) == cudaSuccess);
  const fl::span items(memory, size);
  CHECK(items.where() == fl::gpu());
  CHECK(items.data() == memory);

  cudaMemsetAsync(memory, 1, size * sizeof(int));
  fl::eval((items + fl::iota<int>(size)) | fl::store(items));
  int last = 0;
  cudaMemcpy(&last, memory + size - 1, sizeof last, cudaMemcpyDeviceToHost);
  CHECK(last == 0x01010101 + size - 1);
  cudaFree(memory);
}

TEST_CASE("a span wraps Thrust's vectors, and Thrust reads ours") {
  thrust::device_vector<int> theirs(1000);
  thrust::sequence(theirs.begin(), theirs.end());
  const fl::vector<int> ours = fl::span(theirs) | fl::map([](auto v) { return v * 2; });
  CHECK(thrust::reduce(thrust::device, ours.data(), ours.data() + ours.size()) == 999'000);
  fl::eval(ours | fl::store(fl::span(theirs.data(), 1000)));
  CHECK(theirs[999] == 1998);
}

TEST_CASE("managed memory is the GPU's, and pinned memory the CPU's") {
  int* managed = nullptr;
  int* pinned = nullptr;
  REQUIRE(cudaMallocManaged(&managed, sizeof(int)) == cudaSuccess);
  REQUIRE(cudaMallocHost(&pinned, sizeof(int)) == cudaSuccess);
  CHECK(fl::span(managed, 1).where() == fl::gpu());
  CHECK(fl::span(pinned, 1).where() == fl::cpu());
  cudaFree(managed);
  cudaFreeHost(pinned);
}

TEST_CASE("a thread that has never called CUDA can evaluate") {
  std::int64_t total = 0;
  std::thread([&] { total = (fl::iota(100) | fl::sum()).get(); }).join();
  CHECK(total == 4950);
}

int main(int count, char** words) {
  constexpr int skipped = 77;
  return fl::gpu_count() == 0 ? skipped : doctest::Context(count, words).run();
}
