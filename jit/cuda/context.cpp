#include "jit/cuda/context.hpp"

namespace fuselage::detail::jit::cuda {

primary_context::primary_context(int ordinal) : ordinal_(ordinal) {
  CUdevice gpu = 0;
  CUcontext context = nullptr;
  check(api_.cuDeviceGet_(&gpu, ordinal), "find the GPU");
  check(api_.cuDevicePrimaryCtxRetain_(&context, gpu), "start the GPU");
  retained_ = {context, [gpu](CUcontext) { driver().cuDevicePrimaryCtxRelease_(gpu); }};
  check(api_.cuCtxGetId_(context, &id_), "start the GPU");
}

bool primary_context::is_reset() const {
  if (is_reset_) return true;
  unsigned long long id = 0;
  const CUresult result = api_.cuCtxGetId_(handle(), &id);
  if (result == CUDA_SUCCESS ? id == id_ : result != CUDA_ERROR_CONTEXT_IS_DESTROYED) return false;
  return is_reset_ = true;
}

event_ptr primary_context::make_event() const {
  CUevent made = nullptr;
  check(api_.cuEventCreate_(&made, CU_EVENT_DISABLE_TIMING), "create an event");
  return {made, [this](CUevent old) {
            if (!is_reset()) api_.cuEventDestroy_(old);
          }};
}

stream_ptr primary_context::make_stream(CUstream_flags flags) const {
  CUstream made = nullptr;
  check(api_.cuStreamCreate_(&made, flags), "create a stream");
  return {made, [this](CUstream old) {
            if (!is_reset()) api_.cuStreamDestroy_(old);
          }};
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

relaxed_capture_mode::relaxed_capture_mode() {
  CUstreamCaptureMode mode = CU_STREAM_CAPTURE_MODE_RELAXED;
  if (is_started() && driver().cuThreadExchangeStreamCaptureMode_(&mode) == CUDA_SUCCESS) outer_ = mode;
}

void relaxed_capture_mode::restore() {
  if (!outer_) return;
  auto mode = static_cast<CUstreamCaptureMode>(*outer_);
  driver().cuThreadExchangeStreamCaptureMode_(&mode);
}

}  // namespace fuselage::detail::jit::cuda
