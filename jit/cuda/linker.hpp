// nvJitLink, opened on the first link. It inlines linked functors into a kernel's LTO-IR.
#pragma once

#include <string>
#include <vector>

#include "fusion/scalar/linked.hpp"
#include "jit/cuda/nvrtc.hpp"

namespace fuselage::detail::jit::cuda {

/// Tells one build of nvJitLink from another. Throws if there is none.
const std::string& linker_identity();

/// Gives a cubin for an sm_ target, and PTX for a compute_ one.
nvrtc_output link_kernel(const std::string& name, const std::string& lto_ir,
                         const std::vector<const linked_function*>& functions, const std::string& target);

}  // namespace fuselage::detail::jit::cuda
