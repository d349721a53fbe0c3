// The CUDA driver, opened on first use so that programs start on machines without it.
#pragma once

#include <cuda.h>
#include <cudaTypedefs.h>

#include <array>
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
  X(cuMemAllocManaged, 6000)                  \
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
  X(cuGraphCreate, 10000)                     \
  X(cuGraphDestroy, 10000)                    \
  X(cuGraphAddKernelNode, 12000)              \
  X(cuGraphAddMemsetNode, 10000)              \
  X(cuGraphInstantiateWithFlags, 11040)       \
  X(cuGraphExecKernelNodeSetParams, 12000)    \
  X(cuGraphExecDestroy, 10000)                \
  X(cuGraphLaunch, 10000)                     \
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

#if CUDA_VERSION >= 12040
  // These two make a graph's loops. They are null before CUDA 12.4.
  PFN_cuGraphConditionalHandleCreate_v12030 cuGraphConditionalHandleCreate_ = nullptr;
  PFN_cuGraphAddNode_v12030 cuGraphAddNode_ = nullptr;
#endif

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

/// A kernel's arguments as one buffer, in the form that a launch takes as its `extra`.
class packed_arguments {
 public:
  packed_arguments(void* first, std::size_t bytes)
      : bytes_(bytes),
        list_{CU_LAUNCH_PARAM_BUFFER_POINTER, first, CU_LAUNCH_PARAM_BUFFER_SIZE, &bytes_, CU_LAUNCH_PARAM_END} {}
  packed_arguments(const packed_arguments&) = delete;
  packed_arguments& operator=(const packed_arguments&) = delete;
  ~packed_arguments() = default;

  void** extra() { return bytes_ > 0 ? list_.data() : nullptr; }

 private:
  std::size_t bytes_;
  std::array<void*, 5> list_;
};

}  // namespace fuselage::detail::jit::cuda
