#include "jit/cuda/streams.hpp"

#include <fuselage/error.hpp>
#include <fuselage/stream.hpp>

namespace fuselage::detail::jit::cuda {

std::shared_ptr<CUevent_st> make_event() {
  CUevent made = nullptr;
  check(driver().cuEventCreate_(&made, CU_EVENT_DISABLE_TIMING), "create an event");
  return {made, driver().cuEventDestroy_};
}

CUstream stream_order::begin() {
  static std::atomic<std::uint64_t> serials = 0;
  stream_scope* scope = stream_scope::current();
  if (scope == nullptr) return after_all();
  if (scope->serial != 0) return scope->handle;

  CUstreamCaptureStatus status = CU_STREAM_CAPTURE_STATUS_NONE;
  check(api_.cuStreamIsCapturing_(scope->handle, &status), "use the stream");
  scope->is_captured = status != CU_STREAM_CAPTURE_STATUS_NONE;
  if (!scope->is_captured) {
    CUcontext owner = context_;
    check(api_.cuStreamGetCtx_(scope->handle, &owner), "use the stream");
    if (owner != context_)
      throw error("the stream belongs to another GPU or context than the data. Create it on the data's GPU.");
    const std::scoped_lock held(lock_);
    if (trail_ == nullptr) {
      passed_ = make_event();
      default_passed_ = make_event();
      check(api_.cuStreamCreate_(&trail_, CU_STREAM_NON_BLOCKING), "create a stream");
    }
    if (default_is_ahead_.exchange(false))
      check(api_.cuEventRecord_(default_passed_.get(), CU_STREAM_LEGACY), "record an event");
    check(api_.cuStreamWaitEvent_(scope->handle, default_passed_.get(), 0), "order two streams");
  }
  scope->serial = ++serials;
  return scope->handle;
}

void stream_order::end() {
  const stream_scope* scope = stream_scope::current();
  if (scope == nullptr) {
    default_is_ahead_.store(true, std::memory_order_release);
  } else if (!scope->is_captured) {
    const std::scoped_lock held(lock_);
    follow(trail_, scope->handle);
    trail_is_ahead_ = true;
  }
}

CUstream stream_order::after_all() {
  if (trail_is_ahead_) {
    const std::scoped_lock held(lock_);
    follow(CU_STREAM_LEGACY, trail_);
    trail_is_ahead_ = false;
  }
  return CU_STREAM_LEGACY;
}

void stream_order::follow(CUstream later, CUstream earlier) {
  check(api_.cuEventRecord_(passed_.get(), earlier), "record an event");
  check(api_.cuStreamWaitEvent_(later, passed_.get(), 0), "order two streams");
}

}  // namespace fuselage::detail::jit::cuda
