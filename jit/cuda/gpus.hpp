// All that the rest of the runtime knows of CUDA. In a build without the toolkit, absent.cpp stands in.
#pragma once

#include <fuselage/device.hpp>
#include <fuselage/plan.hpp>
#include <memory>
#include <optional>
#include <string>

#include "fusion/scalar/linked.hpp"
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

/// Tells a GPU from the others in its machine, whichever of them a process sees.
std::int64_t bus_address_of(int ordinal);

/// The cause and the remedy. Empty if the GPU can be used.
std::string why_unusable(int ordinal);

/// What the driver says of an error code. Empty if it has nothing to say, or there is no driver.
std::string error_text(int code);

std::unique_ptr<backend> make_backend(device where);

struct location {
  device where = cpu();
  std::optional<int> pinned_for = {};  ///< Of page-locked host memory: the ordinal of the GPU that locked it.
};

/// It neither loads nor starts CUDA: until someone has, all memory is the host's.
location locate(const void* address);

/// While a graph is captured in the global mode, CUDA forbids every thread to allocate, free, wait or query, and
/// invalidates the capture if one tries. While this lives, the calling thread may do those things outside the graph.
class relaxed_capture_mode {
 public:
  relaxed_capture_mode();
  relaxed_capture_mode(const relaxed_capture_mode&) = delete;
  relaxed_capture_mode& operator=(const relaxed_capture_mode&) = delete;
  ~relaxed_capture_mode() { restore(); }

 private:
  void restore();

  std::optional<int> outer_;
};

/// From a name such as "sm_90". Throws if it is none.
fusion::target target_named(const std::string& name);

// These are for the GPU that the kernel is tuned for.
std::string ptx_of(const fusion::tuned_kernel& planned);
kernel_resources resources_of(const fusion::tuned_kernel& planned);
/// What such a GPU would load.
recipe loadable_recipe(const fusion::tuned_kernel& planned);

/// The PTX of a linked functor's `probe_entry`. Nothing if there is no nvJitLink.
std::optional<std::string> probe_ptx(const linked_function& function);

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
