#include <thrust/execution_policy.h>
#include <thrust/iterator/counting_iterator.h>
#include <thrust/iterator/permutation_iterator.h>
#include <thrust/iterator/zip_iterator.h>
#include <thrust/transform.h>

#include <utility>

#include "check.cuh"
#include "functor_peers.hpp"
#include "functors.hpp"

namespace {

/// Captures the one launch that `launch` makes on a stream, to find its kernel.
template <class Launch>
measured_kernel measured(const Launch& launch) {
  cudaStream_t stream = nullptr;
  cudaGraph_t graph = nullptr;
  launch(stream);
  check(cudaStreamCreate(&stream));
  check(cudaStreamBeginCapture(stream, cudaStreamCaptureModeRelaxed));
  launch(stream);
  check(cudaStreamEndCapture(stream, &graph));

  cudaGraphNode_t node = nullptr;
  std::size_t count = 1;
  cudaKernelNodeParams kernel{};
  cudaFuncAttributes figures{};
  check(cudaGraphGetNodes(graph, &node, &count));
  check(cudaGraphKernelNodeGetParams(node, &kernel));
  check(cudaFuncGetAttributes(&figures, kernel.func));
  std::size_t end = 0;
  for (std::size_t k = 0, offset = 0, size = 0; cudaFuncGetParamInfo(kernel.func, k, &offset, &size) == cudaSuccess;
       ++k)
    end = offset + size;
  cudaGetLastError();  // That of asking past the last parameter.
  check(cudaGraphDestroy(graph));
  check(cudaStreamDestroy(stream));
  return {[=] { launch(nullptr); }, int(end), figures.numRegs, int(figures.localSizeBytes)};
}

template <class... F>
__global__ void kernel_chain(F... f) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  (f(i), ...);
}

// clang-format off
struct set_to_index { float* data; __device__ void operator()(int i) const { data[i] = i; } };
struct multiply_by { float* data; float k; __device__ void operator()(int i) const { data[i] *= k; } };
struct add_one { float* data; __device__ void operator()(int i) const { data[i] += 1; } };
// clang-format on

struct sum_of_taps {
  template <class Taps>
  __device__ float operator()(Taps taps) const {
    return cuda::std::apply([](auto... tap) { return (... + tap); }, taps);
  }
};

template <class F, class... Offset>
measured_kernel zipped(const arrays& data, int margin, F f, Offset... offset) {
  return measured([=](cudaStream_t stream) {
    const auto taps = thrust::make_zip_iterator(
        thrust::make_permutation_iterator(data.x, thrust::counting_iterator<int>(margin + offset))...);
    thrust::transform(thrust::cuda::par_nosync.on(stream), taps, taps + (data.size - 2 * margin), data.out + margin, f);
  });
}

template <int... K>
measured_kernel zipped_cube(const arrays& data, std::integer_sequence<int, K...>) {
  return zipped(data, stencil_plane + stencil_row + 1, sum_of_taps(),
                (K / 9 - 1) * stencil_plane + (K / 3 % 3 - 1) * stencil_row + K % 3 - 1 ...);
}

}  // namespace

measured_kernel templated_chain(float* data, int size, float factor) {
  const multiply_by times{data, factor};
  const add_one plus{data};
  return measured([=](cudaStream_t stream) {
    kernel_chain<<<size / 256, 256, 0, stream>>>(set_to_index{data}, times, plus, times, plus, times, plus, times,
                                                 plus);
  });
}

measured_kernel zipped_stencil7(const arrays& data) {
  return zipped(data, stencil_plane, seven_taps(), -1, 1, -stencil_row, stencil_row, -stencil_plane, stencil_plane, 0);
}

measured_kernel zipped_stencil27(const arrays& data) {
  return zipped_cube(data, std::make_integer_sequence<int, 27>());
}
