// A build without the CUDA toolkit.
#include <fuselage/error.hpp>

#include "jit/cuda/gpus.hpp"

namespace fuselage::detail::jit::cuda {
namespace {

[[noreturn]] void refuse() {
  throw error("Fuselage was built without the CUDA toolkit. Install the toolkit, and build Fuselage again.");
}

}  // namespace

int device_count() { return 0; }
std::string why_unusable(int) { return "Fuselage was built without the CUDA toolkit"; }
std::unique_ptr<backend> make_backend(device) { refuse(); }
device owner_of(const void*) { return cpu(); }
std::string ptx_of(const fusion::kernel&, const std::string&) { refuse(); }
kernel_resources resources_of(const fusion::kernel&, const std::string&) { refuse(); }

}  // namespace fuselage::detail::jit::cuda
