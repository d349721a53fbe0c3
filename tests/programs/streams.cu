// Real streams and graphs. Each stream is non-blocking and is first held up, so a missing order gives a wrong result.
#include <cuda_runtime.h>
#include <doctest/doctest.h>

#include <fuselage/stl.hpp>
#include <numeric>
#include <thread>
#include <vector>

namespace fl = fuselage;
namespace stl = fl::stl;

namespace {

__global__ void hold_up(long long cycles) {
  for (const long long start = clock64(); clock64() - start < cycles;) {
  }
}

__global__ void hold_until(const volatile int* flag) {
  while (*flag == 0) {
  }
}

struct own_stream {
  own_stream() { REQUIRE(cudaStreamCreateWithFlags(&handle, cudaStreamNonBlocking) == cudaSuccess); }
  ~own_stream() { cudaStreamDestroy(handle); }
  fl::stream slow() const { return hold_up<<<1, 1, 0, handle>>>(20'000'000), fl::stream(handle); }

  cudaStream_t handle = nullptr;
};

template <class Work>
cudaGraphExec_t capture(cudaStream_t stream, const Work& work) {
  work();
  cudaGraph_t graph = nullptr;
  cudaGraphExec_t ready = nullptr;
  REQUIRE(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal) == cudaSuccess);
  work();
  REQUIRE(cudaStreamEndCapture(stream, &graph) == cudaSuccess);
  REQUIRE(cudaGraphInstantiate(&ready, graph) == cudaSuccess);
  cudaGraphDestroy(graph);
  return ready;
}

constexpr int size = 1 << 20;

}  // namespace

TEST_CASE("a stream is ordered with the library's default stream, both ways") {
  for (int round = 1; round <= 3; ++round) {
    fl::vector<int> sums;
    {
      const own_stream stream;
      hold_up<<<1, 1>>>(20'000'000);
      const fl::vector<int> x(size, round);
      const fl::vector<int> doubled = fl::eval(fl::stream(stream.handle), x * 2);
      sums = fl::eval(stream.slow(), doubled | fl::scan(fl::plus));
    }
    const fl::vector<int> reused(size, -1);
    CHECK(sums[size - 1] == 2 * round * size);
  }
}

TEST_CASE("a stream does not wait for another") {
  const own_stream stuck;
  const own_stream free;
  fl::vector<int> flag = fl::pinned<int>(1);
  const fl::vector<int> x(size, 3);
  fl::scalar<int> a;
  fl::scalar<int> b;
  const auto peak = x | fl::scan(fl::plus) | fl::max();
  fl::eval(fl::stream(free.handle), peak | fl::store(a));
  fl::wait();

  hold_until<<<1, 1, 0, stuck.handle>>>(flag.data());
  fl::eval(fl::stream(stuck.handle), peak | fl::store(a));
  fl::eval(fl::stream(free.handle), peak | fl::store(b));
  fl::wait(fl::stream(free.handle));
  CHECK(cudaStreamQuery(stuck.handle) == cudaErrorNotReady);
  *flag.data() = 1;
  CHECK(a.get() + b.get() == 6 * size);
}

TEST_CASE("threads scan and sort on their own streams at once") {
  std::vector<int> right(8);
  std::vector<std::thread> threads;
  for (int k = 0; k < 8; ++k) {
    threads.emplace_back([&right, k] {
      const own_stream stream;
      const auto on = stl::cuda::par.on(k == 0 ? cudaStreamPerThread : stream.handle);
      stl::device_vector<int> v(size);
      for (int round = 0; round < 20; ++round) {
        stl::fill(on, v.begin(), v.end(), k + 1);
        stl::inclusive_scan(on, v.begin(), v.end(), v.begin());
        stl::sort(on, v.begin(), v.end(), stl::greater<int>());
        right[k] += stl::find(on, v.begin(), v.end(), (k + 1) * (round + 1)) == v.end() - 1 - round ? 1 : 0;
      }
    });
  }
  for (std::thread& each : threads) each.join();
  CHECK(right == std::vector<int>(8, 20));
}

TEST_CASE("copies to and from pinned memory do not wait") {
  const own_stream stream;
  fl::vector<int> flag = fl::pinned<int>(1);
  fl::vector<int> staged = fl::pinned<int>(size);
  fl::vector<int> x(size);
  const fl::stream on(stream.handle);
  fl::eval(on, -x | fl::store(x));

  hold_until<<<1, 1, 0, stream.handle>>>(flag.data());
  fl::copy_async(staged, x, on);
  fl::eval(on, -x | fl::store(x));
  fl::copy_async(x, staged, on);
  staged.data()[size - 1] = 5;
  *flag.data() = 1;
  fl::wait(on);
  CHECK(staged.data()[size - 1] == -5);
}

TEST_CASE("scans, sorts, temporaries and checks replay from a graph") {
  const own_stream stream;
  const fl::stream on(stream.handle);
  fl::vector<unsigned> x(size);
  fl::vector<unsigned> sorted(size);
  fl::vector<unsigned> merged(size);
  fl::vector<int> place(1);
  fl::scalar<unsigned> picked;
  const cudaGraphExec_t graph = capture(stream.handle, [&] {
    fl::eval(on, x | fl::sort() | fl::store(sorted));
    fl::eval(on, x | fl::sort([](auto a, auto b) { return a < b; }) | fl::store(merged));
    fl::eval(on, sorted | fl::scan(fl::plus) | fl::reverse() | fl::gather(place) | fl::max() | fl::store(picked));
  });
  for (int round = 0; round < 20; ++round) {
    fl::eval(on, fl::random::bits(size, round) | fl::store(x));
    REQUIRE(cudaGraphLaunch(graph, stream.handle) == cudaSuccess);
    fl::wait(on);
    std::vector<unsigned> expected = x.to_host();
    std::sort(expected.begin(), expected.end());
    REQUIRE(sorted.to_host() == expected);
    REQUIRE(merged.to_host() == expected);
    REQUIRE(picked.get() == std::accumulate(expected.begin(), expected.end(), 0U));
  }

  fl::eval(on, fl::full(1, size) | fl::store(place));
  cudaGraphLaunch(graph, stream.handle);
  CHECK_THROWS_AS(fl::wait(on), fl::out_of_range);
  CHECK_NOTHROW(fl::wait(on));
  cudaGraphExecDestroy(graph);
}

TEST_CASE("the runtime's own allocator can serve, on a stream") {
  struct runtime_allocator : fl::allocator {
    void* allocate(std::size_t bytes, const fl::stream& on) override {
      void* memory = nullptr;
      streams.push_back(on.handle());
      return cudaMallocAsync(&memory, bytes, on.handle()) == cudaSuccess ? memory : nullptr;
    }
    void deallocate(void* memory, std::size_t, const fl::stream& on) noexcept override {
      freed += cudaFreeAsync(memory, on.handle()) == cudaSuccess ? 1 : 0;
    }

    std::vector<cudaStream_t> streams;
    std::size_t freed = 0;
  };
  const auto source = std::make_shared<runtime_allocator>();
  const own_stream stream;
  fl::set_allocator(source);
  CHECK(fl::eval(stream.slow(), fl::iota<int>(size) | fl::sort(fl::greater))[0] == size - 1);
  fl::set_allocator(nullptr);
  CHECK(source->streams == std::vector<cudaStream_t>(2, stream.handle));
  CHECK(source->freed == 2);
}
