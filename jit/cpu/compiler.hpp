// Builds kernels with the host's C++ compiler, and loads them.
#pragma once

#include <chrono>
#include <string>

#include "fusion/skeletons/tuned_kernel.hpp"
#include "jit/cache/build.hpp"

namespace fuselage::detail::jit::host {

/// From FUSELAGE_CXX: a name to look for in PATH, or a path.
std::string compiler_name();

/// From FUSELAGE_CXX_SECONDS.
std::chrono::seconds compiler_time_limit();

/// The kernel must be tuned for the CPU, and outlive the recipe.
recipe recipe_of(const fusion::tuned_kernel& planned);

struct loaded_function {
  void* library;
  void* function;
};

loaded_function load_function(const entry& built, const std::string& name);

}  // namespace fuselage::detail::jit::host
