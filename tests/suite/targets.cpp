// What NVRTC is asked to build for each GPU.
#include "checks.hpp"

#if FUSELAGE_HAS_CUDA
#include "jit/cuda/compiler.hpp"

TEST_CASE("a GPU that NVRTC does not know gets code that it can run") {
  namespace cuda = fl::detail::jit::cuda;
  const ints of_12_1{50, 52, 53, 60, 61, 62, 70, 72, 75, 80, 86, 87, 89, 90};
  const ints of_12_8{70, 72, 75, 80, 86, 87, 89, 90, 100, 101, 120};
  const ints of_13_0{75, 80, 86, 87, 88, 89, 90, 100, 103, 110, 120, 121};
  const auto loadable = [](int gpu, const ints& known) {
    return cuda::compiler_target(gpu, cuda::product::loadable, known);
  };
  for (const int gpu : of_13_0) CHECK(loadable(gpu, of_13_0) == "sm_" + std::to_string(gpu));
  CHECK(loadable(103, of_12_8) == "sm_100");
  CHECK(loadable(110, of_12_8) == "compute_100");
  CHECK(loadable(121, of_12_8) == "sm_120");
  CHECK(loadable(88, of_12_1) == "sm_80");
  CHECK(loadable(100, of_12_1) == "compute_90");
  CHECK(loadable(120, of_12_1) == "compute_80");
  CHECK(loadable(130, of_13_0) == "compute_120");
  CHECK_MENTIONS(message_of([&] { loadable(70, of_13_0); }), "no target \"sm_70\". Use one of sm_75, sm_80");
  CHECK(cuda::compiler_target(86, cuda::product::ptx, of_13_0) == "compute_86");
  CHECK_THROWS_AS(cuda::compiler_target(103, cuda::product::cubin, of_12_8), fl::error);
}
#endif
