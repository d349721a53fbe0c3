// A stand-in for libcuda.so.1: small GPUs, whose memory is the host's and whose modules are shared objects.
#include "driver.hpp"

#include <cuda.h>
#include <cudaTypedefs.h>
#include <dlfcn.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <cstdlib>
#include <cstring>
#include <map>
#include <mutex>
#include <string>
#include <vector>

#include "fibers.hpp"
#include "limits.hpp"
#include "streams.hpp"

namespace {

namespace streams = runner::streams;

enum class source { pool, plain, pinned };

struct allocation {
  std::size_t bytes;
  int gpu;
  source from;
};

std::mutex lock;
auto& allocations = *new std::map<CUdeviceptr, allocation>;
std::atomic<std::int64_t> calls;
std::atomic<std::int64_t> handles;
std::atomic<std::int64_t> bytes_used;
std::atomic<pid_t> started_by;

struct context {
  int gpu;
  unsigned long long id = 0;  ///< Until it is retained, and after a reset.
};

/// A context's handle is the address of its entry.
std::array<context, 4> primary{{{0}, {1}, {2}, {3}}};
context green{0, 1};
context private_context{0, 2};
unsigned long long context_ids = 2;
thread_local std::array<CUcontext, 8> pushed;
thread_local int depth = 0;

CUcontext handle_of(context& known) { return reinterpret_cast<CUcontext>(&known); }
context& context_at(CUcontext handle) { return *reinterpret_cast<context*>(handle); }

/// -1 without a context.
int current_gpu() { return depth == 0 ? -1 : context_at(pushed[depth - 1]).gpu; }

void* pointer(CUdeviceptr address) { return reinterpret_cast<void*>(address); }  // NOLINT(performance-no-int-to-ptr)

const allocation* owner_of(CUdeviceptr address) {
  auto found = allocations.upper_bound(address);
  const bool ours = found != allocations.begin() && address - (--found)->first < found->second.bytes;
  return ours ? &found->second : nullptr;
}

CUresult take(CUdeviceptr* address, std::size_t bytes, source from) {
  void* memory = nullptr;
  if (current_gpu() < 0) return CUDA_ERROR_INVALID_CONTEXT;
  const std::size_t counted = from == source::pinned ? 0 : bytes;
  if (counted > std::size_t(runner::settings().memory_bytes - bytes_used) || posix_memalign(&memory, 256, bytes) != 0)
    return CUDA_ERROR_OUT_OF_MEMORY;
  std::memset(memory, 0xcd, std::min<std::size_t>(bytes, 1 << 24));
  *address = reinterpret_cast<CUdeviceptr>(memory);
  allocations[*address] = {bytes, current_gpu(), from};
  bytes_used += counted;
  return CUDA_SUCCESS;
}

void give_back(CUdeviceptr address) {
  const allocation old = allocations.at(address);
  if (old.from != source::pinned) bytes_used -= old.bytes;
  allocations.erase(address);
  explicit_bzero(pointer(address), std::min<std::size_t>(old.bytes, 1 << 16));
  std::free(pointer(address));
}

CUresult allocate(CUdeviceptr* address, std::size_t bytes, source from) {
  const CUresult allowed = streams::unsafe_call();
  return allowed != CUDA_SUCCESS ? allowed : take(address, bytes, from);
}

CUresult release(CUdeviceptr address) {
  if (const CUresult result = streams::unsafe_call()) return result;
  streams::drain_all();
  return give_back(address), CUDA_SUCCESS;
}

/// What is allocated in a capture is the graph's.
CUresult allocate_on(CUdeviceptr* address, std::size_t bytes, CUmemoryPool, CUstream on) {
  if (const CUresult result = streams::enqueue(on, [] {})) return result;
  CUgraph graph = streams::graph_of(on);
  if (graph == nullptr) return allocate(address, bytes, source::pool);
  if (const CUresult result = take(address, bytes, source::pool)) return result;
  streams::give_to(graph, {pointer(*address), [owned = *address](void*) { give_back(owned); }});
  return CUDA_SUCCESS;
}

CUresult release_on(CUdeviceptr address, CUstream on) {
  if (streams::graph_of(on) != nullptr) return streams::enqueue(on, [] {});
  if (const CUresult result = streams::unsafe_call()) return result;
  return streams::enqueue(on, [address] { give_back(address); });
}

/// Memory from a pool survives.
CUresult reset(CUdevice gpu) {
  streams::reset();
  primary.at(gpu).id = 0;
  for (const auto& [address, old] : std::map(allocations)) {
    if (old.gpu == gpu && old.from != source::pool) give_back(address);
  }
  return CUDA_SUCCESS;
}

CUresult describe_pointer(unsigned, CUpointer_attribute*, void** answers, CUdeviceptr address) {
  const allocation* found = owner_of(address);
  const unsigned type = found != nullptr && found->from == source::pinned ? CU_MEMORYTYPE_HOST : CU_MEMORYTYPE_DEVICE;
  *static_cast<unsigned*>(answers[0]) = found != nullptr ? type : 0;
  *static_cast<int*>(answers[1]) = found != nullptr ? found->gpu : 0;
  return CUDA_SUCCESS;
}

/// Few processors bring many tiles within reach of short inputs.
CUresult describe_device(int* value, CUdevice_attribute wanted, CUdevice gpu) {
  const int architecture = runner::settings().architecture;
  const std::map<CUdevice_attribute, int> known{
      {CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR, architecture / 10},
      {CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR, architecture % 10},
      {CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT, 12},
      {CU_DEVICE_ATTRIBUTE_PCI_DOMAIN_ID, 0},
      {CU_DEVICE_ATTRIBUTE_PCI_BUS_ID, gpu},
      {CU_DEVICE_ATTRIBUTE_PCI_DEVICE_ID, 0},
      {CU_DEVICE_ATTRIBUTE_MEMORY_POOLS_SUPPORTED, runner::settings().has_memory_pools ? 1 : 0},
      {CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_MULTIPROCESSOR, runner::model_of(architecture).processor_shared_bytes},
      {CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN, runner::model_of(architecture).block_shared_bytes}};
  *value = known.at(wanted);
  return CUDA_SUCCESS;
}

struct module {
  void (*thread)(const char*);
  int gpu;
  unsigned long long context_id;
  runner::kernel_limits limits;
};

/// The image is the path of a shared object.
CUresult load(CUmodule* loaded, const void* image) {
  void* library = dlopen(static_cast<const char*>(image), RTLD_NOW | RTLD_LOCAL);
  if (library == nullptr) return CUDA_ERROR_INVALID_IMAGE;
  if (current_gpu() < 0) return CUDA_ERROR_INVALID_CONTEXT;
  const auto thread = reinterpret_cast<void (*)(const char*)>(dlsym(library, "run_thread"));
  *loaded = reinterpret_cast<CUmodule>(
      new module{thread, current_gpu(), primary.at(current_gpu()).id, {library, runner::settings().architecture}});
  return CUDA_SUCCESS;
}

/// Gives a launch's work to `submit`.
template <class Submit>
CUresult with_grid(CUfunction function, unsigned blocks, unsigned threads, unsigned shared_bytes, void** extra,
                   const Submit& submit) {
  const module& code = *reinterpret_cast<module*>(function);
  if (code.gpu != current_gpu()) return CUDA_ERROR_INVALID_CONTEXT;
  if (code.context_id != primary.at(code.gpu).id) std::abort();
  const std::size_t bytes = extra != nullptr ? *static_cast<std::size_t*>(extra[3]) : 0;
  if (!code.limits.allows(threads, shared_bytes, bytes)) return CUDA_ERROR_INVALID_VALUE;
  const char* first = extra != nullptr ? static_cast<const char*>(extra[1]) : nullptr;
  return submit([=, thread = code.thread, arguments = std::vector(first, first + bytes)] {
    runner::run_grid({thread, arguments.data(), blocks, threads, shared_bytes});
  });
}

CUresult launch(CUfunction function, unsigned blocks, unsigned, unsigned, unsigned threads, unsigned, unsigned,
                unsigned shared_bytes, CUstream on, void**, void** extra) {
  return with_grid(function, blocks, threads, shared_bytes, extra,
                   [&](auto work) { return streams::enqueue(on, std::move(work)); });
}

CUresult add_kernel(CUgraphNode* made, CUgraph to, const CUgraphNode* after, std::size_t count,
                    const CUDA_KERNEL_NODE_PARAMS* wanted) {
  return with_grid(wanted->func, wanted->gridDimX, wanted->blockDimX, wanted->sharedMemBytes, wanted->extra,
                   [&](auto work) {
                     return streams::add_node(made, to, {after, count}, std::move(work));
                   });
}

CUresult set_kernel(CUgraphExec in, CUgraphNode node, const CUDA_KERNEL_NODE_PARAMS* wanted) {
  return with_grid(wanted->func, wanted->gridDimX, wanted->blockDimX, wanted->sharedMemBytes, wanted->extra,
                   [&](auto work) { return streams::set_node(in, node, std::move(work)); });
}

CUresult add_memset(CUgraphNode* made, CUgraph to, const CUgraphNode* after, std::size_t count,
                    const CUDA_MEMSET_NODE_PARAMS* wanted, CUcontext) {
  return streams::add_node(made, to, {after, count}, [own = *wanted] {
    std::memset(pointer(own.dst), static_cast<int>(own.value), own.width * own.elementSize);
  });
}

/// A copy to or from pageable memory waits, but for a short upload, which is staged.
CUresult start_copy(CUdeviceptr to, CUdeviceptr from, std::size_t bytes, CUstream on) {
  const bool is_captured = streams::graph_of(on) != nullptr;
  if (owner_of(to) != nullptr && owner_of(from) == nullptr && bytes <= 64 << 10 && !is_captured) {
    const auto* first = static_cast<const char*>(pointer(from));
    return streams::enqueue(
        on, [=, staged = std::vector(first, first + bytes)] { std::memcpy(pointer(to), staged.data(), bytes); });
  }
  if (const CUresult result = streams::enqueue(on, [=] { std::memcpy(pointer(to), pointer(from), bytes); }))
    return result;
  const bool is_pageable = owner_of(to) == nullptr || owner_of(from) == nullptr;
  return is_pageable && !is_captured ? streams::drain(on) : CUDA_SUCCESS;
}

CUresult copy(CUdeviceptr to, CUdeviceptr from, std::size_t bytes) {
  const CUresult started = start_copy(to, from, bytes, nullptr);
  return started != CUDA_SUCCESS ? started : streams::drain(nullptr);
}

CUresult synchronize(CUstream on) {
  const int planted = runner::settings().waiting_gives;
  return planted != 0 ? static_cast<CUresult>(planted) : streams::synchronize(on);
}

struct user_object {
  void* data;
  CUhostFn destroy;
};

CUresult give_to_graph(CUgraph graph, CUuserObject handle, unsigned, unsigned) {
  const std::unique_ptr<user_object> object(reinterpret_cast<user_object*>(handle));
  return streams::give_to(graph, {object->data, object->destroy}), CUDA_SUCCESS;
}

/// What a call does to the number of handles.
enum class effect { frees = -1, none, makes };

/// `Body` as a function that can be made to fail. All but a few need this very process to have started the driver.
template <class Function, effect Effect = effect::none, bool NeedsStart = true, class Body>
void* as(Body) {
  const Function checked = [](auto... x) {
    const bool fails = calls++ == runner::settings().failing_call;
    if (NeedsStart && started_by != getpid()) return CUDA_ERROR_NOT_INITIALIZED;
    const std::scoped_lock held(lock);
    const CUresult result = fails && Effect != effect::frees ? CUDA_ERROR_UNKNOWN : Body{}(x...);
    if (result == CUDA_SUCCESS) handles += static_cast<int>(Effect);
    return fails ? CUDA_ERROR_UNKNOWN : result;
  };
  return reinterpret_cast<void*>(checked);
}

CUresult start(unsigned) {
  if (started_by == 0) started_by = getpid();
  return started_by == getpid() ? CUDA_SUCCESS : CUDA_ERROR_NOT_INITIALIZED;
}

template <auto Function>
constexpr auto call = [](auto... x) { return Function(x...); };
constexpr auto nothing = [](auto...) { return CUDA_SUCCESS; };

}  // namespace

