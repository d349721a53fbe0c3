#include "jit/cuda/graphs.hpp"

#include <utility>
#include <variant>

namespace fuselage::detail::jit::cuda {
namespace {

/// Runs before a loop, and after each round:
///   *rounds = is_first ? 0 : *rounds + 1;
///   cudaGraphSetConditional(loop, *condition && *rounds < at_most && fault->cause == 0);
/// It is PTX, so that a program whose kernels come from the cache needs no NVRTC.
constexpr const char* loop_test_ptx = R"(
.version 8.0
.target sm_75
.address_size 64
.extern .func cudaGraphSetConditional(.param .b64 loop, .param .b32 goes_on);
.visible .entry fuselage_loop_test(.param .u64 loop, .param .u64 condition, .param .u64 rounds, .param .u64 at_most,
                                   .param .u64 fault, .param .u64 is_first) {
  .reg .pred %p;
  .reg .b32 %flag;
  .reg .b64 %at, %count, %word;
  ld.param.u64 %at, [rounds];
  ld.param.u64 %word, [is_first];
  setp.eq.u64 %p, %word, 0;
  mov.u64 %count, -1;
  @%p ld.u64 %count, [%at];
  add.s64 %count, %count, 1;
  st.u64 [%at], %count;
  ld.param.u64 %word, [at_most];
  setp.lt.s64 %p, %count, %word;
  ld.param.u64 %at, [condition];
  ld.u8 %flag, [%at];
  setp.ne.and.u32 %p, %flag, 0, %p;
  ld.param.u64 %at, [fault];
  ld.u64 %word, [%at];
  setp.eq.and.u64 %p, %word, 0, %p;
  selp.u32 %flag, 1, 0, %p;
  ld.param.u64 %word, [loop];
  {
    .param .b64 handle;
    .param .b32 value;
    st.param.b64 [handle], %word;
    st.param.b32 [value], %flag;
    call.uni cudaGraphSetConditional, (handle, value);
  }
  ret;
}
)";

/// It refers to `arguments`.
CUDA_KERNEL_NODE_PARAMS kernel_node(CUfunction function, const fusion::launch_shape& shape,
                                    packed_arguments& arguments) {
  CUDA_KERNEL_NODE_PARAMS made{};
  made.func = function;
  made.gridDimX = shape.blocks;
  made.blockDimX = shape.threads;
  made.gridDimY = made.gridDimZ = made.blockDimY = made.blockDimZ = 1;
  made.sharedMemBytes = shape.shared_bytes;
  made.extra = arguments.extra();
  return made;
}

}  // namespace

executable_graph::executable_graph(const primary_context& context, void* fault) : context_(context), fault_(fault) {
  check(api_.cuGraphCreate_(&graph_, 0), "create a graph");
}

executable_graph::~executable_graph() {
  if (context_.is_reset()) return;
  const call_scope call(context_);
  if (ready_ != nullptr) api_.cuGraphExecDestroy_(ready_);
  api_.cuGraphDestroy_(graph_);
}

CUresult executable_graph::launch(CUstream on, void* fault) {
  // If an update fails part of the way, `fault_` stays null, so the next launch updates every kernel.
  if (std::exchange(fault_, nullptr) != fault) {
    for (const auto& [node, function, launched] : reporters_) {
      device_command::words arguments = launched.arguments_with(fault);
      packed_arguments packed(arguments.data(), launched.lowered->argument_bytes);
      const CUDA_KERNEL_NODE_PARAMS wanted = kernel_node(function, launched.shape, packed);
      check(api_.cuGraphExecKernelNodeSetParams_(ready_, node, &wanted), "update a graph");
    }
  }
  fault_ = fault;
  return api_.cuGraphLaunch_(ready_, on);
}

/// Adds each node after the one before it.
class graph_builder::chain {
 public:
  chain(graph_builder& owner, executable_graph& whole, CUgraph graph, const function_finder& function_of)
      : owner_(owner), whole_(whole), graph_(graph), function_of_(function_of) {}

  /// False if the driver cannot loop.
  bool add(const std::vector<device_command>& commands) {
    return std::ranges::all_of(commands, [&](const device_command& each) {
      return std::visit([&](const auto& kind) { return add(kind); }, each.what);
    });
  }

