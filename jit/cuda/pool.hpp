// A GPU's own source of memory: a stream-ordered pool or, where the GPU has none, cuMemAlloc.
#pragma once

#include <cstddef>
#include <fuselage/device.hpp>
#include <memory>
#include <mutex>
#include <vector>

#include "jit/cuda/streams.hpp"

namespace fuselage::detail::jit::cuda {

class memory_pool {
 public:
  memory_pool(device where, const primary_context& context, stream_order& streams);

  /// If not, freeing waits, and a graph cannot own an allocation.
  bool is_stream_ordered() const { return is_stream_ordered_; }

  // These two need a `call_scope`.
  void* take(std::size_t bytes, CUstream on, bool is_captured);
  void give_back(void* memory, CUstream on) noexcept;

  /// A pool's memory outlives cudaDeviceReset, and can be freed once the GPU has been started again.
  void give_back_after_reset(void* memory) noexcept;

  /// Call it when the GPU has been started again after a reset.
  void retire() noexcept;

 private:
  void free_orphans();

  const driver_api& api_ = driver();
  device where_;
  const primary_context& context_;
  stream_order& streams_;
  bool is_stream_ordered_;
  std::shared_ptr<CUmemPoolHandle_st> pool_;
  std::mutex orphans_lock_;
  std::vector<void*> orphans_;
};

}  // namespace fuselage::detail::jit::cuda
