// Runs kernels on one GPU, in its primary context, as the CUDA runtime does.
#include <algorithm>
#include <bit>
#include <fuselage/error.hpp>
#include <future>
#include <mutex>

#include "jit/captures.hpp"
#include "jit/counters.hpp"
#include "jit/cuda/compiler.hpp"
#include "jit/cuda/driver.hpp"
#include "jit/cuda/gpus.hpp"
#include "jit/cuda/graphs.hpp"
#include "jit/cuda/nvrtc.hpp"
#include "jit/cuda/pool.hpp"
#include "jit/cuda/streams.hpp"
#include "jit/pinned.hpp"

namespace fuselage::detail::jit::cuda {
namespace {

/// A reset has finished all the work before it.
class event_marker final : public marker {
 public:
  event_marker(const primary_context& context, CUstream on) : context_(context), event_(context.make_event()) {
    check(driver().cuEventRecord_(event_.get(), on), "record an event");
  }

  bool has_passed() override {
    const relaxed_capture_mode relaxed;
    return context_.is_reset() || driver().cuEventQuery_(event_.get()) == CUDA_SUCCESS;
  }

  void wait() override {
    const relaxed_capture_mode relaxed;
    if (!context_.is_reset()) check(driver().cuEventSynchronize_(event_.get()), "finish a copy");
  }

 private:
  const primary_context& context_;
  event_ptr event_;
};

class gpu_backend final : public backend {
 public:
  explicit gpu_backend(device where)
      : backend(where),
        architecture_(architecture_of(where.ordinal())),
        machine_{attribute_of(where.ordinal(), CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT),
                 attribute_of(where.ordinal(), CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_MULTIPROCESSOR)},
        context_(where.ordinal()),
        streams_(context_),
        pool_(where, context_, streams_) {}

  std::shared_ptr<void> allocate_from(const std::shared_ptr<allocator>& given, std::size_t bytes) override {
    const call_scope call(context_);
    CUstream on = streams_.begin();
    // A graph needs its temporaries at each replay, and the user's allocator cannot promise it those.
    const bool is_captured = is_capturing();
    allocation made{bytes, is_captured ? nullptr : given, on, scope_serial()};
    void* memory = made.source ? ask(*made.source, bytes, as_users(on)) : pool_.take(bytes, on, is_captured);
    if (is_captured && !pool_.is_stream_ordered()) {
      made.scope_serial = 0;
      note_captured_access(memory, bytes, false);
    }
    std::shared_ptr<void> owned(memory, [this, made = std::move(made)](void* unused) { release(unused, made); });
    streams_.end();
    return owned;
  }

  void set_allocator(std::shared_ptr<allocator> source) override {
    backend::set_allocator(std::move(source));
    for (shared_scratch* kept : {&partials_, &carries_}) {
      const std::scoped_lock held(kept->lock);
      kept->memory = nullptr;
      kept->bytes = 0;
    }
  }

  std::shared_ptr<void> allocate_shared(std::size_t bytes) override {
    const call_scope call(context_);
    void* memory = nullptr;
    check(api_.cuMemHostAlloc_(&memory, bytes, CU_MEMHOSTALLOC_DEVICEMAP | CU_MEMHOSTALLOC_PORTABLE),
          "allocate pinned memory");
    return {memory, [this, bytes](void* pinned) { release_pinned(pinned, bytes); }};
  }

  std::shared_ptr<void> allocate_managed(std::size_t bytes) override {
    const call_scope call(context_);
    CUdeviceptr memory = 0;
    check(api_.cuMemAllocManaged_(&memory, bytes, CU_MEM_ATTACH_GLOBAL), "allocate managed memory");
    return {std::bit_cast<void*>(memory), [this, memory](void*) {
              if (context_.is_reset()) return;
              const call_scope freeing(context_);
              api_.cuMemFree_(memory);
            }};
  }

  void zero(void* to, std::size_t bytes) override {
    enqueue("clear memory", [&](CUstream on) { return api_.cuMemsetD8Async_(bits_of_address(to), 0, bytes, on); });
  }

  void copy(void* to, const void* from, std::size_t bytes) override {
    if (is_capturing()) refuse_wait_in_capture();
    const relaxed_capture_mode relaxed;
    enqueue("copy memory", [&](CUstream on) {
      if (on == CU_STREAM_LEGACY) return api_.cuMemcpy_(bits_of_address(to), bits_of_address(from), bytes);
      const CUresult started = api_.cuMemcpyAsync_(bits_of_address(to), bits_of_address(from), bytes, on);
      return started == CUDA_SUCCESS ? api_.cuStreamSynchronize_(on) : started;
    });
  }

