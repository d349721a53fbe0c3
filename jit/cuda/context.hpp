// A GPU's primary context, and what a thread sets up around its calls to the driver.
#pragma once

#include <atomic>
#include <memory>

#include "jit/cuda/driver.hpp"
#include "jit/cuda/gpus.hpp"

namespace fuselage::detail::jit::cuda {

using event_ptr = std::shared_ptr<CUevent_st>;
using stream_ptr = std::shared_ptr<CUstream_st>;

/// The primary context until the next cudaDeviceReset. That keeps the context's handle, but gives it a new id and
/// destroys its modules, streams, events and pinned memory. The driver crashes if it is given one of those again.
class primary_context {
 public:
  explicit primary_context(int ordinal);

  CUcontext handle() const { return retained_.get(); }
  int ordinal() const { return ordinal_; }
  bool is_reset() const;

  // The context must be current. What they give may outlive a reset, but not this object.
  event_ptr make_event() const;
  stream_ptr make_stream(CUstream_flags flags) const;

 private:
  const driver_api& api_ = driver();
  int ordinal_;
  std::shared_ptr<CUctx_st> retained_;
  unsigned long long id_ = 0;
  mutable std::atomic<bool> is_reset_ = false;
};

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

/// For calls that allocate, free, wait or query.
class call_scope {
 public:
  explicit call_scope(const primary_context& in) : current_(in.handle()) {}

 private:
  context_scope current_;
  relaxed_capture_mode relaxed_;
};

}  // namespace fuselage::detail::jit::cuda
