// Prints a planned kernel. The two languages differ only in the signature and in the parts that they call.
#pragma once

#include <string>

#include "fusion/skeletons/tuned_kernel.hpp"

namespace fuselage::detail::fusion {

/// CUDA for a GPU, and C++ for the CPU. It includes no header, and holds no value of a binding.
std::string source_of(const tuned_kernel& printed);

}  // namespace fuselage::detail::fusion
