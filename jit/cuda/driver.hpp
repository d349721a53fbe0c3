// The CUDA driver, opened on first use so that programs start on machines without it.
#pragma once

#include <cuda.h>
#include <cudaTypedefs.h>

#include <string>

namespace fuselage::detail::jit::cuda {

// Each function, at the version whose signature is used here.
#define FUSELAGE_DRIVER_FUNCTIONS(X)          \
  X(cuInit, 2000)                             \
  X(cuDriverGetVersion, 2020)                 \
  X(cuGetErrorString, 6000)                   \
  X(cuDeviceGetCount, 2000)                   \
  X(cuDeviceGet, 2000)                        \
  X(cuDeviceGetAttribute, 2000)               \
  X(cuDevicePrimaryCtxRetain, 7000)           \
  X(cuDevicePrimaryCtxRelease, 11000)         \
  X(cuCtxGetCurrent, 4000)                    \
  X(cuCtxGetDevice, 2000)                     \
  X(cuCtxGetId, 12000)                        \
  X(cuCtxPushCurrent, 4000)                   \
  X(cuCtxPopCurrent, 4000)                    \
  X(cuModuleLoadData, 2000)                   \
  X(cuModuleUnload, 2000)                     \
  X(cuModuleGetFunction, 2000)                \
  X(cuFuncGetAttribute, 2020)                 \
  X(cuFuncSetAttribute, 9000)                 \
  X(cuLaunchKernel, 4000)                     \
  X(cuMemPoolCreate, 11020)                   \
  X(cuMemPoolDestroy, 11020)                  \
  X(cuMemPoolSetAttribute, 11020)             \
  X(cuMemPoolTrimTo, 11020)                   \
  X(cuMemAllocFromPoolAsync, 11020)           \
  X(cuMemFreeAsync, 11020)                    \
  X(cuMemAlloc, 3020)                         \
  X(cuMemFree, 3020)                          \
  X(cuMemHostAlloc, 2020)                     \
  X(cuMemFreeHost, 2000)                      \
  X(cuMemGetInfo, 3020)                       \
  X(cuMemcpy, 4000)                           \
  X(cuMemcpyAsync, 4000)                      \
  X(cuMemsetD8Async, 3020)                    \
  X(cuPointerGetAttributes, 7000)             \
  X(cuStreamCreate, 2000)                     \
  X(cuStreamDestroy, 4000)                    \
  X(cuStreamGetId, 12000)                     \
  X(cuStreamGetCaptureInfo, 11030)            \
  X(cuStreamGetCtx, 9020)                     \
  X(cuStreamIsCapturing, 10000)               \
  X(cuStreamWaitEvent, 3020)                  \
  X(cuStreamSynchronize, 2000)                \
  X(cuThreadExchangeStreamCaptureMode, 10010) \
  X(cuUserObjectCreate, 11030)                \
  X(cuGraphRetainUserObject, 11030)           \
  X(cuEventCreate, 2000)                      \
  X(cuEventRecord, 2000)                      \
  X(cuEventQuery, 2000)                       \
  X(cuEventSynchronize, 2000)                 \
  X(cuEventDestroy, 4000)

struct driver_api {
#define FUSELAGE_DECLARE(name, version) PFN_##name##_v##version name##_ = nullptr;
  FUSELAGE_DRIVER_FUNCTIONS(FUSELAGE_DECLARE)
#undef FUSELAGE_DECLARE

  /// Null before CUDA 12.4, whose header does not declare it either.
  CUresult (*cuStreamGetGreenCtx_)(CUstream, void**) = nullptr;

  bool is_installed = false;
  int device_count = 0;
  std::string problem;  ///< Why there is no device.
};

/// The first call starts CUDA, after which the child of a fork cannot use it.
const driver_api& driver();

/// Whether `driver` has been called, and has found a GPU.
bool is_started();

/// Throws unless the call succeeded. `action` completes "could not".
void check(CUresult result, const char* action);

int attribute_of(int ordinal, CUdevice_attribute wanted);

/// 90 for sm_90.
int architecture_of(int ordinal);

}  // namespace fuselage::detail::jit::cuda
