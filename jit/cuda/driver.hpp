// The CUDA driver, opened on first use so that programs start on machines without it.
#pragma once

#include <cuda.h>
#include <cudaTypedefs.h>

#include <string>

namespace fuselage::detail::jit::cuda {

// Each function, at the version whose signature is used here.
#define FUSELAGE_DRIVER_FUNCTIONS(X)  \
  X(cuInit, 2000)                     \
  X(cuDriverGetVersion, 2020)         \
  X(cuGetErrorString, 6000)           \
  X(cuDeviceGetCount, 2000)           \
  X(cuDeviceGet, 2000)                \
  X(cuDeviceGetAttribute, 2000)       \
  X(cuDevicePrimaryCtxRetain, 7000)   \
  X(cuDevicePrimaryCtxRelease, 11000) \
  X(cuCtxGetCurrent, 4000)            \
  X(cuCtxGetDevice, 2000)             \
  X(cuCtxPushCurrent, 4000)           \
  X(cuCtxPopCurrent, 4000)            \
  X(cuModuleLoadData, 2000)           \
  X(cuModuleUnload, 2000)             \
  X(cuModuleGetFunction, 2000)        \
  X(cuFuncGetAttribute, 2020)         \
  X(cuFuncSetAttribute, 9000)         \
  X(cuLaunchKernel, 4000)             \
  X(cuMemPoolCreate, 11020)           \
  X(cuMemPoolDestroy, 11020)          \
  X(cuMemPoolSetAttribute, 11020)     \
  X(cuMemPoolTrimTo, 11020)           \
  X(cuMemAllocFromPoolAsync, 11020)   \
  X(cuMemFreeAsync, 11020)            \
  X(cuMemHostAlloc, 2020)             \
  X(cuMemFreeHost, 2000)              \
  X(cuMemGetInfo, 3020)               \
  X(cuMemcpy, 4000)                   \
  X(cuMemcpyAsync, 4000)              \
  X(cuMemsetD8Async, 3020)            \
  X(cuPointerGetAttributes, 7000)     \
  X(cuStreamCreate, 2000)             \
  X(cuStreamGetCtx, 9020)             \
  X(cuStreamIsCapturing, 10000)       \
  X(cuStreamWaitEvent, 3020)          \
  X(cuStreamSynchronize, 2000)        \
  X(cuEventCreate, 2000)              \
  X(cuEventRecord, 2000)              \
  X(cuEventQuery, 2000)               \
  X(cuEventDestroy, 4000)

struct driver_api {
#define FUSELAGE_DECLARE(name, version) PFN_##name##_v##version name##_ = nullptr;
  FUSELAGE_DRIVER_FUNCTIONS(FUSELAGE_DECLARE)
#undef FUSELAGE_DECLARE

  bool is_installed = false;
  int device_count = 0;
  std::string problem;  ///< Why there is no device.
};

const driver_api& driver();

/// Throws unless the call succeeded. `action` completes "could not".
void check(CUresult result, const char* action);

int attribute_of(int ordinal, CUdevice_attribute wanted);

/// 90 for sm_90.
int architecture_of(int ordinal);

/// Makes a context current, and then leaves the thread's own as it was found. Failures show in the call that follows.
class context_scope {
 public:
  explicit context_scope(CUcontext wanted);
  context_scope(const context_scope&) = delete;
  context_scope& operator=(const context_scope&) = delete;
  ~context_scope();

 private:
  bool pushed_ = false;
};

}  // namespace fuselage::detail::jit::cuda
