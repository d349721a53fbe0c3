// Runs kernels on one GPU, in its primary context, as the CUDA runtime does.
#include <algorithm>
#include <array>
#include <fuselage/error.hpp>
#include <future>
#include <limits>
#include <mutex>
#include <optional>

#include "fusion/kernels/common/launch.hpp"
#include "jit/counters.hpp"
#include "jit/cuda/compiler.hpp"
#include "jit/cuda/driver.hpp"
#include "jit/cuda/gpus.hpp"
#include "jit/cuda/nvrtc.hpp"
#include "jit/cuda/streams.hpp"

namespace fuselage::detail::jit::cuda {
namespace {

class gpu_backend final : public backend {
 public:
  explicit gpu_backend(device where)
      : backend(where),
        architecture_(architecture_of(where.ordinal())),
        limits_{attribute_of(where.ordinal(), CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT),
                attribute_of(where.ordinal(), CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_MULTIPROCESSOR)} {
    // The first kernel's key needs this. It can take 5 ms on a network disk, which starting the GPU hides.
    const auto reading = std::async(std::launch::async, [] { nvrtc_identity(); });
    CUdevice handle = 0;
    check(api_.cuDeviceGet_(&handle, where.ordinal()), "find the GPU");
    check(api_.cuDevicePrimaryCtxRetain_(&context_, handle), "start the GPU");
    retained_ = {context_, [this, handle](CUcontext) { api_.cuDevicePrimaryCtxRelease_(handle); }};
    streams_.emplace(context_);
    const context_scope current(context_);
    CUmemPoolProps properties{};
    properties.allocType = CU_MEM_ALLOCATION_TYPE_PINNED;
    properties.location = {CU_MEM_LOCATION_TYPE_DEVICE, where.ordinal()};
    CUmemoryPool pool = nullptr;
    check(api_.cuMemPoolCreate_(&pool, &properties), "create a memory pool");
    pool_ = {pool, api_.cuMemPoolDestroy_};
    // By default a pool gives all its free memory back at every wait.
    cuuint64_t kept = std::numeric_limits<cuuint64_t>::max();
    check(api_.cuMemPoolSetAttribute_(pool_.get(), CU_MEMPOOL_ATTR_RELEASE_THRESHOLD, &kept), "set up the memory pool");
  }

  std::shared_ptr<void> allocate_from(const std::shared_ptr<allocator>& given, std::size_t bytes) override {
    const context_scope current(context_);
    CUstream on = streams_->begin();
    // A graph needs its temporaries at each replay, and only the pool can promise it those.
    const std::shared_ptr<allocator> source = is_capturing() ? nullptr : given;
    void* memory = source ? ask(*source, bytes, stream_scope::current_handle()) : take_from_pool(bytes, on);
    std::shared_ptr<void> owned(memory, [=, this, serial = scope_serial()](void*) {
      // Nothing is checked: the driver may have shut down before a static vector goes.
      const context_scope freeing(context_);
      const bool is_temporary = serial != 0 && serial == scope_serial();
      if (!is_temporary) order_for_freeing();
      if (source) return source->deallocate(memory, bytes, stream(is_temporary ? on : nullptr, where_));
      api_.cuMemFreeAsync_(bits_of_address(memory), is_temporary ? on : CU_STREAM_LEGACY);
    });
    streams_->end();
    return owned;
  }

  void set_allocator(std::shared_ptr<allocator> source) override {
    backend::set_allocator(std::move(source));
    for (shared_scratch* kept : {&scratch_, &carries_}) {
      const std::scoped_lock held(kept->lock);
      kept->memory = nullptr;
      kept->bytes = 0;
    }
  }

  std::shared_ptr<void> allocate_shared(std::size_t bytes) override {
    const context_scope current(context_);
    void* memory = nullptr;
    check(api_.cuMemHostAlloc_(&memory, bytes, CU_MEMHOSTALLOC_DEVICEMAP | CU_MEMHOSTALLOC_PORTABLE),
          "allocate pinned memory");
    return {memory, [this](void* pinned) {
              const context_scope freeing(context_);
              api_.cuMemFreeHost_(pinned);
            }};
  }

