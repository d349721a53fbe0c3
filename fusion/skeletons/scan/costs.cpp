#include "fusion/skeletons/scan/costs.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "fusion/plan/cost_cuts.hpp"

namespace fuselage::detail::fusion {
namespace {

// On an H200, reads that miss L2 take a third longer there than in a map.
std::optional<std::string> against_waiting(const cost_cutter& cutter, node_id id) {
  const primitive& n = cutter.graph[id];
  const cost_model& costs = cutter.costs;
  const time_estimate waiting = costs.time_of({.scattered_reads = costs.own_work(id).scattered_reads}) / 3;
  const time_estimate stored = costs.time_to_store(id);
  if (!cutter.on.is_gpu() || waiting <= stored || n.from_scan() || n.effects) return {};
  const auto misses_cache = [&](const primitive::edge& table) {
    return table.as == use::table && choose_if_less(cutter.on.l2_bytes / table.to->element->size, table.to->length);
  };
  if (std::ranges::none_of(n.operands, misses_cache)) return {};
  return fmt::format(
      "{} is stored, at a cost of about {} instructions an item. Its scattered reads would hold up a scan by {}",
      n.name, stored, waiting);
}

}  // namespace

void cut_before_look_backs(cost_cutter& cutter) {
  const dataflow& graph = cutter.graph;
  std::vector<bool> feeds_one(graph.node_count());
  for (node_id id = graph.node_count(); id-- > 0;) {
    const primitive& n = graph[id];
    if (feeds_one[id] && cutter.is_candidate(id)) cutter.cut_if(id, against_waiting(cutter, id));
    if (n.is<primitives::scan>() ? n.rows() != nullptr : !feeds_one[id] || cutter.is_cut(id)) continue;
    for (std::uint32_t slot = 0; slot < n.operands.size(); ++slot) {
      if (is_per_item(n.operands[slot].as)) feeds_one[graph.operands(id)[slot]] = true;
    }
  }
}

}  // namespace fuselage::detail::fusion