CUcontext runner::streams::current_context() { return depth > 0 ? pushed[depth - 1] : handle_of(primary[0]); }

runner::machine& runner::settings() {
  static machine chosen;
  return chosen;
}

runner::usage runner::used() { return {calls, handles, bytes_used, started_by != 0}; }

extern "C" CUresult cuGetProcAddress_v2(const char* name, void** function, int, cuuint64_t,
                                        CUdriverProcAddressQueryResult*) {
  using enum effect;
  using runner::settings;
#define DEFINE(name, version, effect, ...) \
  { #name, as < PFN_##name##_v##version, effect>(__VA_ARGS__) }
  // clang-format off
  static const std::map<std::string, void*> functions{
    {"cuInit", as<PFN_cuInit_v2000, none, false>(call<start>)},
    {"cuDriverGetVersion", as<PFN_cuDriverGetVersion_v2020, none, false>([](int* to) {
      return *to = settings().driver_version, CUDA_SUCCESS;
    })},
    DEFINE(cuDeviceGetCount, 2000, none, [](int* to) { return *to = settings().gpus, CUDA_SUCCESS; }),
    DEFINE(cuDeviceGet, 2000, none, [](CUdevice* to, int gpu) { return *to = gpu, CUDA_SUCCESS; }),
    DEFINE(cuDeviceGetAttribute, 2000, none, call<describe_device>),
    DEFINE(cuDevicePrimaryCtxRetain, 7000, makes, [](CUcontext* to, CUdevice gpu) {
      if (primary.at(gpu).id == 0) primary[gpu].id = ++context_ids;
      return *to = handle_of(primary[gpu]), CUDA_SUCCESS;
    }),
    DEFINE(cuDevicePrimaryCtxReset, 11000, none, call<reset>),
    DEFINE(cuCtxCreate, 3020, none, [](CUcontext* to, unsigned, CUdevice) {
      return *to = pushed[depth++] = handle_of(private_context), CUDA_SUCCESS;
    }),
    DEFINE(cuCtxGetId, 12000, none, [](CUcontext of, unsigned long long* to) {
      return (*to = context_at(of).id) != 0 ? CUDA_SUCCESS : CUDA_ERROR_CONTEXT_IS_DESTROYED;
    }),
    DEFINE(cuCtxGetDevice, 2000, none, [](CUdevice* to) { return (*to = current_gpu()) < 0 ? CUDA_ERROR_INVALID_CONTEXT : CUDA_SUCCESS; }),
    DEFINE(cuCtxSetCurrent, 4000, none, [](CUcontext next) { return depth = std::max(depth, 1), pushed[depth - 1] = next, CUDA_SUCCESS; }),
    DEFINE(cuDevicePrimaryCtxRelease, 11000, frees, nothing),
    DEFINE(cuCtxGetCurrent, 4000, none, [](CUcontext* to) { return *to = depth > 0 ? pushed[depth - 1] : nullptr, CUDA_SUCCESS; }),
    DEFINE(cuCtxPushCurrent, 4000, makes, [](CUcontext next) { return pushed[depth++] = next, CUDA_SUCCESS; }),
    DEFINE(cuCtxPopCurrent, 4000, frees, [](CUcontext*) { return --depth, CUDA_SUCCESS; }),
    DEFINE(cuModuleLoadData, 2000, makes, call<load>),
    DEFINE(cuModuleUnload, 2000, frees, [](CUmodule old) { return delete reinterpret_cast<module*>(old), CUDA_SUCCESS; }),
    DEFINE(cuModuleGetFunction, 2000, none, [](CUfunction* to, CUmodule in, const char*) {
      return *to = reinterpret_cast<CUfunction>(in), CUDA_SUCCESS;
    }),
    DEFINE(cuFuncGetAttribute, 2020, none, [](int* to, CUfunction_attribute, CUfunction of) {
      return *to = reinterpret_cast<module*>(of)->limits.static_shared_bytes(), CUDA_SUCCESS;
    }),
    DEFINE(cuFuncSetAttribute, 9000, none, [](CUfunction of, CUfunction_attribute, int bytes) {
      return reinterpret_cast<module*>(of)->limits.opt_in(bytes) ? CUDA_SUCCESS : CUDA_ERROR_INVALID_VALUE;
    }),
    DEFINE(cuLaunchKernel, 4000, none, call<launch>),
    DEFINE(cuMemPoolCreate, 11020, makes, [](CUmemoryPool* to, const CUmemPoolProps*) {
      *to = reinterpret_cast<CUmemoryPool>(&primary);
      return settings().has_memory_pools ? streams::unsafe_call() : CUDA_ERROR_NOT_SUPPORTED;
    }),
    DEFINE(cuMemPoolDestroy, 11020, frees, nothing),
    DEFINE(cuMemPoolTrimTo, 11020, none, [](CUmemoryPool, std::size_t) { return streams::unsafe_call(); }),
    DEFINE(cuMemAllocFromPoolAsync, 11020, makes, call<allocate_on>),
    DEFINE(cuMemFreeAsync, 11020, frees, call<release_on>),
    DEFINE(cuMemAlloc, 3020, makes, [](CUdeviceptr* to, std::size_t bytes) { return allocate(to, bytes, source::plain); }),
    DEFINE(cuMemFree, 3020, frees, call<release>),
    DEFINE(cuMemGetInfo, 3020, none, [](std::size_t* free, std::size_t*) {
      return *free = settings().memory_bytes - bytes_used, CUDA_SUCCESS;
    }),
    DEFINE(cuMemAllocManaged, 6000, makes, [](CUdeviceptr* to, std::size_t bytes, unsigned) { return allocate(to, bytes, source::plain); }),
    DEFINE(cuMemHostAlloc, 2020, makes, [](void** to, std::size_t bytes, unsigned) {
      CUdeviceptr address = 0;
      const CUresult result = allocate(&address, bytes, source::pinned);
      return *to = pointer(address), result;
    }),
    DEFINE(cuMemFreeHost, 2000, frees, [](void* old) { return release(reinterpret_cast<CUdeviceptr>(old)); }),
    DEFINE(cuMemcpy, 4000, none, call<copy>),
    DEFINE(cuMemcpyAsync, 4000, none, call<start_copy>),
    DEFINE(cuMemsetD8Async, 3020, none, [](CUdeviceptr to, unsigned char byte, std::size_t bytes, CUstream on) {
      return streams::enqueue(on, [=] { std::memset(pointer(to), byte, bytes); });
    }),
    DEFINE(cuLaunchHostFunc, 10000, none, [](CUstream on, CUhostFn work, void* data) {
      return streams::enqueue(on, [=] { work(data); }, true);
    }),
    DEFINE(cuPointerGetAttributes, 7000, none, call<describe_pointer>),
    DEFINE(cuStreamCreate, 2000, makes, [](CUstream* to, unsigned flags) { return streams::create(to, streams::current_context(), flags); }),
    DEFINE(cuStreamDestroy, 4000, frees, call<streams::destroy>),
    DEFINE(cuStreamGetCtx, 9020, none, call<streams::context_of>),
    DEFINE(cuStreamGetId, 12000, none, call<streams::id_of>),
    DEFINE(cuStreamQuery, 2000, none, call<streams::query>),
    DEFINE(cuStreamSynchronize, 2000, none, call<synchronize>),
    DEFINE(cuStreamWaitEvent, 3020, none, [](CUstream on, CUevent event, unsigned) { return streams::wait_for(on, event); }),
    // Older toolkits have no types for these two.
    {"cuGreenCtxStreamCreate", as<CUresult (*)(CUstream*, void*, unsigned, int), makes>([](CUstream* to, void*, unsigned flags, int) {
      return streams::create(to, handle_of(green), flags);
    })},
    {"cuStreamGetGreenCtx", as<CUresult (*)(CUstream, void**)>([](CUstream of, void** to) {
      CUcontext owner = nullptr;
      return streams::context_of(of, &owner), *to = owner == handle_of(green) ? owner : nullptr, CUDA_SUCCESS;
    })},
    DEFINE(cuEventCreate, 2000, makes, [](CUevent* to, unsigned) { return streams::create_event(to); }),
    DEFINE(cuEventDestroy, 4000, frees, call<streams::destroy_event>),
    DEFINE(cuEventRecord, 2000, none, call<streams::record>),
    DEFINE(cuEventQuery, 2000, none, call<streams::query_event>),
    DEFINE(cuEventSynchronize, 2000, none, call<streams::synchronize_event>),
    DEFINE(cuStreamBeginCapture, 10010, none, [](CUstream on, CUstreamCaptureMode) { return streams::begin_capture(on); }),
    DEFINE(cuStreamEndCapture, 10000, none, call<streams::end_capture>),
    DEFINE(cuStreamIsCapturing, 10000, none, [](CUstream on, CUstreamCaptureStatus* to) { return streams::capture_info(on, to); }),
    DEFINE(cuStreamGetCaptureInfo, 11030, none, [](CUstream on, CUstreamCaptureStatus* to, cuuint64_t* id, CUgraph* graph, auto...) {
      return streams::capture_info(on, to, id, graph);
    }),
    DEFINE(cuThreadExchangeStreamCaptureMode, 10010, none, call<streams::exchange_mode>),
    DEFINE(cuUserObjectCreate, 11030, none, [](CUuserObject* to, void* data, CUhostFn destroy, unsigned, unsigned) {
      return *to = reinterpret_cast<CUuserObject>(new user_object{data, destroy}), CUDA_SUCCESS;
    }),
    DEFINE(cuGraphRetainUserObject, 11030, none, call<give_to_graph>),
    DEFINE(cuGraphCreate, 10000, none, [](CUgraph* to, unsigned) { return streams::create_graph(to); }),
    DEFINE(cuGraphAddKernelNode, 12000, none, call<add_kernel>),
    DEFINE(cuGraphExecKernelNodeSetParams, 12000, none, call<set_kernel>),
    DEFINE(cuGraphAddMemsetNode, 10000, none, call<add_memset>),
    {"cuGraphConditionalHandleCreate", nullptr},  // As before CUDA 12.4, so the host runs a program's loops.
    DEFINE(cuGraphGetNodes, 10000, none, [](CUgraph of, CUgraphNode*, std::size_t* to) { return *to = streams::nodes_in(of), CUDA_SUCCESS; }),
    DEFINE(cuGraphInstantiateWithFlags, 11040, none, [](CUgraphExec* to, CUgraph of, auto) { return streams::instantiate(to, of); }),
    DEFINE(cuGraphLaunch, 10000, none, call<streams::launch>),
    DEFINE(cuGraphDestroy, 10000, none, call<streams::destroy_graph>),
    DEFINE(cuGraphExecDestroy, 10000, none, call<streams::destroy_graph>),
  };
  // clang-format on
  const auto found = functions.find(name);
  *function = found != functions.end() ? found->second : as<CUresult (*)()>(nothing);
  return CUDA_SUCCESS;
}