 private:
  bool add(const device_command::clear& cleared) {
    const bool is_in_words = (bits_of_address(cleared.to) | cleared.bytes) % 4 == 0;
    CUDA_MEMSET_NODE_PARAMS wanted{};
    wanted.dst = bits_of_address(cleared.to);
    wanted.elementSize = is_in_words ? 4 : 1;
    wanted.width = cleared.bytes / wanted.elementSize;
    wanted.height = 1;
    append([&](CUgraphNode* made) {
      return api_.cuGraphAddMemsetNode_(made, graph_, before(), count_before(), &wanted, owner_.context_.handle());
    });
    return true;
  }

  bool add(const device_command::launch& launched) {
    CUfunction function = function_of_(launched);
    add_kernel(function, launched.shape, launched.arguments_with(whole_.fault_).data(),
               launched.lowered->argument_bytes);
    if (launched.may_fault()) whole_.reporters_.push_back({last_, function, launched});
    return true;
  }

  bool add([[maybe_unused]] const device_command::loop& loop) {
#if CUDA_VERSION >= 12040
    CUcontext context = owner_.context_.handle();
    CUgraphConditionalHandle handle = 0;
    if (api_.cuGraphConditionalHandleCreate_ == nullptr) return false;
    const CUresult created = api_.cuGraphConditionalHandleCreate_(&handle, graph_, context, 0, 0);
    if (created == CUDA_ERROR_NOT_SUPPORTED) return false;
    check(created, "add a loop to a graph");
    const auto add_test = [&](chain& to, bool is_first) {
      std::array<std::uint64_t, 6> arguments{handle,
                                             bits_of_address(loop.condition),
                                             bits_of_address(loop.rounds),
                                             static_cast<std::uint64_t>(loop.at_most),
                                             bits_of_address(whole_.fault_),
                                             is_first ? 1U : 0U};
      to.add_kernel(owner_.loop_test(), {.threads = 1}, arguments.data(), sizeof arguments);
    };

    add_test(*this, true);
    CUgraphNodeParams wanted{};
    wanted.type = CU_GRAPH_NODE_TYPE_CONDITIONAL;
    wanted.conditional = {handle, CU_GRAPH_COND_TYPE_WHILE, 1, nullptr, context};
    append([&](CUgraphNode* made) {
      return api_.cuGraphAddNode_(made, graph_, before(), nullptr, count_before(), &wanted);
    });
    chain body(owner_, whole_, wanted.conditional.phGraph_out[0], function_of_);
    if (!body.add(loop.body)) return false;
    add_test(body, false);
    return true;
#else
    return false;
#endif
  }

  void add_kernel(CUfunction function, const fusion::launch_shape& shape, void* arguments, std::size_t bytes) {
    packed_arguments packed(arguments, bytes);
    const CUDA_KERNEL_NODE_PARAMS wanted = kernel_node(function, shape, packed);
    append(
        [&](CUgraphNode* made) { return api_.cuGraphAddKernelNode_(made, graph_, before(), count_before(), &wanted); });
  }

  const CUgraphNode* before() const { return last_ != nullptr ? &last_ : nullptr; }
  std::size_t count_before() const { return last_ != nullptr ? 1 : 0; }

  template <class Add>
  void append(const Add& add_node) {
    CUgraphNode made = nullptr;
    check(add_node(&made), "add a node to a graph");
    last_ = made;
  }

  const driver_api& api_ = driver();
  graph_builder& owner_;
  executable_graph& whole_;
  CUgraph graph_;
  const function_finder& function_of_;
  CUgraphNode last_ = nullptr;
};

CUfunction graph_builder::loop_test() {
  const std::scoped_lock held(lock_);
  if (loop_test_ != nullptr) return loop_test_;
  CUmodule module = nullptr;
  check(driver().cuModuleLoadData_(&module, loop_test_ptx), "load a kernel");
  check(driver().cuModuleGetFunction_(&loop_test_, module, "fuselage_loop_test"), "find a kernel");
  return loop_test_;
}

graph_ptr graph_builder::build(const std::vector<device_command>& commands, void* fault,
                               const function_finder& function_of) {
  auto made = std::make_unique<executable_graph>(context_, fault);
  if (!chain(*this, *made, made->graph_, function_of).add(commands)) return nullptr;
  check(driver().cuGraphInstantiateWithFlags_(&made->ready_, made->graph_, 0), "instantiate a graph");
  return made;
}

}  // namespace fuselage::detail::jit::cuda
