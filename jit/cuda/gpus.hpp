// All that the rest of the runtime knows of CUDA. In a build without the toolkit, absent.cpp stands in.
#pragma once

#include <fuselage/device.hpp>
#include <fuselage/plan.hpp>
#include <memory>
#include <optional>
#include <string>

#include "jit/backend.hpp"
#include "jit/cache/build.hpp"

namespace fuselage::detail::jit::cuda {

int device_count();

/// Whether there is an NVIDIA driver that has a GPU or may have one, usable or not.
bool has_driver();

/// The GPU of the calling thread's context, if it has one.
std::optional<int> current_ordinal();

/// Such as "sm_90".
std::string target_of(int ordinal);

/// The cause and the remedy. Empty if the GPU can be used.
std::string why_unusable(int ordinal);

std::unique_ptr<backend> make_backend(device where);

/// The GPU whose memory holds an address, or else the CPU.
device owner_of(const void* address);

/// An empty `target` is the default device's, or sm_90.
std::string ptx_of(const fusion::kernel& planned, const std::string& target);
kernel_resources resources_of(const fusion::kernel& planned, const std::string& target);

/// What a GPU of that kind would load.
recipe loadable_recipe(const fusion::kernel& planned, const std::string& target);

/// Shows its lifetime in Nsight, in the NVTX domain "Fuselage".
class profiler_range {
 public:
  explicit profiler_range(const char* name);
  profiler_range(const profiler_range&) = delete;
  profiler_range& operator=(const profiler_range&) = delete;
  ~profiler_range() { close(); }

 private:
  static void close();
};

}  // namespace fuselage::detail::jit::cuda