  void start_copy(void* to, const void* from, std::size_t bytes) override {
    enqueue("copy memory",
            [&](CUstream on) { return api_.cuMemcpyAsync_(bits_of_address(to), bits_of_address(from), bytes, on); });
  }

  fusion::target target() const override { return fusion::gpu_target(architecture_); }
  fusion::machine machine() const override { return machine_; }

  /// Gives a function for each specialisation.
  void* load(const fusion::tuned_kernel& planned) override {
    return kernels_.get(recipe_of(planned, product::loadable), [&](const entry& built) {
      const call_scope call(context_);
      std::vector<std::unique_ptr<CUmod_st, PFN_cuModuleUnload_v2000>> unless_ready;
      std::vector<CUfunction> functions;
      for (const std::string& code : modules_in(built)) {
        CUmodule module = nullptr;
        check(api_.cuModuleLoadData_(&module, code.c_str()), "load a kernel");
        unless_ready.emplace_back(module, api_.cuModuleUnload_);
        functions.push_back(function_in(module, planned));
      }
      // A captured graph may hold them for ever.
      for (auto& each : unless_ready) static_cast<void>(each.release());
      return new std::vector(std::move(functions));
    });
  }

  std::shared_ptr<void> scratch(scratch_kind kind, std::size_t bytes) override {
    return borrow(kind == scratch_kind::carries ? carries_ : partials_, bytes);
  }

  void launch(const fusion::kernel& lowered, void* code, std::byte* arguments,
              const fusion::launch_shape& shape) override {
    CUfunction function = function_for(code, shape);
    packed_arguments packed(arguments, lowered.argument_bytes);
    enqueue("launch a kernel", [&](CUstream on) {
      return api_.cuLaunchKernel_(function, shape.blocks, 1, 1, shape.threads, 1, 1, shape.shared_bytes, on, nullptr,
                                  packed.extra());
    });
  }

  std::unique_ptr<command_graph> graph_of(const std::vector<device_command>& commands, void* fault) override {
    struct launched_graph final : command_graph {
      launched_graph(gpu_backend& on, graph_ptr made) : engine(on), graph(std::move(made)) {}
      void launch(void* report) override {
        engine.enqueue("launch a graph", [&](CUstream on) { return graph->launch(on, report); });
      }
      gpu_backend& engine;
      graph_ptr graph;
    };
    const call_scope call(context_);
    graph_ptr made = graphs_.build(
        commands, fault, [this](const device_command::launch& each) { return function_for(each.code, each.shape); });
    return made ? std::make_unique<launched_graph>(*this, std::move(made)) : nullptr;
  }

  void wait() override {
    if (is_capturing()) refuse_wait_in_capture();
    const call_scope call(context_);
    check(api_.cuStreamSynchronize_(streams_.begin()), "finish the GPU's work");
  }

  std::shared_ptr<CUstream_st> make_stream() override {
    const call_scope call(context_);
    return context_.make_stream(CU_STREAM_NON_BLOCKING);
  }

  void with_stream(const std::function<void(CUstream_st*)>& put_work) override {
    enqueue("use the stream", [&](CUstream on) { return put_work(on), CUDA_SUCCESS; });
  }

  void wait_for_any_stream() override {
    CUstream on = stream_scope::current_handle();
    if (on == nullptr) return;
    const call_scope call(context_);
    CUstreamCaptureStatus status = CU_STREAM_CAPTURE_STATUS_NONE;
    check(api_.cuStreamIsCapturing_(on, &status), "use the stream");
    if (status != CU_STREAM_CAPTURE_STATUS_NONE)
      throw error("a copy between two GPUs waits, so it cannot be captured. Copy before or after the graph.");
    check(api_.cuStreamSynchronize_(on), "finish the GPU's work");
  }

  bool is_capturing() override { return stream_scope::current() != nullptr && begun_scope().is_captured; }
  std::uint64_t stream_id() override { return stream_scope::current() != nullptr ? begun_scope().id : 0; }
  void follow_default_stream() override { streams_.follow_default(); }
  bool is_reset() const override { return context_.is_reset(); }

  std::shared_ptr<marker> mark() override {
    const context_scope current(context_.handle());
    return std::make_shared<event_marker>(context_, streams_.begin());
  }