  void zero(void* to, std::size_t bytes) override {
    enqueue("clear memory", [&](CUstream on) { return api_.cuMemsetD8Async_(bits_of_address(to), 0, bytes, on); });
  }

  void copy(void* to, const void* from, std::size_t bytes) override {
    if (stream_scope::current() == nullptr) {
      enqueue("copy memory",
              [&](CUstream) { return api_.cuMemcpy_(bits_of_address(to), bits_of_address(from), bytes); });
    } else {
      refuse_if_capturing();
      start_copy(to, from, bytes);
      wait();
    }
  }

  void start_copy(void* to, const void* from, std::size_t bytes) override {
    enqueue("copy memory",
            [&](CUstream on) { return api_.cuMemcpyAsync_(bits_of_address(to), bits_of_address(from), bytes, on); });
  }

  void* load(const fusion::kernel& planned) override {
    return kernels_.get(recipe_of(planned, architecture_, product::loadable), [&](const entry& built) {
      const context_scope current(context_);
      CUmodule module = nullptr;
      CUfunction function = nullptr;
      check(api_.cuModuleLoadData_(&module, built.binary.c_str()), "load a kernel");
      std::unique_ptr<CUmod_st, PFN_cuModuleUnload_v2000> unless_ready(module, api_.cuModuleUnload_);
      check(api_.cuModuleGetFunction_(&function, module, planned.name.c_str()), "find a kernel");
      if (planned.parks() || planned.form == fusion::skeleton::blocks || planned.form == fusion::skeleton::routine) {
        check(api_.cuFuncSetAttribute_(
                  function, CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES,
                  planned.parks()
                      ? std::min<std::int64_t>(fusion::most_parked_bytes(planned, limits_), free_shared_bytes(function))
                      : free_shared_bytes(function)),
              "give a kernel its shared memory");
      }
      static_cast<void>(unless_ready.release());  // A captured graph may hold it for ever.
      return function;
    });
  }

  void launch(const fusion::kernel& planned, void* code, std::byte* arguments, const fusion::workload& work) override {
    if (work.shared_bytes > 0)
      check_shared_bytes(where_, work.shared_bytes, free_shared_bytes(static_cast<CUfunction>(code)));
    const fusion::geometry grid = fusion::geometry_of(planned, work, limits_);
    std::shared_ptr<void> scratch;
    std::shared_ptr<void> carries;
    if (grid.carry_bytes > 0) {
      carries = borrow(carries_, grid.carry_bytes);
      scratch = {carries, static_cast<std::byte*>(carries.get()) + grid.partials_at};
    } else if (planned.scratch != fusion::none && grid.blocks > 1) {
      scratch = borrow(scratch_, fusion::scratch_header_bytes + std::size_t{grid.blocks} * planned.partial_bytes);
    }
    set_argument(arguments, planned, planned.scratch, bits_of_address(scratch.get()));
    set_argument(arguments, planned, planned.carries, bits_of_address(carries.get()));
    set_argument(arguments, planned, planned.runs, grid.runs);
    set_argument(arguments, planned, planned.team, grid.team);
    start(code, arguments, planned.argument_bytes, grid.blocks,
          work.threads != 0 ? work.threads : planned.shape.threads, grid.parked_bytes);
  }

  fusion::routine_steps steps_of(const fusion::routine_plan& planned, const fusion::workload& work) const override {
    return fusion::steps_on_gpu(planned, work, limits_);
  }

  void launch_step(void* code, std::byte* arguments, std::size_t bytes,
                   const fusion::routine_steps::step& next) override {
    start(code, arguments, bytes, next.blocks, parts::routine_threads, next.parked_bytes);
  }

  void wait() override {
    const context_scope current(context_);
    refuse_if_capturing();
    check(api_.cuStreamSynchronize_(streams_->begin()), "finish the GPU's work");
  }

  bool is_capturing() override {
    if (stream_scope::current() == nullptr) return false;
    const context_scope current(context_);
    streams_->begin();
    return stream_scope::current()->is_captured;
  }

  std::function<bool()> mark() override {
    const context_scope current(context_);
    const std::shared_ptr<CUevent_st> event = make_event();
    check(api_.cuEventRecord_(event.get(), streams_->after_all()), "record an event");
    return [this, event] { return api_.cuEventQuery_(event.get()) == CUDA_SUCCESS; };
  }

