// NVRTC, opened on the first compile. A program whose kernels are all cached never loads it.
#pragma once

#include <string>
#include <vector>

namespace fuselage::detail::jit::cuda {

/// Tells one build of NVRTC from another, which its version does not.
const std::string& nvrtc_identity();

/// In rising order: 90 for sm_90.
std::vector<int> nvrtc_architectures();

struct nvrtc_output {
  std::string binary;  ///< A cubin for an sm_ target; PTX for a compute_ one; LTO-IR with -dlto.
  std::string log;
};

nvrtc_output run_nvrtc(const std::string& source, const std::vector<std::string>& options, const std::string& file);

}  // namespace fuselage::detail::jit::cuda