  void hand_over(backend& next) override {
    backend::hand_over(next);
    pool_.retire();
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

  struct allocation {
    std::size_t bytes;
    std::shared_ptr<allocator> source;  ///< The user's, or null.
    CUstream stream;
    std::uint64_t scope_serial;  ///< If that scope also frees it, it is a temporary, and `stream` still exists.
  };

  static CUstream as_users(CUstream on) { return on == CU_STREAM_LEGACY ? nullptr : on; }

  static std::uint64_t scope_serial() {
    return stream_scope::current() != nullptr ? stream_scope::current()->serial : 0;
  }

  const stream_scope& begun_scope() {
    if (stream_scope::current()->begun_by != &streams_) {
      const context_scope current(context_.handle());
      streams_.begin();
    }
    return *stream_scope::current();
  }

  template <class Call>
  void enqueue(const char* action, const Call& call) {
    const context_scope current(context_.handle());
    check(call(streams_.begin()), action);
    streams_.end();
  }

  void release(void* memory, const allocation& made) noexcept {
    if (context_.is_reset()) {
      // The user's allocator is not told: by now, the address may be another allocation's.
      if (!made.source) pool_.give_back_after_reset(memory);
      return;
    }
    const bool is_temporary = made.scope_serial != 0 && made.scope_serial == scope_serial();
    if (!is_temporary && may_be_capturing() && keep_for_graph(memory, made.bytes, [=, this] { release(memory, made); }))
      return;
    const call_scope call(context_);
    CUstream on = is_temporary ? made.stream : stream_for_freeing();
    if (made.source) return made.source->deallocate(memory, made.bytes, stream(as_users(on), where_));
    pool_.give_back(memory, on);
  }

  /// The driver waits for the copies that still use it.
  void release_pinned(void* memory, std::size_t bytes) noexcept {
    if (context_.is_reset()) return;
    if (may_be_capturing() && keep_for_graph(memory, bytes, [=, this] { release_pinned(memory, bytes); })) return;
    forget_pinned_uses(memory, bytes);
    const call_scope call(context_);
    api_.cuMemFreeHost_(memory);
  }

  CUstream stream_for_freeing() noexcept {
    try {
      return streams_.after_all();
    } catch (const error&) {
      return CU_STREAM_LEGACY;  // The driver has failed, and a later call reports it.
    }
  }

  CUfunction function_in(CUmodule module, const fusion::tuned_kernel& planned) const {
    CUfunction function = nullptr;
    check(api_.cuModuleGetFunction_(&function, module, planned.code().name.c_str()), "find a kernel");
    if (const std::int64_t most = planned.most_shared_bytes(machine_); most > 0) {
      check(api_.cuFuncSetAttribute_(function, CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES,
                                     std::min<std::int64_t>(most, free_shared_bytes(function))),
            "give a kernel its shared memory");
    }
    return function;
  }

  CUfunction function_for(void* code, const fusion::launch_shape& shape) const {
    CUfunction function = (*static_cast<const std::vector<CUfunction>*>(code))[shape.specialisation];
    if (shape.has_users_shared && shape.shared_bytes > 0)
      check_shared_bytes(where_, static_cast<std::int64_t>(shape.shared_bytes), free_shared_bytes(function));
    return function;
  }

  /// What a block can have beside the kernel's own __shared__ variables.
  int free_shared_bytes(CUfunction function) const {
    const context_scope current(context_.handle());
    int own = 0;
    check(api_.cuFuncGetAttribute_(&own, CU_FUNC_ATTRIBUTE_SHARED_SIZE_BYTES, function), "ask about a kernel");
    return block_shared_bytes_ - own;
  }

  std::shared_ptr<void> cleared(std::size_t bytes) {
    std::shared_ptr<void> fresh = allocate_lasting(bytes);
    zero(fresh.get(), bytes);
    tally(&counts::allocated_bytes, static_cast<std::int64_t>(bytes));
    return fresh;
  }

  std::shared_ptr<void> borrow(shared_scratch& from, std::size_t bytes) {
    constexpr std::uint32_t most_uses = 1U << 28;  // A look-back's epochs then start again.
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
  fusion::machine machine_;
  int block_shared_bytes_ = attribute_of(where_.ordinal(), CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN);
  primary_context context_;
  stream_order streams_;
  memory_pool pool_;
  loaded_kernels kernels_;
  graph_builder graphs_{context_};

  shared_scratch partials_;
  shared_scratch carries_;
};

}  // namespace

std::unique_ptr<backend> make_backend(device where) {
  // The first kernel's key needs this. It can take 5 ms on a network disk, which starting the GPU hides.
  const auto reading = std::async(std::launch::async, [] { nvrtc_identity(); });
  return std::make_unique<gpu_backend>(where);
}

}  // namespace fuselage::detail::jit::cuda
