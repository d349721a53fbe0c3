// One chain of two functors, written twice: as traced functors, and as CUDA's that hold a raw pointer.
// Traced ones share one pointer, and the first store is dropped because the second overwrites it.
#include <fuselage/fuselage.hpp>
#include <iostream>

namespace fl = fuselage;

// clang-format off
FUSELAGE_FUNCTOR(initialise,
  float* data;
  __device__ float operator()(char* /*smem*/) {
    const int i = blockIdx.x * blockDim.x + threadIdx.x;
    return data[i] = i;
  }
);

FUSELAGE_FUNCTOR(multiply,
  float* data;
  float factor;
  __device__ void operator()(char* /*smem*/, float previous) {
    data[blockIdx.x * blockDim.x + threadIdx.x] = previous * factor;
  }
);
// clang-format on

int main() try {
  const fl::grid grid{.blocks = 128, .threads = 128};
  fl::vector<float> data(grid.blocks * grid.threads);
  const auto show = [&](const char* style, const fl::effect& work) {
    fl::eval(work);
    std::cout << style << ": " << fl::explain(work).kernels()[0].argument_bytes() << " bytes of arguments give "
              << fl::span(data).subspan(0, 4) << '\n';
  };

  const fl::span out(data);
  const auto first = [out](auto thread) { return out[thread.index()] = thread.index(); };
  const auto second = [out, factor = 2.0F](auto thread, auto previous) { out[thread.index()] = previous * factor; };
  show("Traced", fl::kernel_chain(grid, first, second));
  show("CUDA-style", fl::kernel_chain(grid, initialise{data.data()}, multiply{data.data(), 3}));
} catch (const fl::error& failure) {
  std::cerr << "kernel_chain: " << failure.what() << '\n';
  return 1;
}
