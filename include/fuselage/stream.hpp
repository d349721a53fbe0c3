// Running on a CUDA stream of your own.
#pragma once

#include <cstdint>
#include <fuselage/device.hpp>

/// What cudaStream_t and CUstream point to.
struct CUstream_st;

namespace fuselage {

/// Names a stream, and does not own it. Work on it is ordered with Fuselage's work on the default stream, even if it
/// was made non-blocking, and not with other streams. The CPU has no streams, and ignores the handle.
class stream {
 public:
  explicit stream(CUstream_st* handle = nullptr, device where = default_device()) : handle_(handle), where_(where) {}

  CUstream_st* handle() const { return handle_; }
  device where() const { return where_; }

 private:
  CUstream_st* handle_;
  device where_;
};

/// Blocks until the stream has finished, then throws the first error found on it since the last `wait`.
void wait(const stream& on);

namespace detail {

/// While it lives, the calling thread's work goes on a stream.
struct stream_scope {
  explicit stream_scope(CUstream_st* chosen);
  stream_scope(const stream_scope&) = delete;
  stream_scope& operator=(const stream_scope&) = delete;
  ~stream_scope();

  /// Null on the default stream.
  static stream_scope* current();
  static CUstream_st* current_handle() { return current() != nullptr ? current()->handle : nullptr; }

  CUstream_st* handle;
  stream_scope* outer;

  // These are set when the first work goes on the stream.
  const void* begun_by = nullptr;  ///< Stands for the GPU.
  std::uint64_t serial = 0;        ///< Of this scope.
  std::uint64_t id = 0;            ///< Of the stream or, if it is captured, of the capture.
  bool is_captured = false;
};

}  // namespace detail
}  // namespace fuselage
