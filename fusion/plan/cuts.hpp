// Decides which nodes are written to memory. Every other node is computed again wherever it is used.
#pragma once

#include <cstdint>
#include <map>
#include <set>
#include <string>
#include <vector>

#include "fusion/algorithms/dataflow.hpp"
#include "fusion/plan/empty_reductions.hpp"
#include "fusion/skeletons/skeleton.hpp"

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
  order,
  rounds,
  source,
  stencils,
  chain,
  multipass,
  cost,
};

struct partition {
  std::vector<cut> cuts;
  /// A part of the graph that is small enough for one kernel. What crosses from one to the next is cut.
  std::vector<std::uint32_t> windows;
  /// For each sequence, one node that stands for all that are known to be as long. With a count, it is that.
  std::vector<node_id> extents;
  std::vector<broadcast_targets> targets = {};
  std::map<node_id, std::string> estimates = {};  ///< Of the cuts that were made for their cost.
  std::set<node_id> in_place = {};                ///< Inputs that are compacted where they lie: see in_place.hpp.

  /// A primitive that a skeleton has claimed for speed. `level` is the skeleton's own.
  struct claim {
    tiling tiles;
    std::uint32_t level;
  };
  std::map<node_id, claim> claims = {};

  tiling tiling_for(const dataflow& graph, node_id id) const {
    return claims.contains(id) ? claims.at(id).tiles : tiling_of(graph, id);
  }
  bool is_cut(node_id id) const { return cuts[id] != cut::fused; }
  void mark(node_id id, cut why) {
    if (!is_cut(id)) cuts[id] = why;
  }
};

/// Why the users of a node that was cut run in a later kernel.
std::string reason_for(const dataflow& graph, const partition& parts, node_id id);

/// `run_once` are nodes whose source functors an earlier plan would have repeated.
partition find_cuts(const dataflow& graph, const target& on, const std::vector<node_id>& run_once);

}  // namespace fuselage::detail::fusion
