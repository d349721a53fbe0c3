// Builds kernels with the host's C++ compiler, and loads them.
#pragma once

#include <string>

#include "fusion/plan/program.hpp"
#include "jit/cache/build.hpp"

namespace fuselage::detail::jit::host {

recipe recipe_of(const fusion::kernel& planned);

void* load_function(const entry& built, const std::string& name);

}  // namespace fuselage::detail::jit::host