 private:
  /// Kernels on the default stream take turns, and each leaves this memory fit for the next, so one piece serves them
  /// all.
  struct shared_scratch {
    std::mutex lock;
    std::shared_ptr<void> memory;
    std::size_t bytes = 0;
    std::uint32_t uses = 0;
  };

  static std::uint64_t scope_serial() {
    return stream_scope::current() != nullptr ? stream_scope::current()->serial : 0;
  }

  template <class Call>
  void enqueue(const char* action, const Call& call) {
    const context_scope current(context_);
    check(call(streams_->begin()), action);
    streams_->end();
  }

  void refuse_if_capturing() {
    if (!is_capturing()) return;
    throw error(
        "the host cannot wait for a stream that is being captured. Store each result in a vector or scalar that "
        "exists, and read it after the graph has run.");
  }

  void order_for_freeing() noexcept {
    try {
      streams_->after_all();
    } catch (const error&) {
      // The driver has failed, and a later call reports it.
    }
  }

  void* take_from_pool(std::size_t bytes, CUstream on) {
    CUdeviceptr address = 0;
    CUresult result = api_.cuMemAllocFromPoolAsync_(&address, bytes, pool_.get(), on);
    if (result == CUDA_ERROR_OUT_OF_MEMORY && !is_capturing()) {
      check(api_.cuStreamSynchronize_(streams_->after_all()), "finish the GPU's work");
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

  void start(void* code, std::byte* arguments, std::size_t bytes, unsigned blocks, unsigned threads,
             unsigned parked_bytes) {
    std::array<void*, 5> packed{CU_LAUNCH_PARAM_BUFFER_POINTER, arguments, CU_LAUNCH_PARAM_BUFFER_SIZE, &bytes,
                                CU_LAUNCH_PARAM_END};
    enqueue("launch a kernel", [&](CUstream on) {
      return api_.cuLaunchKernel_(static_cast<CUfunction>(code), blocks, 1, 1, threads, 1, 1, parked_bytes, on, nullptr,
                                  bytes > 0 ? packed.data() : nullptr);
    });
  }

  /// What a block can have beside the kernel's own __shared__ variables.
  int free_shared_bytes(CUfunction function) const {
    const context_scope current(context_);
    int own = 0;
    check(api_.cuFuncGetAttribute_(&own, CU_FUNC_ATTRIBUTE_SHARED_SIZE_BYTES, function), "ask about a kernel");
    return block_shared_bytes_ - own;
  }

  std::shared_ptr<void> cleared(std::size_t bytes) {
    std::shared_ptr<void> fresh = allocate(bytes);
    zero(fresh.get(), bytes);
    tally(&counts::allocated_bytes, static_cast<std::int64_t>(bytes));
    return fresh;
  }

  std::shared_ptr<void> borrow(shared_scratch& from, std::size_t bytes) {
    constexpr std::uint32_t most_uses = 1U << 28;  // A look-back's epoch has 29 bits.
    if (stream_scope::current() != nullptr) {
      tally(&counts::launches);
      return cleared(bytes);
    }
    const std::scoped_lock held(from.lock);
    if (bytes > from.bytes || ++from.uses == most_uses) {
      from.memory = cleared(bytes);
      from.bytes = bytes;
      from.uses = 0;
    }
    return from.memory;
  }

  const driver_api& api_ = driver();
  int architecture_;
  fusion::gpu_limits limits_;
  int block_shared_bytes_ = attribute_of(where_.ordinal(), CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN);
  CUcontext context_ = nullptr;
  std::shared_ptr<CUctx_st> retained_;
  std::optional<stream_order> streams_;
  std::shared_ptr<CUmemPoolHandle_st> pool_;
  loaded_kernels kernels_;

  shared_scratch scratch_;
  shared_scratch carries_;  ///< Apart, since other data could pass for a tag.
};

}  // namespace

std::unique_ptr<backend> make_backend(device where) { return std::make_unique<gpu_backend>(where); }

}  // namespace fuselage::detail::jit::cuda
