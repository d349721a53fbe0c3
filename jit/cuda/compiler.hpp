// How a kernel is compiled for a GPU: target, options, and what the log tells.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "fusion/skeletons/tuned_kernel.hpp"
#include "jit/cache/build.hpp"

namespace fuselage::detail::jit::cuda {

enum class product : std::uint8_t {
  loadable,  ///< The best that a GPU of this architecture can load, even one that is newer than NVRTC.
  cubin,
  ptx,
};

/// What to build for, of the targets that NVRTC has: such as "sm_90" for a cubin, or "compute_90" for PTX.
std::string compiler_target(int architecture, product wanted, const std::vector<int>& supported);

/// For the GPU that the kernel is tuned for. The kernel must outlive the recipe.
recipe recipe_of(const fusion::tuned_kernel& tuned, product wanted);

/// What the driver loads: a cubin or PTX for each of the kernel's specialisations.
std::vector<std::string> modules_in(const entry& built);

}  // namespace fuselage::detail::jit::cuda
