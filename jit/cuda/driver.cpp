#include "jit/cuda/driver.hpp"

#include <dlfcn.h>
#include <fmt/core.h>
#include <link.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <cstring>
#include <fuselage/stl/system_error.hpp>
#include <vector>

#include "jit/cuda/gpus.hpp"

namespace fuselage::detail::jit::cuda {
namespace {

constexpr int oldest_architecture = 75;

std::string describe(const driver_api& api, CUresult result) {
  const char* text = nullptr;
  api.cuGetErrorString_(result, &text);
  return fmt::format("CUDA error {}: {}", static_cast<int>(result), text != nullptr ? text : "unknown");
}

std::atomic<bool> has_started = false;

std::string driver_is_too_old() {
  return fmt::format("the NVIDIA driver is older than CUDA {}, which Fuselage was built with. Update it",
                     CUDA_VERSION / 1000);
}

/// Returns what went wrong.
std::string open_driver(driver_api& api) {
  void* library = dlopen("libcuda.so.1", RTLD_NOW | RTLD_LOCAL);
  if (library == nullptr) return "no NVIDIA driver is installed. Install one, or give the container a GPU";
  api.is_installed = true;
  const auto find = reinterpret_cast<PFN_cuGetProcAddress_v12000>(dlsym(library, "cuGetProcAddress_v2"));
  if (find == nullptr) return driver_is_too_old();
  const auto look_up = [find](const char* name, auto& function, int version) {
    find(name, reinterpret_cast<void**>(&function), version, CU_GET_PROC_ADDRESS_LEGACY_STREAM, nullptr);
  };
#define FUSELAGE_FIND(name, version)    \
  look_up(#name, api.name##_, version); \
  if (api.name##_ == nullptr) return "libcuda.so.1 is a stub, or lacks " #name ". Check LD_LIBRARY_PATH";
  FUSELAGE_DRIVER_FUNCTIONS(FUSELAGE_FIND)
#undef FUSELAGE_FIND
  look_up("cuStreamGetGreenCtx", api.cuStreamGetGreenCtx_, 12040);
#if CUDA_VERSION >= 12040
  look_up("cuGraphConditionalHandleCreate", api.cuGraphConditionalHandleCreate_, 12040);
  look_up("cuGraphAddNode", api.cuGraphAddNode_, 12040);
#endif
  return {};
}

/// Its functions answer CUDA_ERROR_NOT_INITIALIZED until some code in the process has started CUDA.
const driver_api& opened_driver() {
  static const driver_api& opened = []() -> driver_api& {
    auto& api = *new driver_api;
    api.problem = open_driver(api);
    return api;
  }();
  return opened;
}

/// Returns what went wrong.
std::string start_driver(driver_api& api) {
  int version = 0;
  CUresult result = api.cuDriverGetVersion_(&version);
  if (result == CUDA_SUCCESS && version / 1000 < CUDA_VERSION / 1000) return driver_is_too_old();
  if (result == CUDA_SUCCESS) result = api.cuInit_(0);
  if (result == CUDA_SUCCESS) result = api.cuDeviceGetCount_(&api.device_count);
  if (result == CUDA_SUCCESS || result == CUDA_ERROR_NO_DEVICE) api.is_installed = api.device_count > 0;
  if (result == CUDA_ERROR_NOT_INITIALIZED)
    return "a parent process had started CUDA, which does not survive a fork. Fork before the first use of a GPU";
  return result == CUDA_SUCCESS ? ""
                                : fmt::format("the driver found no GPU ({}). Check nvidia-smi and CUDA_VISIBLE_DEVICES",
                                              describe(api, result));
}

/// Whether any code has loaded libcuda. The libraries are searched only when there is a new one.
bool is_driver_loaded() {
  static std::atomic<bool> found = false;
  static std::atomic<unsigned long long> searched_loads = 0;
  const auto visit = [](dl_phdr_info* library, std::size_t, void* loads) {
    *static_cast<unsigned long long*>(loads) = library->dlpi_adds;
    if (std::strstr(library->dlpi_name, "libcuda.so") != nullptr) found = true;
    return found || library->dlpi_adds == searched_loads ? 1 : 0;
  };
  if (found) return true;
  unsigned long long loads = 0;
  dl_iterate_phdr(visit, &loads);
  searched_loads.store(loads, std::memory_order_release);
  return found;
}

bool is_among(CUresult result, std::initializer_list<int> codes) {
  return std::find(codes.begin(), codes.end(), static_cast<int>(result)) != codes.end();
}

std::string remedy_for(CUresult result) {
  // After a sticky error, the context refuses all further work. Older toolkits have no names for these three.
  constexpr int contained = 226;
  constexpr int tensor_memory_leak = 721;
  constexpr int mps_client_terminated = 810;
  const std::string sticky = "This error is sticky: the GPU is lost to this process, which must restart. ";
  if (is_among(result, {CUDA_ERROR_ILLEGAL_ADDRESS, CUDA_ERROR_HARDWARE_STACK_ERROR, CUDA_ERROR_ILLEGAL_INSTRUCTION,
                        CUDA_ERROR_MISALIGNED_ADDRESS, CUDA_ERROR_INVALID_ADDRESS_SPACE, CUDA_ERROR_INVALID_PC,
                        CUDA_ERROR_LAUNCH_FAILED}))
    return sticky + "Look for a span over freed or too little memory, or a bad index under fl::unchecked.";
  if (result == CUDA_ERROR_ASSERT) return sticky + "An assertion failed in a kernel, and stderr says which.";
  if (result == CUDA_ERROR_LAUNCH_TIMEOUT) return sticky + "Work on less at a time, or use a GPU that has no display.";
  if (is_among(result, {tensor_memory_leak})) return sticky + "Look at the process's other kernels.";
  if (is_among(result, {CUDA_ERROR_ECC_UNCORRECTABLE, contained, mps_client_terminated, CUDA_ERROR_EXTERNAL_DEVICE}))
    return sticky + "Check the GPU, its peers and any MPS server with nvidia-smi.";

  if (result == CUDA_ERROR_OUT_OF_MEMORY) return "Free some of the GPU's memory.";
  if (is_among(result, {CUDA_ERROR_UNSUPPORTED_PTX_VERSION, CUDA_ERROR_INVALID_IMAGE}))
    return "Update the driver to the toolkit's version.";
  if (result == CUDA_ERROR_NOT_INITIALIZED)
    return "CUDA does not survive a fork. Fork before the first use of a GPU, or work on fl::cpu() in the child.";
  if (result == CUDA_ERROR_STREAM_CAPTURE_INVALIDATED)
    return "An earlier call has invalidated the stream's capture. End the capture, and begin it again.";
  if (is_among(result, {CUDA_ERROR_INVALID_HANDLE, CUDA_ERROR_CONTEXT_IS_DESTROYED}))
    return "Check that the stream has not been destroyed, on its own or by a reset.";
  return "Check the GPU and its driver with nvidia-smi.";
}

}  // namespace

const driver_api& driver() {
  static const driver_api& started = []() -> driver_api& {
    auto& api = *new driver_api(opened_driver());
    if (api.problem.empty()) api.problem = start_driver(api);
    has_started = api.device_count > 0;
    return api;
  }();
  return started;
}

bool is_started() { return has_started; }

void check(CUresult result, const char* action) {
  if (result == CUDA_SUCCESS) return;
  const std::string message =
      fmt::format("could not {} ({}). {}", action, describe(driver(), result), remedy_for(result));
  if (result == CUDA_ERROR_OUT_OF_MEMORY) throw out_of_memory(message);
  throw stl::system_error(error(message), {result, stl::cuda_category()});
}

std::string error_text(int code) {
  const char* text = nullptr;
  if (opened_driver().cuGetErrorString_ != nullptr)
    opened_driver().cuGetErrorString_(static_cast<CUresult>(code), &text);
  return text != nullptr ? text : "";
}

int attribute_of(int ordinal, CUdevice_attribute wanted) {
  CUdevice handle = 0;
  int value = 0;
  check(driver().cuDeviceGet_(&handle, ordinal), "find the GPU");
  check(driver().cuDeviceGetAttribute_(&value, wanted, handle), "query the GPU");
  return value;
}

// Each span of a GPU's memory asks this, so the answer is kept.
int architecture_of(int ordinal) {
  static auto& known = *new std::vector<std::atomic<int>>(device_count());
  std::atomic<int>& architecture = known.at(ordinal);
  if (architecture == 0) {
    architecture = 10 * attribute_of(ordinal, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR) +
                   attribute_of(ordinal, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR);
  }
  return architecture;
}

int device_count() { return driver().device_count; }
bool has_driver() { return driver().is_installed; }
std::string target_of(int ordinal) { return fmt::format("sm_{}", architecture_of(ordinal)); }

std::int64_t bus_address_of(int ordinal) {
  return std::int64_t{attribute_of(ordinal, CU_DEVICE_ATTRIBUTE_PCI_DOMAIN_ID)} << 16 |
         attribute_of(ordinal, CU_DEVICE_ATTRIBUTE_PCI_BUS_ID) << 8 |
         attribute_of(ordinal, CU_DEVICE_ATTRIBUTE_PCI_DEVICE_ID);
}

std::optional<int> current_ordinal() {
  CUdevice current = 0;
  if (driver().cuCtxGetDevice_(&current) != CUDA_SUCCESS) return {};
  return current;
}

std::string why_unusable(int ordinal) {
  if (!driver().problem.empty()) return driver().problem;
  if (ordinal < 0 || ordinal >= device_count())
    return fmt::format("the driver lists {}, numbered from 0. Choose one of those", device_count());
  const int architecture = architecture_of(ordinal);
  if (architecture < oldest_architecture)
    return fmt::format("the GPU is sm_{}, older than sm_{}. Use a newer GPU", architecture, oldest_architecture);
  return {};
}

location locate(const void* address) {
  if (!is_started()) {
    CUcontext current = nullptr;
    if (!is_driver_loaded() || !opened_driver().problem.empty() ||
        opened_driver().cuCtxGetCurrent_(&current) != CUDA_SUCCESS || device_count() == 0)
      return {};
  }
  unsigned memory_type = 0;
  int ordinal = 0;
  std::array wanted{CU_POINTER_ATTRIBUTE_MEMORY_TYPE, CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL};
  std::array<void*, 2> answers{&memory_type, &ordinal};
  const CUresult result =
      driver().cuPointerGetAttributes_(wanted.size(), wanted.data(), answers.data(), bits_of_address(address));
  // In the child of a fork, and once the driver has shut down, only the host's memory is left.
  if (is_among(result, {CUDA_ERROR_NOT_INITIALIZED, CUDA_ERROR_DEINITIALIZED})) return {};
  check(result, "look up a span's address");
  if (memory_type == CU_MEMORYTYPE_DEVICE) return {gpu(ordinal)};
  return {cpu(), memory_type == CU_MEMORYTYPE_HOST ? std::optional(ordinal) : std::nullopt};
}

}  // namespace fuselage::detail::jit::cuda
