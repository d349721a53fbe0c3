// Orders the users' streams with the default one, as CUDA does for blocking streams. So a vector may be made, read and
// freed on the default stream and used on any other, and no stream's handle is needed after a call has returned.
#pragma once

#include <atomic>
#include <cstdint>
#include <fuselage/stream.hpp>
#include <memory>
#include <mutex>
#include <vector>

#include "jit/cuda/context.hpp"

namespace fuselage::detail::jit::cuda {

/// Its context must be current in each call.
class stream_order {
 public:
  explicit stream_order(const primary_context& context) : context_(context) {}

  /// The calling thread's stream, ready for work.
  CUstream begin();

  /// Call it after putting work on that stream.
  void end();

  /// The default stream, behind the work on all the others.
  CUstream after_all();

  /// Later work on the users' streams waits for what is on the default stream by now, whoever put it there.
  void follow_default() { default_is_ahead_.store(true, std::memory_order_release); }

 private:
  /// A stream of our own that has joined a capture. It leaves when the capture ends, so it tells whether that has
  /// happened even after the user's stream has been destroyed.
  struct capture_probe {
    stream_ptr stream;
    event_ptr joined;
  };

  void check_owner(CUstream user) const;
  bool is_legacy_stream_barred() const;

  // These need the lock.
  void create_trail();
  void record_default();
  CUstream substitute(bool follows_trail);
  void follow(CUstream later, CUstream earlier);

  void track_capture(CUstream user, std::uint64_t id, CUgraph graph);

  const driver_api& api_ = driver();
  const primary_context& context_;
  std::mutex lock_;
  stream_ptr trail_;  ///< Does nothing but wait for the users' streams.
  event_ptr passed_;
  event_ptr default_passed_;
  std::atomic<bool> trail_is_ahead_ = false;
  std::atomic<bool> default_is_ahead_ = false;
  stream_ptr substitute_;
  CUdeviceptr substitute_byte_ = 0;
  std::vector<std::shared_ptr<capture_probe>> probes_;  ///< One is idle if nothing else owns it.
};

}  // namespace fuselage::detail::jit::cuda
