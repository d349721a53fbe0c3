// Where data lives and work runs, and what the library has done so far.
#pragma once

#include <cstdint>
#include <string>

namespace fuselage {

class device {
 public:
  constexpr bool is_gpu() const { return ordinal_ >= 0; }
  /// The CUDA device number, or -1 for the CPU.
  constexpr int ordinal() const { return ordinal_; }
  /// "cpu" or "gpu:N", as FUSELAGE_DEVICE spells it.
  std::string name() const;
  friend constexpr bool operator==(device, device) = default;

 private:
  constexpr explicit device(int ordinal) : ordinal_(ordinal) {}
  friend constexpr device cpu();
  friend device gpu(int ordinal);
  int ordinal_;
};

constexpr device cpu() { return device(-1); }

/// Throws if there is no such GPU.
device gpu(int ordinal = 0);

/// The number of GPUs that the library can use.
int gpu_count();

/// The device that FUSELAGE_DEVICE names; without it, the first GPU if there is one, else the CPU.
device default_device();

/// Blocks until the device has finished its work on every stream, then throws the first error found on it since the
/// last `wait`.
void wait(device where = default_device());

/// Totals since the program began, over all threads and devices.
struct counts {
  std::int64_t compiles = 0;         ///< Kernels built by NVRTC or the host compiler.
  std::int64_t disk_hits = 0;        ///< Kernels read from the disk cache.
  std::int64_t memory_hits = 0;      ///< Kernels that this process had already loaded.
  std::int64_t launches = 0;         ///< Kernels run.
  std::int64_t waits = 0;            ///< Times the host read a result or called `wait`.
  std::int64_t allocated_bytes = 0;  ///< Memory taken for data, temporaries and scratch. Freeing does not lower it.
};

counts counters();

namespace detail {

/// The GPU that `cudaSetDevice` chose in this thread. It is the default device if the thread has chosen none, if that
/// is the CPU, or if FUSELAGE_DEVICE gives a GPU's number.
device current_device();

/// While it lives, `default_device()` in this thread is `current_device()`.
class current_device_scope {
 public:
  current_device_scope();
  current_device_scope(const current_device_scope&) = delete;
  current_device_scope& operator=(const current_device_scope&) = delete;
  ~current_device_scope();

 private:
  bool outer_;
};

}  // namespace detail
}  // namespace fuselage
