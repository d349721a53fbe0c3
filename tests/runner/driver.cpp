// A stand-in for libcuda.so.1: small GPUs, whose memory is the host's and whose modules are shared objects.
// Every call has finished when it returns, so events and waits need nothing.
#include "driver.hpp"

#include <cuda.h>
#include <cudaTypedefs.h>
#include <dlfcn.h>

#include <array>
#include <atomic>
#include <cstdlib>
#include <cstring>
#include <map>
#include <mutex>
#include <string>

#include "fibers.hpp"
#include "limits.hpp"

namespace {

struct allocation {
  std::size_t bytes;
  int gpu;
};

std::mutex lock;
auto& allocations = *new std::map<CUdeviceptr, allocation>;
std::atomic<std::int64_t> calls;
std::atomic<std::int64_t> handles;
std::atomic<std::int64_t> bytes_used;

/// A GPU's context is the address of its entry. Every stream belongs to the first.
std::array<char, 8> contexts;
thread_local std::array<CUcontext, 8> pushed;
thread_local int depth = 0;

/// -1 without a context.
int current_gpu() { return depth == 0 ? -1 : reinterpret_cast<char*>(pushed[depth - 1]) - contexts.data(); }

void* pointer(CUdeviceptr address) { return reinterpret_cast<void*>(address); }  // NOLINT(performance-no-int-to-ptr)

const allocation* owner_of(CUdeviceptr address) {
  const std::scoped_lock held(lock);
  auto found = allocations.upper_bound(address);
  const bool ours = found != allocations.begin() && address - (--found)->first < found->second.bytes;
  return ours ? &found->second : nullptr;
}

CUresult allocate(CUdeviceptr* address, std::size_t bytes, CUmemoryPool, CUstream) {
  void* memory = nullptr;
  if (current_gpu() < 0) return CUDA_ERROR_INVALID_CONTEXT;
  if (bytes > std::size_t(runner::settings().memory_bytes - bytes_used) || posix_memalign(&memory, 256, bytes) != 0)
    return CUDA_ERROR_OUT_OF_MEMORY;
  std::memset(memory, 0xcd, std::min<std::size_t>(bytes, 1 << 24));
  *address = reinterpret_cast<CUdeviceptr>(memory);
  const std::scoped_lock held(lock);
  allocations[*address] = {bytes, current_gpu()};
  bytes_used += bytes;
  return CUDA_SUCCESS;
}

CUresult release(CUdeviceptr address, CUstream) {
  const std::scoped_lock held(lock);
  bytes_used -= allocations.at(address).bytes;
  allocations.erase(address);
  std::free(pointer(address));
  return CUDA_SUCCESS;
}

CUresult describe_pointer(unsigned, CUpointer_attribute*, void** answers, CUdeviceptr address) {
  const allocation* found = owner_of(address);
  *static_cast<unsigned*>(answers[0]) = found != nullptr ? CU_MEMORYTYPE_DEVICE : 0;
  *static_cast<int*>(answers[1]) = found != nullptr ? found->gpu : 0;
  return CUDA_SUCCESS;
}

/// Few processors bring many tiles within reach of short inputs.
CUresult describe_device(int* value, CUdevice_attribute wanted, CUdevice) {
  const int architecture = runner::settings().architecture;
  const std::map<CUdevice_attribute, int> known{
      {CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR, architecture / 10},
      {CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR, architecture % 10},
      {CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT, 12},
      {CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_MULTIPROCESSOR, runner::model_of(architecture).processor_shared_bytes},
      {CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN, runner::model_of(architecture).block_shared_bytes}};
  *value = known.at(wanted);
  return CUDA_SUCCESS;
}

struct module {
  void (*thread)(const char*);
  int gpu;
  runner::kernel_limits limits;
};

/// The image is the path of a shared object.
CUresult load(CUmodule* loaded, const void* image) {
  void* library = dlopen(static_cast<const char*>(image), RTLD_NOW | RTLD_LOCAL);
  if (library == nullptr) return CUDA_ERROR_INVALID_IMAGE;
  if (current_gpu() < 0) return CUDA_ERROR_INVALID_CONTEXT;
  const auto thread = reinterpret_cast<void (*)(const char*)>(dlsym(library, "run_thread"));
  *loaded = reinterpret_cast<CUmodule>(new module{thread, current_gpu(), {library, runner::settings().architecture}});
  return CUDA_SUCCESS;
}

CUresult launch(CUfunction function, unsigned blocks, unsigned, unsigned, unsigned threads, unsigned, unsigned,
                unsigned parked_bytes, CUstream, void**, void** extra) {
  const module& code = *reinterpret_cast<module*>(function);
  if (code.gpu != current_gpu()) return CUDA_ERROR_INVALID_CONTEXT;
  if (!code.limits.allows(threads, parked_bytes, extra != nullptr ? *static_cast<std::size_t*>(extra[3]) : 0))
    return CUDA_ERROR_INVALID_VALUE;
  runner::run_grid(
      {code.thread, extra != nullptr ? static_cast<const char*>(extra[1]) : nullptr, blocks, threads, parked_bytes});
  return CUDA_SUCCESS;
}

CUresult copy(CUdeviceptr to, CUdeviceptr from, std::size_t bytes) {
  return std::memcpy(pointer(to), pointer(from), bytes), CUDA_SUCCESS;
}

/// What a call does to the number of handles.
enum class effect { frees = -1, none, makes };

/// `Body` as a function that can be made to fail.
template <class Function, effect Effect = effect::none, class Body>
void* as(Body) {
  const Function checked = [](auto... x) {
    const bool fails = calls++ == runner::settings().failing_call;
    const CUresult result = fails && Effect != effect::frees ? CUDA_ERROR_UNKNOWN : Body{}(x...);
    if (result == CUDA_SUCCESS) handles += static_cast<int>(Effect);
    return fails ? CUDA_ERROR_UNKNOWN : result;
  };
  return reinterpret_cast<void*>(checked);
}

template <auto Function>
constexpr auto call = [](auto... x) { return Function(x...); };
constexpr auto nothing = [](auto...) { return CUDA_SUCCESS; };
constexpr auto any_handle = []<class Handle>(Handle* made, auto...) {
  return *made = reinterpret_cast<Handle>(&contexts.back()), CUDA_SUCCESS;
};

}  // namespace

