// Finds where fusing would repeat work or slow it, and asks the cost model whether storing is faster.
#pragma once

#include "fusion/plan/costs.hpp"
#include "fusion/plan/cuts.hpp"

namespace fuselage::detail::fusion {

/// What each rule works with, a skeleton's own included. A rule goes from users to operands, so that the first value
/// to be stored is the last one that is worth it.
class cost_cutter {
 public:
  cost_cutter(const dataflow& planned, const target& device, partition& parts)
      : graph(planned), on(device), costs(planned, parts, device), parts_(parts) {}

  bool is_cut(node_id id) const { return parts_.is_cut(id); }

  /// Whether storing a value is a choice. A masked sequence would take one more kernel, for its mask.
  bool is_candidate(node_id id) const;

  /// Stores a value if there is an estimate in favour, which `explain` then gives.
  void cut_if(node_id id, std::optional<std::string> estimate);

  /// Stores a value that cannot be fused.
  void cut_for(node_id id, cut why) { parts_.mark(id, why); }

  void claim(node_id id, partition::claim by) { parts_.claims.emplace(id, by); }
  bool is_claimed(node_id id) const { return parts_.claims.contains(id); }

  const dataflow& graph;
  const target& on;
  const cost_model costs;

 private:
  partition& parts_;
};

/// Runs before the cuts that keep skeletons apart.
void claim_by_cost(const dataflow& graph, const target& on, partition& parts);

void cut_by_cost(const dataflow& graph, const target& on, partition& parts);

}  // namespace fuselage::detail::fusion
