// Compiles the samples with NVRTC for each target that is given, and checks what each cubin asks of a GPU.
#include <cstdlib>
#include <iostream>

#include "cubin.hpp"
#include "jit/cache/folder.hpp"
#include "jit/cuda/compiler.hpp"
#include "jit/files.hpp"
#include "samples.hpp"
#include "tests/runner/limits.hpp"

namespace {

namespace jit = fuselage::detail::jit;
using runner::gpu_model;

int threads_of(const std::string& source) {
  const std::string bounds = "__launch_bounds__(";
  return std::stoi(source.substr(source.rfind(bounds) + bounds.size()));
}

void check_kernel(const std::string& name, const fuselage::planned_kernel& kernel, const std::string& target) {
  // The binary is then the only entry of a new cache.
  const jit::private_folder scratch;
  setenv("FUSELAGE_CACHE_DIR", (scratch / "cache").c_str(), 1);
  const fuselage::kernel_resources needs = kernel.resources(target);
  const jit::cache_folder cache;
  for (const std::string& each : jit::cuda::modules_in(cache.inspect(cache.files().at(0).path).read.value()))
    check_cubin(name, each);

  const int threads = threads_of(kernel.cuda_source());
  std::cout << name << ": " << threads << " threads, " << needs.registers << " registers, " << needs.shared_bytes
            << " bytes shared" << std::endl;
  if (needs.registers == 0 || needs.registers > gpu_model::thread_registers ||
      needs.registers * threads > gpu_model::block_registers || needs.shared_bytes > gpu_model::default_shared_bytes)
    throw std::runtime_error(name + " does not fit a block");
}

}  // namespace

int main(int count, char** words) try {
  std::vector<sample> samples = skeleton_samples();
  samples.push_back(cluster_sample());
  for (const sample& each : samples) {
    for (const fuselage::planned_kernel& kernel : each.planned.kernels()) {
      for (int k = 1; k < count; ++k) check_kernel(each.name + " for " + words[k], kernel, words[k]);
    }
  }
} catch (const std::exception& failure) {
  std::cerr << failure.what() << '\n';
  return 1;
}
