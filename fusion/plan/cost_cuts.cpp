#include "fusion/plan/cost_cuts.hpp"

#include <algorithm>
#include <bit>

#include "fusion/algorithms/lengths.hpp"

namespace fuselage::detail::fusion {
namespace {

/// What a primitive pays for each item of its operand `slot`, as a multiple of the cost in a plain map.
/// A neighbour is computed twice or three times, in kernels that have few threads with which to hide the work.
std::int64_t repeats_of(const dataflow& graph, node_id id, std::uint32_t slot) {
  const primitive& n = graph[id];
  if (n.is<primitives::stencil>()) return std::ssize(n.taps(slot));
  if (n.is<primitives::slice>()) return n.as<primitives::slice>().has_twin ? 2 : 1;
  if (n.is<primitives::neighbour>()) return 4;
  return n.reads_all_first() && slot == n.source_slot ? tiling_of(graph, id).needs->costs.source_repeats : 1;
}

void cut_under_views(cost_cutter& cutter) {
  const dataflow& graph = cutter.graph;
  for (node_id id = graph.node_count(); id-- > 0;) {
    for (std::uint32_t slot = 0; slot < graph.operands(id).size(); ++slot) {
      const node_id operand = graph.operands(id)[slot];
      if (graph[id].operands[slot].as != use::table) continue;
      if (cutter.is_candidate(operand)) cutter.cut_if(operand, cutter.costs.against_scattering(id, slot));
      if (cutter.is_candidate(operand)) cutter.cut_if(operand, cutter.costs.against_spreading(id, slot));
      if (cutter.is_candidate(operand)) cutter.cut_if(operand, cutter.costs.against_moving(id, slot));
    }
  }
}

void cut_repeats_in_kernel(cost_cutter& cutter) {
  const dataflow& graph = cutter.graph;
  std::vector<std::int64_t> repeats(graph.node_count(), 1);
  for (node_id id = graph.node_count(); id-- > 0;) {
    const primitive& n = graph[id];
    if (repeats[id] > 1 && cutter.is_candidate(id)) {
      if (std::optional<std::string> estimate = cutter.costs.against_repeating(id, repeats[id]))
        cutter.cut_if(cutter.costs.is_nearly_whole(id) ? graph.operands(id)[0] : id, std::move(estimate));
    }
    if (cutter.is_cut(id) || n.is<primitives::stencil>()) repeats[id] = 1;
    for (std::uint32_t slot = 0; slot < n.operands.size(); ++slot) {
      std::int64_t& most = repeats[graph.operands(id)[slot]];
      if (is_per_item(n.operands[slot].as)) most = std::max(most, repeats[id]);
      if (n.operands[slot].as == use::table && !cutter.is_claimed(id))
        most = std::max(most, repeats_of(graph, id, slot));
    }
  }
}

std::vector<std::uint32_t> count_cuts_below(const cost_cutter& cutter) {
  const dataflow& graph = cutter.graph;
  std::vector<std::uint32_t> levels(graph.node_count());
  for (node_id id = 0; id < graph.node_count(); ++id) {
    for (std::uint32_t slot = 0; slot < graph.operands(id).size(); ++slot) {
      const node_id operand = graph.operands(id)[slot];
      // A compaction counts its survivors itself.
      if (graph[id].reduces_or_compacts() && graph[id].operands[slot].as == use::count) continue;
      levels[id] = std::max(levels[id], levels[operand] + (cutter.is_cut(operand) ? 1 : 0));
    }
  }
  return levels;
}

/// Two users run in different kernels if they wait for different numbers of cuts.
void cut_repeats_across_kernels(cost_cutter& cutter) {
  const dataflow& graph = cutter.graph;
  const std::vector<std::uint32_t> levels = count_cuts_below(cutter);
  std::vector<std::uint64_t> needed_at(graph.node_count());  // a bit for each level
  const auto own_level = [&](node_id id) { return std::uint64_t{1} << levels[id] % 64; };
  for (const node_id root : graph.roots()) needed_at[root] = own_level(root);
  for (node_id id = graph.node_count(); id-- > 0;) {
    const int kernels = std::popcount(needed_at[id]);
    if (kernels > 1 && cutter.is_candidate(id)) cutter.cut_if(id, cutter.costs.against_recomputing(id, kernels));
    if (cutter.is_cut(id)) needed_at[id] = own_level(id);
    for (std::uint32_t slot = 0; slot < graph.operands(id).size(); ++slot) {
      if (is_per_item(graph[id].operands[slot].as)) needed_at[graph.operands(id)[slot]] |= needed_at[id];
    }
  }
}

}  // namespace

bool cost_cutter::is_candidate(node_id id) const {
  const primitive& n = graph[id];
  return !n.single && !n.is_masked() && !n.is_trivial() && !is_cut(id);
}

void cost_cutter::cut_if(node_id id, std::optional<std::string> estimate) {
  if (!estimate || !may_store_for_speed(graph[id])) return;
  parts_.mark(id, cut::cost);
  parts_.estimates[id] = std::move(*estimate);
}

void claim_by_cost(const dataflow& graph, const target& on, partition& parts) {
  cost_cutter cutter(graph, on, parts);
  for (const skeleton* each : all_skeletons()) {
    if (each->costs.add_claims != nullptr) each->costs.add_claims(cutter);
  }
}

void cut_by_cost(const dataflow& graph, const target& on, partition& parts) {
  cost_cutter cutter(graph, on, parts);
  cut_under_views(cutter);
  cut_repeats_in_kernel(cutter);
  cut_repeats_across_kernels(cutter);
  for (const skeleton* each : all_skeletons()) {
    if (each->costs.add_cuts != nullptr) each->costs.add_cuts(cutter);
  }
}

}  // namespace fuselage::detail::fusion
