#include "jit/cuda/streams.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <fuselage/error.hpp>

#include "jit/captures.hpp"

namespace fuselage::detail::jit::cuda {

CUstream stream_order::begin() {
  static std::atomic<std::uint64_t> serials = 0;
  stream_scope* scope = stream_scope::current();
  if (scope == nullptr) return after_all();
  if (scope->begun_by == this) return scope->handle;

  CUstreamCaptureStatus status = CU_STREAM_CAPTURE_STATUS_NONE;
  cuuint64_t capture_id = 0;
  CUgraph graph = nullptr;
  check(api_.cuStreamGetCaptureInfo_(scope->handle, &status, &capture_id, &graph, nullptr, nullptr), "use the stream");
  if (status == CU_STREAM_CAPTURE_STATUS_INVALIDATED) check(CUDA_ERROR_STREAM_CAPTURE_INVALIDATED, "use the stream");
  check_owner(scope->handle);
  scope->is_captured = status == CU_STREAM_CAPTURE_STATUS_ACTIVE;

  std::unique_lock held(lock_);
  create_trail();
  record_default();
  if (scope->is_captured) {
    held.unlock();
    // A graph cannot wait for work outside it, and may be replayed on any stream. So the host waits in its place.
    const relaxed_capture_mode relaxed;
    check(api_.cuEventSynchronize_(default_passed_.get()), "finish the GPU's work");
    if (!rejoin_capture(capture_id)) track_capture(scope->handle, capture_id, graph);
    scope->id = capture_id;
  } else {
    check(api_.cuStreamWaitEvent_(scope->handle, default_passed_.get(), 0), "order two streams");
    held.unlock();
    // A handle is no identity: cudaStreamPerThread is one for all threads, and those of destroyed streams come back.
    unsigned long long id = 0;
    check(api_.cuStreamGetId_(scope->handle, &id), "use the stream");
    scope->id = id + 1;
  }
  scope->serial = ++serials;
  scope->begun_by = this;
  return scope->handle;
}

void stream_order::end() {
  const stream_scope* scope = stream_scope::current();
  if (scope == nullptr) {
    follow_default();
  } else if (!scope->is_captured) {
    const std::scoped_lock held(lock_);
    follow(trail_.get(), scope->handle);
    trail_is_ahead_ = true;
  }
}

CUstream stream_order::after_all() {
  if (is_legacy_stream_barred()) {
    const std::scoped_lock held(lock_);
    return substitute(trail_is_ahead_);
  }
  if (trail_is_ahead_) {
    const std::scoped_lock held(lock_);
    follow(CU_STREAM_LEGACY, trail_.get());
    trail_is_ahead_ = false;
  }
  return CU_STREAM_LEGACY;
}

/// A green context is a share of the primary one's processors, and uses its memory, modules and events.
void stream_order::check_owner(CUstream user) const {
  CUcontext owner = nullptr;
  check(api_.cuStreamGetCtx_(user, &owner), "use the stream");
  if (owner == context_.handle()) return;
  CUdevice gpu = 0;
  const context_scope its_own(owner);
  check(api_.cuCtxGetDevice_(&gpu), "use the stream");
  if (gpu != context_.ordinal()) {
    throw error(fmt::format(
        "the stream belongs to another GPU, gpu:{0}, than the work, which is on gpu:{1}. Create the stream on gpu:{1}, "
        "or put the data on gpu:{0} and write fl::stream(handle, fl::gpu({0})).",
        gpu, context_.ordinal()));
  }
  void* green = nullptr;
  if (api_.cuStreamGetGreenCtx_ != nullptr) check(api_.cuStreamGetGreenCtx_(user, &green), "use the stream");
  if (green != nullptr) return;
  throw error(
      "the stream belongs to a context from cuCtxCreate, and Fuselage works in the GPU's primary context. Create the "
      "stream after cudaSetDevice, or in a green context.");
}

/// While a blocking stream is captured, in any thread, any use of the legacy stream invalidates that capture.
bool stream_order::is_legacy_stream_barred() const {
  CUstreamCaptureStatus unspecified = CU_STREAM_CAPTURE_STATUS_NONE;
  return api_.cuStreamIsCapturing_(CU_STREAM_LEGACY, &unspecified) == CUDA_ERROR_STREAM_CAPTURE_IMPLICIT;
}

void stream_order::create_trail() {
  if (trail_) return;
  passed_ = context_.make_event();
  default_passed_ = context_.make_event();
  trail_ = context_.make_stream(CU_STREAM_NON_BLOCKING);
}

void stream_order::record_default() {
  if (!default_is_ahead_.exchange(false)) return;
  try {
    CUstream on = is_legacy_stream_barred() ? substitute(false) : CU_STREAM_LEGACY;
    check(api_.cuEventRecord_(default_passed_.get(), on), "record an event");
  } catch (const error&) {
    follow_default();
    throw;
  }
}

/// Takes the place of the legacy stream while that is barred. It is a blocking stream, so CUDA puts its work after the
/// legacy stream's earlier work and before the later. That holds for real work and not for events, hence the memset.
CUstream stream_order::substitute(bool follows_trail) {
  const relaxed_capture_mode relaxed;
  if (!substitute_) substitute_ = context_.make_stream(CU_STREAM_DEFAULT);
  if (substitute_byte_ == 0) check(api_.cuMemAlloc_(&substitute_byte_, 1), "allocate memory");
  if (follows_trail) follow(substitute_.get(), trail_.get());
  check(api_.cuMemsetD8Async_(substitute_byte_, 0, 1, substitute_.get()), "order two streams");
  return substitute_.get();
}

void stream_order::follow(CUstream later, CUstream earlier) {
  check(api_.cuEventRecord_(passed_.get(), earlier), "record an event");
  check(api_.cuStreamWaitEvent_(later, passed_.get(), 0), "order two streams");
}

void stream_order::track_capture(CUstream user, std::uint64_t id, CUgraph graph) {
  std::unique_lock held(lock_);
  const auto is_idle = [](const auto& probe) { return probe.use_count() == 1; };
  const auto idle = std::find_if(probes_.begin(), probes_.end(), is_idle);
  const std::shared_ptr<capture_probe> probe =
      idle != probes_.end() ? *idle
                            : probes_.emplace_back(std::make_shared<capture_probe>(
                                  capture_probe{context_.make_stream(CU_STREAM_NON_BLOCKING), context_.make_event()}));
  held.unlock();
  check(api_.cuEventRecord_(probe->joined.get(), user), "record an event");
  check(api_.cuStreamWaitEvent_(probe->stream.get(), probe->joined.get(), 0), "order two streams");

  using owner = std::shared_ptr<void>;
  auto graph_owned = std::make_unique<owner>(open_capture(id, [this, probe] {
    CUstreamCaptureStatus status = CU_STREAM_CAPTURE_STATUS_NONE;
    if (!context_.is_reset()) api_.cuStreamIsCapturing_(probe->stream.get(), &status);
    return status != CU_STREAM_CAPTURE_STATUS_NONE;
  }));
  CUuserObject object = nullptr;
  const auto destroy = [](void* owned) { delete static_cast<owner*>(owned); };
  check(api_.cuUserObjectCreate_(&object, graph_owned.get(), destroy, 1, CU_USER_OBJECT_NO_DESTRUCTOR_SYNC),
        "tie memory to a graph");
  static_cast<void>(graph_owned.release());
  // If the graph refuses the object, the reference stays ours, and so the memory is kept for good.
  api_.cuGraphRetainUserObject_(graph, object, 1, CU_GRAPH_USER_OBJECT_MOVE);
}

}  // namespace fuselage::detail::jit::cuda
