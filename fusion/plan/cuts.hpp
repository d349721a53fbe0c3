// Decides which nodes are written to memory. Every other node is computed again wherever it is used.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "fusion/graph/request.hpp"
#include "fusion/plan/empty_reductions.hpp"

namespace fuselage::detail::fusion {

enum class cut : std::uint8_t {
  fused,
  reduction,
  broadcast,
  effects,
  passes,
  repeated,
  nested,
  size,
  overlap,
  stored,
  length,
  scanned,
  tiling,
  rounds,
  source,
  stencils,
  routine,
};

/// Why the users of a node that was cut run in a later kernel.
std::string reason_for(cut why, const char* name);

struct partition {
  std::vector<cut> cuts;
  /// A stretch of the graph that is small enough for one kernel. What crosses from one to the next is cut.
  std::vector<std::uint32_t> windows;
  /// For each sequence, one node that stands for all that are known to be as long. With a count, it is that.
  std::vector<node_id> extents;
  std::vector<broadcast_targets> targets = {};

  bool is_cut(node_id id) const { return cuts[id] != cut::fused; }
  void mark(node_id id, cut why) {
    if (!is_cut(id)) cuts[id] = why;
  }
};

/// How a kernel's tiles must lie: `none` for any way, `chained` for a scan, else the node that stands for its rows,
/// or its routine.
using tiling = node_id;
constexpr tiling chained = none - 1;

/// What a node itself asks.
tiling tiling_of(const request& graph, node_id id);

/// `run_once` are nodes whose source functors an earlier plan would have repeated.
partition find_cuts(const request& graph, const std::vector<node_id>& run_once);

}  // namespace fuselage::detail::fusion
