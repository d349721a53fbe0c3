// A recorded program's commands as a CUDA graph. Its nodes form a chain, and a loop is a conditional node.
#pragma once

#include <functional>
#include <memory>
#include <mutex>
#include <vector>

#include "jit/commands.hpp"
#include "jit/cuda/context.hpp"

namespace fuselage::detail::jit::cuda {

using graph_ptr = std::shared_ptr<CUgraphExec_st>;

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
