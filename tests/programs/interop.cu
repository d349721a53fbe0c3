// Fuselage inside a CUDA program: built by nvcc, on memory from the runtime and from Thrust.
#define DOCTEST_CONFIG_IMPLEMENT
#include <cuda_runtime.h>
#include <doctest/doctest.h>
#include <thrust/device_vector.h>
#include <thrust/execution_policy.h>
#include <thrust/reduce.h>
#include <thrust/sequence.h>
#include <thrust/sort.h>

#include <fuselage/stl.hpp>
#include <thread>
#include <vector>

namespace fl = fuselage;
namespace stl = fl::stl;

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

TEST_CASE("Thrust's algorithms and ours take turns on one vector") {
  using namespace stl::placeholders;
  stl::device_vector<int> keys(1000);
  stl::device_vector<float> values(1000, 0.5F);
  const thrust::device_ptr<int> theirs(stl::raw_pointer_cast(keys.data()));
  stl::tabulate(keys.begin(), keys.end(), _1 * 7 % 10 - 3);
  thrust::sort(theirs, theirs + 1000);
  CHECK(stl::is_sorted(keys.begin(), keys.end()));

  stl::device_vector<float> sums(10);
  stl::reduce_by_key(keys.begin(), keys.end(), values.begin(), stl::make_discard_iterator(), sums.rbegin());
  const auto both = stl::make_zip_iterator(keys.begin(), sums.begin());
  stl::for_each_n(both, 10, [](auto pair) { stl::get<1>(pair) += stl::get<0>(pair); });
  stl::for_each_n(sums.begin(), 10, FUSELAGE_LAMBDA([](float& x) { x = -x; }));
  stl::sort_by_key(keys.begin(), keys.end(), values.begin(), stl::greater<int>());
  CHECK(stl::remove_if(keys.begin(), keys.end(), _1 < 0) - keys.begin() == 700);
  CHECK(stl::host_vector<float>(sums) == std::vector<float>(10, -47));
  CHECK(thrust::reduce(theirs, theirs + 700) == 2100);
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

// Holds its share of the GPU for a while, so that other kernels get few processors, and unevenly.
__global__ void stay_busy(long long cycles) {
  for (const long long start = clock64(); clock64() - start < cycles;) {
  }
}

TEST_CASE("look-backs finish, with the same bits, beside eight busy streams") {
  const fl::vector<float> x = fl::sin(fl::iota<float>(1 << 24));
  const auto wealth = x | fl::filter([](auto v) { return v > -0.9F; }) | fl::scan(fl::plus);
  const auto falls = (wealth | fl::scan(fl::maximum)) - wealth;
  const fl::vector<float> alone = falls;

  std::vector<cudaStream_t> streams(8);
  for (cudaStream_t& stream : streams)
    REQUIRE(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking) == cudaSuccess);
  for (int round = 0; round < 100; ++round) {
    for (int k = 0; k < 8; ++k) {
      for (int launch = 0; launch < 4; ++launch)
        stay_busy<<<1 + (round * 37 + k * 11) % 60, 1024, 40 << 10, streams[k]>>>(20'000 * (1 + k));
    }
    REQUIRE(((fl::eval(falls) == alone) | fl::all()).get());
  }
  CHECK(cudaDeviceSynchronize() == cudaSuccess);
  for (cudaStream_t stream : streams) cudaStreamDestroy(stream);
}

int main(int count, char** words) {
  constexpr int skipped = 77;
  return fl::gpu_count() == 0 ? skipped : doctest::Context(count, words).run();
}
