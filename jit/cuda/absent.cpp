// A build without the CUDA toolkit.
#include <fuselage/error.hpp>

#include "jit/cuda/gpus.hpp"

namespace fuselage::detail::jit::cuda {
namespace {

constexpr const char* no_toolkit =
    "Fuselage was built without the CUDA toolkit. Install that, and build Fuselage again";

[[noreturn]] void refuse() { throw error(std::string(no_toolkit) + "."); }

}  // namespace

int device_count() { return 0; }
bool has_driver() { return false; }
std::optional<int> current_ordinal() { return {}; }
std::string target_of(int) { refuse(); }
std::int64_t bus_address_of(int) { refuse(); }
std::string why_unusable(int) { return no_toolkit; }
fusion::target target_named(const std::string&) { refuse(); }
recipe loadable_recipe(const fusion::tuned_kernel&) { refuse(); }
profiler_range::profiler_range(const char*) {}
void profiler_range::close() {}
std::string error_text(int) { return {}; }
std::unique_ptr<backend> make_backend(device) { refuse(); }
location locate(const void*) { return {}; }
relaxed_capture_mode::relaxed_capture_mode() = default;
void relaxed_capture_mode::restore() { outer_.reset(); }
std::string ptx_of(const fusion::tuned_kernel&) { refuse(); }
std::optional<std::string> probe_ptx(const linked_function&) { return {}; }
kernel_resources resources_of(const fusion::tuned_kernel&) { refuse(); }

}  // namespace fuselage::detail::jit::cuda
