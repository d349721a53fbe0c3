// Takes the place of linker.cpp where the toolkit has no nvJitLink. Linked functors then run only on the CPU.
#include <fuselage/error.hpp>

#include "jit/cuda/gpus.hpp"
#include "jit/cuda/linker.hpp"

namespace fuselage::detail::jit::cuda {
namespace {

[[noreturn]] void refuse_to_link() {
  throw error(
      "functors that nvcc compiled need nvJitLink to run on a GPU, and Fuselage was built without it. Install the CUDA "
      "toolkit's libnvjitlink with its header and build Fuselage again, or set FUSELAGE_DEVICE=cpu.");
}

}  // namespace

const std::string& linker_identity() { refuse_to_link(); }

nvrtc_output link_kernel(const std::string&, const std::string&, const std::vector<const linked_function*>&,
                         const std::string&) {
  refuse_to_link();
}

std::optional<std::string> probe_ptx(const linked_function&) { return {}; }

}  // namespace fuselage::detail::jit::cuda
