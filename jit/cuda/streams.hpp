// Orders the users' streams with the default one, as CUDA does for blocking streams. So a vector may be made, read and
// freed on the default stream and used on any other, and no stream's handle is needed after a call has returned.
#pragma once

#include <atomic>
#include <cstdint>
#include <memory>
#include <mutex>

#include "jit/cuda/driver.hpp"

namespace fuselage::detail::jit::cuda {

/// Its context must be current in each call.
class stream_order {
 public:
  explicit stream_order(CUcontext context) : context_(context) {}

  /// The calling thread's stream, ready for work.
  CUstream begin();

  /// Call it after putting work on that stream.
  void end();

  /// The default stream, behind the work on all the others.
  CUstream after_all();

 private:
  using event = std::shared_ptr<CUevent_st>;

  void follow(CUstream later, CUstream earlier);

  const driver_api& api_ = driver();
  CUcontext context_;
  std::mutex lock_;
  CUstream trail_ = nullptr;  ///< Does nothing but wait for the users' streams.
  event passed_;
  event default_passed_;
  std::atomic<bool> trail_is_ahead_ = false;
  std::atomic<bool> default_is_ahead_ = false;
};

std::shared_ptr<CUevent_st> make_event();

}  // namespace fuselage::detail::jit::cuda
