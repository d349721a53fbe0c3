// Runs this folder's cases on NVIDIA's driver.
#define DOCTEST_CONFIG_IMPLEMENT
#include <cuda_runtime_api.h>

#include "calls.hpp"

void reset_gpu() {
  REQUIRE(cudaSetDevice(0) == cudaSuccess);
  REQUIRE(cudaDeviceReset() == cudaSuccess);
}

int main(int count, char** words) {
  constexpr int skipped = 77;
  if (fl::gpu_count() == 0) return skipped;
  set_device(0);
  return doctest::Context(count, words).run();
}
