#include "jit/cuda/driver.hpp"

#include <dlfcn.h>
#include <fmt/core.h>

#include <array>
#include <fuselage/error.hpp>

#include "jit/cuda/gpus.hpp"

namespace fuselage::detail::jit::cuda {
namespace {

constexpr int oldest_architecture = 75;

std::string describe(const driver_api& api, CUresult result) {
  const char* text = nullptr;
  api.cuGetErrorString_(result, &text);
  return fmt::format("CUDA error {}: {}", static_cast<int>(result), text != nullptr ? text : "unknown");
}

/// Returns what went wrong.
std::string open_driver(driver_api& api) {
  void* library = dlopen("libcuda.so.1", RTLD_NOW | RTLD_LOCAL);
  if (library == nullptr) return "no NVIDIA driver is installed. Install one, or give the container a GPU";
  api.is_installed = true;
  std::string too_old = fmt::format("the NVIDIA driver is older than CUDA {}, which Fuselage was built with. Update it",
                                    CUDA_VERSION / 1000);
  const auto find = reinterpret_cast<PFN_cuGetProcAddress_v12000>(dlsym(library, "cuGetProcAddress_v2"));
  if (find == nullptr) return too_old;
#define FUSELAGE_FIND(name, version)                                                                        \
  find(#name, reinterpret_cast<void**>(&api.name##_), version, CU_GET_PROC_ADDRESS_LEGACY_STREAM, nullptr); \
  if (api.name##_ == nullptr) return "libcuda.so.1 is a stub, or lacks " #name ". Check LD_LIBRARY_PATH";
  FUSELAGE_DRIVER_FUNCTIONS(FUSELAGE_FIND)
#undef FUSELAGE_FIND
  int version = 0;
  CUresult result = api.cuDriverGetVersion_(&version);
  if (result == CUDA_SUCCESS && version / 1000 < CUDA_VERSION / 1000) return too_old;
  if (result == CUDA_SUCCESS) result = api.cuInit_(0);
  if (result == CUDA_SUCCESS) result = api.cuDeviceGetCount_(&api.device_count);
  if (result == CUDA_SUCCESS || result == CUDA_ERROR_NO_DEVICE) api.is_installed = api.device_count > 0;
  return result == CUDA_SUCCESS ? ""
                                : fmt::format("the driver found no GPU ({}). Check nvidia-smi and CUDA_VISIBLE_DEVICES",
                                              describe(api, result));
}

/// After one of these, the context refuses all further work.
bool is_sticky(CUresult result) {
  return result == CUDA_ERROR_ILLEGAL_ADDRESS || result == CUDA_ERROR_LAUNCH_TIMEOUT || result == CUDA_ERROR_ASSERT ||
         result == CUDA_ERROR_ECC_UNCORRECTABLE ||
         (result >= CUDA_ERROR_HARDWARE_STACK_ERROR && result <= CUDA_ERROR_LAUNCH_FAILED);
}

}  // namespace

const driver_api& driver() {
  static const driver_api& opened = []() -> driver_api& {
    auto& api = *new driver_api;
    api.problem = open_driver(api);
    return api;
  }();
  return opened;
}

void check(CUresult result, const char* action) {
  if (result == CUDA_SUCCESS) return;
  const char* remedy = "Check the GPU and its driver with nvidia-smi.";
  if (result == CUDA_ERROR_OUT_OF_MEMORY) remedy = "Free some of the GPU's memory.";
  if (result == CUDA_ERROR_UNSUPPORTED_PTX_VERSION || result == CUDA_ERROR_INVALID_IMAGE) {
    remedy = "Update the driver to the toolkit's version.";
  }
  if (is_sticky(result)) {
    remedy =
        "This error is sticky: the GPU is lost to this process, which must restart. "
        "Look for a span over freed or too little memory, or a bad index under fl::unchecked.";
  }
  const std::string message = fmt::format("could not {} ({}). {}", action, describe(driver(), result), remedy);
  if (result == CUDA_ERROR_OUT_OF_MEMORY) throw out_of_memory(message);
  throw error(message);
}

int attribute_of(int ordinal, CUdevice_attribute wanted) {
  CUdevice handle = 0;
  int value = 0;
  check(driver().cuDeviceGet_(&handle, ordinal), "find the GPU");
  check(driver().cuDeviceGetAttribute_(&value, wanted, handle), "query the GPU");
  return value;
}

int architecture_of(int ordinal) {
  return 10 * attribute_of(ordinal, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR) +
         attribute_of(ordinal, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR);
}

context_scope::context_scope(CUcontext wanted) {
  CUcontext current = nullptr;
  driver().cuCtxGetCurrent_(&current);
  pushed_ = current != wanted && driver().cuCtxPushCurrent_(wanted) == CUDA_SUCCESS;
}

context_scope::~context_scope() {
  CUcontext popped = nullptr;
  if (pushed_) driver().cuCtxPopCurrent_(&popped);
}

int device_count() { return driver().device_count; }
bool has_driver() { return driver().is_installed; }
std::string target_of(int ordinal) { return fmt::format("sm_{}", architecture_of(ordinal)); }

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

device owner_of(const void* address) {
  if (device_count() == 0) return cpu();
  unsigned memory_type = 0;
  int ordinal = 0;
  std::array wanted{CU_POINTER_ATTRIBUTE_MEMORY_TYPE, CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL};
  std::array<void*, 2> answers{&memory_type, &ordinal};
  check(driver().cuPointerGetAttributes_(wanted.size(), wanted.data(), answers.data(), bits_of_address(address)),
        "look up a span's address");
  return memory_type == CU_MEMORYTYPE_DEVICE ? gpu(ordinal) : cpu();
}

}  // namespace fuselage::detail::jit::cuda
