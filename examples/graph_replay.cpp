// Captures a filter, a scan and a reduction in a CUDA graph, and replays it 1,000 times on changing data.
#include <cuda_runtime_api.h>

#include <algorithm>
#include <fuselage/fuselage.hpp>
#include <iostream>
#include <random>

namespace fl = fuselage;

/// The highest running total of the odd items.
int by_loop(const int* items, int size) {
  int total = 0;
  int peak = 0;
  for (int i = 0; i < size; ++i) peak = std::max(peak, total += items[i] % 2 != 0 ? items[i] : 0);
  return peak;
}

int main() {
  if (!fl::default_device().is_gpu()) return std::cout << "Graphs need a GPU.\n", 0;
  cudaStream_t handle = nullptr;
  cudaStreamCreateWithFlags(&handle, cudaStreamNonBlocking);
  const fl::stream stream(handle);

  constexpr int size = 200'000;
  fl::vector<int> staged = fl::pinned<int>(size);
  fl::vector<int> x(size);
  fl::scalar<int> peak;
  const auto work = [&] {
    const auto totals = x | fl::filter([](auto v) { return v % 2 != 0; }) | fl::scan(fl::plus);
    fl::copy_async(staged, x, stream);
    fl::eval(stream, totals | fl::reduce(0, fl::maximum) | fl::store(peak));
  };

  work();  // Compiles the kernel.
  cudaGraph_t graph = nullptr;
  cudaGraphExec_t replay = nullptr;
  cudaStreamBeginCapture(handle, cudaStreamCaptureModeGlobal);
  work();
  if (cudaStreamEndCapture(handle, &graph) != cudaSuccess || cudaGraphInstantiate(&replay, graph, 0) != cudaSuccess)
    return std::cerr << cudaGetErrorString(cudaGetLastError()) << '\n', 1;
  fl::wait(stream);

  std::minstd_rand bits;
  int right = 0;
  for (int round = 0; round < 1000; ++round) {
    std::generate_n(staged.data(), size, [&] { return static_cast<int>(bits() % 201) - 100; });
    cudaGraphLaunch(replay, handle);
    fl::wait(stream);
    right += peak.get() == by_loop(staged.data(), size) ? 1 : 0;
  }
  std::cout << right << " of 1000 replays were right.\n";

  cudaGraphExecDestroy(replay);
  cudaGraphDestroy(graph);
  cudaStreamDestroy(handle);
  return right == 1000 ? 0 : 1;
}
