#include "jit/cuda/pool.hpp"

#include <limits>

#include "jit/backend.hpp"

namespace fuselage::detail::jit::cuda {

memory_pool::memory_pool(device where, const primary_context& context, stream_order& streams)
    : where_(where),
      context_(context),
      streams_(streams),
      is_stream_ordered_(attribute_of(where.ordinal(), CU_DEVICE_ATTRIBUTE_MEMORY_POOLS_SUPPORTED) != 0) {
  if (!is_stream_ordered_) return;
  const call_scope call(context_);
  CUmemPoolProps properties{};
  properties.allocType = CU_MEM_ALLOCATION_TYPE_PINNED;
  properties.location = {CU_MEM_LOCATION_TYPE_DEVICE, where.ordinal()};
  CUmemoryPool pool = nullptr;
  check(api_.cuMemPoolCreate_(&pool, &properties), "create a memory pool");
  pool_ = {pool, api_.cuMemPoolDestroy_};
  // By default a pool gives all its free memory back at every wait.
  cuuint64_t kept = std::numeric_limits<cuuint64_t>::max();
  check(api_.cuMemPoolSetAttribute_(pool, CU_MEMPOOL_ATTR_RELEASE_THRESHOLD, &kept), "set up the memory pool");
}

void* memory_pool::take(std::size_t bytes, CUstream on, bool is_captured) {
  CUdeviceptr address = 0;
  CUresult result = is_stream_ordered_ ? api_.cuMemAllocFromPoolAsync_(&address, bytes, pool_.get(), on)
                                       : api_.cuMemAlloc_(&address, bytes);
  if (result == CUDA_ERROR_OUT_OF_MEMORY && is_stream_ordered_ && !is_captured) {
    check(api_.cuStreamSynchronize_(streams_.after_all()), "finish the GPU's work");
    check(api_.cuMemPoolTrimTo_(pool_.get(), 0), "empty the memory pool");
    result = api_.cuMemAllocFromPoolAsync_(&address, bytes, pool_.get(), on);
  }
  if (result == CUDA_ERROR_OUT_OF_MEMORY || result == CUDA_ERROR_INVALID_VALUE) {
    std::size_t free = 0;
    std::size_t total = 0;
    api_.cuMemGetInfo_(&free, &total);
    refuse_allocation(where_, bytes, free);
  }
  check(result, "allocate memory");
  return reinterpret_cast<void*>(address);  // NOLINT(performance-no-int-to-ptr)
}

// Nothing is checked: the driver may have shut down before a static vector goes.
void memory_pool::give_back(void* memory, CUstream on) noexcept {
  if (is_stream_ordered_) {
    api_.cuMemFreeAsync_(bits_of_address(memory), on);
  } else {
    api_.cuStreamSynchronize_(on);
    api_.cuMemFree_(bits_of_address(memory));
  }
}

void memory_pool::give_back_after_reset(void* memory) noexcept {
  if (!is_stream_ordered_) return;
  const std::scoped_lock held(orphans_lock_);
  orphans_.push_back(memory);
  free_orphans();
}

void memory_pool::retire() noexcept {
  const relaxed_capture_mode relaxed;
  const std::scoped_lock held(orphans_lock_);
  free_orphans();
  pool_ = nullptr;  // The driver destroys it when its last allocation is freed.
}

/// It does not start the GPU for their sake, as many programs reset it just before they exit.
void memory_pool::free_orphans() {
  unsigned long long id = 0;
  if (api_.cuCtxGetId_(context_.handle(), &id) != CUDA_SUCCESS) return;
  const call_scope call(context_);
  for (; !orphans_.empty(); orphans_.pop_back()) api_.cuMemFree_(bits_of_address(orphans_.back()));
}

}  // namespace fuselage::detail::jit::cuda
