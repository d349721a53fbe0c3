// A recorded program's commands as a CUDA graph. Its nodes form a chain, and a loop is a conditional node.
#pragma once

#include <functional>
#include <memory>
#include <mutex>
#include <vector>

#include "jit/commands.hpp"
#include "jit/cuda/context.hpp"

namespace fuselage::detail::jit::cuda {

/// Its calls need the context to be current.
class executable_graph {
 public:
  explicit executable_graph(const primary_context& context, void* fault);
  executable_graph(const executable_graph&) = delete;
  executable_graph& operator=(const executable_graph&) = delete;
  ~executable_graph();

  /// As `command_graph::launch`. Launches that are under way keep their arguments.
  CUresult launch(CUstream on, void* fault);

 private:
  friend class graph_builder;

  struct reporter {
    CUgraphNode node;
    CUfunction function;
    device_command::launch launched;
  };

  const driver_api& api_ = driver();
  const primary_context& context_;
  CUgraph graph_ = nullptr;  ///< It names the nodes of `ready_`.
  CUgraphExec ready_ = nullptr;
  void* fault_;
  std::vector<reporter> reporters_;  ///< The kernels that take `fault_`.
};

using graph_ptr = std::unique_ptr<executable_graph>;

class graph_builder {
 public:
  using function_finder = std::function<CUfunction(const device_command::launch&)>;

  explicit graph_builder(const primary_context& context) : context_(context) {}

  /// It needs a `call_scope`. Null if there is a loop, and the driver has no conditional nodes.
  graph_ptr build(const std::vector<device_command>& commands, void* fault, const function_finder& function_of);

 private:
  class chain;

  CUfunction loop_test();

  const primary_context& context_;
  std::mutex lock_;
  CUfunction loop_test_ = nullptr;
};

}  // namespace fuselage::detail::jit::cuda
