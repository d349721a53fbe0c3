// A stand-in for libcuda.so.1: one small GPU, whose memory is the host's and whose modules are shared objects.
#include <cuda.h>
#include <cudaTypedefs.h>
#include <dlfcn.h>

#include <cstdlib>
#include <cstring>
#include <map>
#include <mutex>
#include <string>

#include "fibers.hpp"

namespace {

std::mutex lock;
auto& allocations = *new std::map<CUdeviceptr, std::size_t>;

void* pointer(CUdeviceptr address) { return reinterpret_cast<void*>(address); }  // NOLINT(performance-no-int-to-ptr)

CUresult allocate(CUdeviceptr* address, std::size_t bytes, CUmemoryPool, CUstream) {
  void* memory = nullptr;
  if (posix_memalign(&memory, 256, bytes) != 0) return CUDA_ERROR_OUT_OF_MEMORY;
  std::memset(memory, 0xcd, std::min<std::size_t>(bytes, 1 << 24));
  *address = reinterpret_cast<CUdeviceptr>(memory);
  const std::scoped_lock held(lock);
  allocations[*address] = bytes;
  return CUDA_SUCCESS;
}

CUresult release(CUdeviceptr address, CUstream) {
  const std::scoped_lock held(lock);
  allocations.erase(address);
  std::free(pointer(address));
  return CUDA_SUCCESS;
}

CUresult describe_pointer(unsigned, CUpointer_attribute*, void** answers, CUdeviceptr address) {
  const std::scoped_lock held(lock);
  auto found = allocations.upper_bound(address);
  const bool ours = found != allocations.begin() && address - (--found)->first < found->second;
  *static_cast<unsigned*>(answers[0]) = ours ? CU_MEMORYTYPE_DEVICE : 0;
  return CUDA_SUCCESS;
}

/// Few processors and little shared memory bring many tiles within reach of short inputs.
CUresult describe_device(int* value, CUdevice_attribute wanted, CUdevice) {
  const std::map<CUdevice_attribute, int> known{{CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR, 7},
                                                {CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR, 5},
                                                {CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT, 12},
                                                {CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_MULTIPROCESSOR, 65536},
                                                {CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN, 60 << 10}};
  *value = known.at(wanted);
  return CUDA_SUCCESS;
}

/// The image is the path of a shared object.
CUresult load(CUmodule* module, const void* image) {
  *module = static_cast<CUmodule>(dlopen(static_cast<const char*>(image), RTLD_NOW | RTLD_LOCAL));
  return *module != nullptr ? CUDA_SUCCESS : CUDA_ERROR_INVALID_IMAGE;
}

CUresult launch(CUfunction function, unsigned blocks, unsigned, unsigned, unsigned threads, unsigned, unsigned,
                unsigned parked_bytes, CUstream, void**, void** extra) {
  if (parked_bytes > 60 << 10) return CUDA_ERROR_INVALID_VALUE;
  runner::run_grid({reinterpret_cast<void (*)(const char*)>(function),
                    extra != nullptr ? static_cast<const char*>(extra[1]) : nullptr, blocks, threads, parked_bytes});
  return CUDA_SUCCESS;
}

template <class Function, class Body>
void* as(Body body) {
  return reinterpret_cast<void*>(static_cast<Function>(body));
}

}  // namespace

extern "C" CUresult cuGetProcAddress_v2(const char* name, void** function, int, cuuint64_t,
                                        CUdriverProcAddressQueryResult*) {
  static const std::map<std::string, void*> functions{
      {"cuDeviceGetCount", as<PFN_cuDeviceGetCount_v2000>([](int* count) { return *count = 1, CUDA_SUCCESS; })},
      {"cuDeviceGetAttribute", as<PFN_cuDeviceGetAttribute_v2000>(describe_device)},
      {"cuModuleLoadData", as<PFN_cuModuleLoadData_v2000>(load)},
      {"cuModuleGetFunction", as<PFN_cuModuleGetFunction_v2000>([](CUfunction* found, CUmodule module, const char*) {
         return *found = static_cast<CUfunction>(dlsym(module, "run_thread")), CUDA_SUCCESS;
       })},
      {"cuLaunchKernel", as<PFN_cuLaunchKernel_v4000>(launch)},
      {"cuMemAllocFromPoolAsync", as<PFN_cuMemAllocFromPoolAsync_v11020>(allocate)},
      {"cuMemFreeAsync", as<PFN_cuMemFreeAsync_v11020>(release)},
      {"cuMemHostAlloc", as<PFN_cuMemHostAlloc_v2020>([](void** memory, std::size_t bytes, unsigned) {
         return *memory = std::malloc(bytes), CUDA_SUCCESS;
       })},
      {"cuMemcpy", as<PFN_cuMemcpy_v4000>([](CUdeviceptr to, CUdeviceptr from, std::size_t bytes) {
         return std::memmove(pointer(to), pointer(from), bytes), CUDA_SUCCESS;
       })},
      {"cuMemcpyAsync", as<PFN_cuMemcpyAsync_v4000>([](CUdeviceptr to, CUdeviceptr from, std::size_t bytes, CUstream) {
         return std::memcpy(pointer(to), pointer(from), bytes), CUDA_SUCCESS;
       })},
      {"cuMemFreeHost", as<PFN_cuMemFreeHost_v2000>([](void* memory) { return std::free(memory), CUDA_SUCCESS; })},
      {"cuMemsetD8Async",
       as<PFN_cuMemsetD8Async_v3020>([](CUdeviceptr to, unsigned char byte, std::size_t bytes, CUstream) {
         return std::memset(pointer(to), byte, bytes), CUDA_SUCCESS;
       })},
      {"cuPointerGetAttributes", as<PFN_cuPointerGetAttributes_v7000>(describe_pointer)},
  };
  // Every call has finished when it returns, so contexts, pools, events and waits need nothing.
  const auto found = functions.find(name);
  *function = found != functions.end() ? found->second : as<CUresult (*)()>([] { return CUDA_SUCCESS; });
  return CUDA_SUCCESS;
}