runner::machine& runner::settings() {
  static machine chosen;
  return chosen;
}

runner::usage runner::used() { return {calls, handles, bytes_used}; }

extern "C" CUresult cuGetProcAddress_v2(const char* name, void** function, int, cuuint64_t,
                                        CUdriverProcAddressQueryResult*) {
  using enum effect;
  using runner::settings;
#define DEFINE(name, version, effect, ...) \
  { #name, as < PFN_##name##_v##version, effect>(__VA_ARGS__) }
  // clang-format off
  static const std::map<std::string, void*> functions{
    DEFINE(cuDriverGetVersion, 2020, none, [](int* to) { return *to = settings().driver_version, CUDA_SUCCESS; }),
    DEFINE(cuDeviceGetCount, 2000, none, [](int* to) { return *to = settings().gpus, CUDA_SUCCESS; }),
    DEFINE(cuDeviceGet, 2000, none, [](CUdevice* to, int gpu) { return *to = gpu, CUDA_SUCCESS; }),
    DEFINE(cuDeviceGetAttribute, 2000, none, call<describe_device>),
    DEFINE(cuDevicePrimaryCtxRetain, 7000, makes, [](CUcontext* to, CUdevice gpu) {
      return *to = reinterpret_cast<CUcontext>(&contexts[gpu]), CUDA_SUCCESS;
    }),
    DEFINE(cuDevicePrimaryCtxRelease, 11000, frees, nothing),
    DEFINE(cuCtxGetCurrent, 4000, none, [](CUcontext* to) { return *to = depth > 0 ? pushed[depth - 1] : nullptr, CUDA_SUCCESS; }),
    DEFINE(cuCtxPushCurrent, 4000, makes, [](CUcontext next) { return pushed[depth++] = next, CUDA_SUCCESS; }),
    DEFINE(cuCtxPopCurrent, 4000, frees, [](CUcontext*) { return --depth, CUDA_SUCCESS; }),
    DEFINE(cuModuleLoadData, 2000, makes, call<load>),
    DEFINE(cuModuleUnload, 2000, frees, [](CUmodule old) { return delete reinterpret_cast<module*>(old), CUDA_SUCCESS; }),
    DEFINE(cuModuleGetFunction, 2000, none, [](CUfunction* to, CUmodule in, const char*) {
      return *to = reinterpret_cast<CUfunction>(in), CUDA_SUCCESS;
    }),
    DEFINE(cuFuncGetAttribute, 2020, none, [](int* to, CUfunction_attribute, CUfunction of) {
      return *to = reinterpret_cast<module*>(of)->limits.static_shared_bytes(), CUDA_SUCCESS;
    }),
    DEFINE(cuFuncSetAttribute, 9000, none, [](CUfunction of, CUfunction_attribute, int bytes) {
      return reinterpret_cast<module*>(of)->limits.opt_in(bytes) ? CUDA_SUCCESS : CUDA_ERROR_INVALID_VALUE;
    }),
    DEFINE(cuLaunchKernel, 4000, none, call<launch>),
    DEFINE(cuMemPoolCreate, 11020, makes, any_handle),
    DEFINE(cuMemPoolDestroy, 11020, frees, nothing),
    DEFINE(cuMemAllocFromPoolAsync, 11020, makes, call<allocate>),
    DEFINE(cuMemFreeAsync, 11020, frees, call<release>),
    DEFINE(cuMemGetInfo, 3020, none, [](std::size_t* free, std::size_t*) {
      return *free = settings().memory_bytes - bytes_used, CUDA_SUCCESS;
    }),
    DEFINE(cuMemHostAlloc, 2020, makes, [](void** to, std::size_t bytes, unsigned) { return *to = std::malloc(bytes), CUDA_SUCCESS; }),
    DEFINE(cuMemFreeHost, 2000, frees, [](void* old) { return std::free(old), CUDA_SUCCESS; }),
    DEFINE(cuMemcpy, 4000, none, call<copy>),
    DEFINE(cuMemcpyAsync, 4000, none, [](CUdeviceptr to, CUdeviceptr from, std::size_t bytes, CUstream) { return copy(to, from, bytes); }),
    DEFINE(cuMemsetD8Async, 3020, none, [](CUdeviceptr to, unsigned char byte, std::size_t bytes, CUstream) {
      return std::memset(pointer(to), byte, bytes), CUDA_SUCCESS;
    }),
    DEFINE(cuPointerGetAttributes, 7000, none, call<describe_pointer>),
    DEFINE(cuStreamCreate, 2000, makes, any_handle),
    DEFINE(cuStreamGetCtx, 9020, none, [](CUstream, CUcontext* to) { return *to = reinterpret_cast<CUcontext>(contexts.data()), CUDA_SUCCESS; }),
    DEFINE(cuStreamIsCapturing, 10000, none, [](CUstream, CUstreamCaptureStatus* to) {
      return *to = settings().is_capturing ? CU_STREAM_CAPTURE_STATUS_ACTIVE : CU_STREAM_CAPTURE_STATUS_NONE, CUDA_SUCCESS;
    }),
    DEFINE(cuEventCreate, 2000, makes, any_handle),
    DEFINE(cuEventDestroy, 4000, frees, nothing),
  };
  // clang-format on
  const auto found = functions.find(name);
  *function = found != functions.end() ? found->second : as<CUresult (*)()>(nothing);
  return CUDA_SUCCESS;
}
