// Puts each root and each cut node into the first kernel that can take it.
#pragma once

#include <string>
#include <vector>

#include "fusion/plan/cuts.hpp"
#include "fusion/plan/hazards.hpp"
#include "fusion/plan/program.hpp"

namespace fuselage::detail::fusion {

/// A node that a kernel must compute, and the buffer that takes it. An effect has none.
struct sink {
  node_id node;
  buffer_id to = none;
};

struct kernel_outline {
  std::vector<sink> sinks;
  node_id domain = none;  ///< A sequence that it runs over, unless it computes single values only.
  tiling tiles = {};
  std::string cut_reason;
};

struct schedule {
  std::vector<kernel_outline> kernels;
  std::vector<buffer> buffers;
  std::vector<buffer_id> input_buffers;  ///< By node: an input's own memory.
  std::vector<buffer_id> homes;          ///< By node: where a cut node is stored.
  std::vector<std::uint32_t> kernel_of;  ///< By node: the kernel that computes a cut node.
};

schedule make_schedule(const dataflow& graph, const partition& parts, const effect_order& effects);

}  // namespace fuselage::detail::fusion
