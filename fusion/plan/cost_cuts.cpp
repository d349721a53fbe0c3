#include "fusion/plan/cost_cuts.hpp"

#include <algorithm>
#include <bit>

#include "fusion/algorithms/lengths.hpp"
#include "fusion/plan/costs.hpp"

namespace fuselage::detail::fusion {
namespace {

/// What a primitive pays for each item of its operand `slot`, as a multiple of the cost in a plain map.
///
/// A neighbour is computed twice or three times, and a sort reads its source twice. Those count for more, as their
/// kernels have few threads with which to hide the work, and a sort has several copies of it to compile.
std::int64_t repeats_of(const primitive& n, std::uint32_t slot) {
  if (n.is<primitives::stencil>()) return std::ssize(n.taps(slot));
  if (n.is<primitives::slice>()) return n.as<primitives::slice>().has_twin ? 2 : 1;
  if (n.is<primitives::neighbour>()) return 4;
  return n.reads_all_first() && slot == n.source_slot ? 5 : 1;
}

/// Each pass goes from users to operands, so that the first value to be stored is the last one that is worth it.
class cost_cutter {
 public:
  cost_cutter(const dataflow& graph, const target& on, partition& parts)
      : graph_(graph), parts_(parts), costs_(graph, parts, on) {}

  void cut_under_views() {
    for (node_id id = graph_.node_count(); id-- > 0;) {
      for (std::uint32_t slot = 0; slot < graph_.operands(id).size(); ++slot) {
        const node_id operand = graph_.operands(id)[slot];
        if (graph_[id].operands[slot].as != use::table) continue;
        if (is_candidate(operand)) cut_if(operand, costs_.against_scattering(id, slot));
        if (is_candidate(operand)) cut_if(operand, costs_.against_moving(id, slot));
      }
    }
  }

  void cut_repeats_in_kernel() {
    std::vector<std::int64_t> repeats(graph_.node_count(), 1);
    for (node_id id = graph_.node_count(); id-- > 0;) {
      const primitive& n = graph_[id];
      if (repeats[id] > 1 && is_candidate(id)) {
        if (std::optional<std::string> estimate = costs_.against_repeating(id, repeats[id]))
          cut_if(costs_.is_nearly_whole(id) ? graph_.operands(id)[0] : id, std::move(estimate));
      }
      if (parts_.is_cut(id) || n.is<primitives::stencil>()) repeats[id] = 1;
      for (std::uint32_t slot = 0; slot < n.operands.size(); ++slot) {
        std::int64_t& most = repeats[graph_.operands(id)[slot]];
        if (is_per_item(n.operands[slot].as)) most = std::max(most, repeats[id]);
        if (n.operands[slot].as == use::table) most = std::max(most, repeats_of(n, slot));
      }
    }
  }

  /// Two users run in different kernels if they wait for different numbers of cuts.
  void cut_repeats_across_kernels() {
    const std::vector<std::uint32_t> levels = count_cuts_below();
    std::vector<std::uint64_t> needed_at(graph_.node_count());  // a bit for each level
    const auto own_level = [&](node_id id) { return std::uint64_t{1} << levels[id] % 64; };
    for (const node_id root : graph_.roots()) needed_at[root] = own_level(root);
    for (node_id id = graph_.node_count(); id-- > 0;) {
      const int kernels = std::popcount(needed_at[id]);
      if (kernels > 1 && is_candidate(id)) cut_if(id, costs_.against_recomputing(id, kernels));
      if (parts_.is_cut(id)) needed_at[id] = own_level(id);
      for (std::uint32_t slot = 0; slot < graph_.operands(id).size(); ++slot) {
        if (is_per_item(graph_[id].operands[slot].as)) needed_at[graph_.operands(id)[slot]] |= needed_at[id];
      }
    }
  }

  void cut_before_look_backs() {
    std::vector<bool> feeds_one(graph_.node_count());
    for (node_id id = graph_.node_count(); id-- > 0;) {
      const primitive& n = graph_[id];
      if (feeds_one[id] && is_candidate(id)) cut_if(id, costs_.against_waiting(id));
      if (n.is<primitives::scan>() ? n.rows() != nullptr : !feeds_one[id] || parts_.is_cut(id)) continue;
      for (std::uint32_t slot = 0; slot < n.operands.size(); ++slot) {
        if (is_per_item(n.operands[slot].as)) feeds_one[graph_.operands(id)[slot]] = true;
      }
    }
  }

 private:
  /// Storing a masked sequence would take one more kernel, for its mask.
  bool is_candidate(node_id id) const {
    const primitive& n = graph_[id];
    return !n.single && !n.is_masked() && !n.is_trivial() && !parts_.is_cut(id);
  }

  /// Time is not worth a temporary that the device may have no room for.
  void cut_if(node_id id, std::optional<std::string> estimate) {
    if (!estimate || is_huge(graph_[id].length, *graph_[id].element)) return;
    parts_.mark(id, cut::cost);
    parts_.estimates[id] = std::move(*estimate);
  }

  std::vector<std::uint32_t> count_cuts_below() const {
    std::vector<std::uint32_t> levels(graph_.node_count());
    for (node_id id = 0; id < graph_.node_count(); ++id) {
      for (std::uint32_t slot = 0; slot < graph_.operands(id).size(); ++slot) {
        const node_id operand = graph_.operands(id)[slot];
        // A compaction counts its survivors itself.
        if (graph_[id].reduces_or_compacts() && graph_[id].operands[slot].as == use::count) continue;
        levels[id] = std::max(levels[id], levels[operand] + (parts_.is_cut(operand) ? 1 : 0));
      }
    }
    return levels;
  }

  const dataflow& graph_;
  partition& parts_;
  cost_model costs_;
};

}  // namespace

void cut_by_cost(const dataflow& graph, const target& on, partition& parts) {
  cost_cutter cutter(graph, on, parts);
  cutter.cut_under_views();
  cutter.cut_repeats_in_kernel();
  cutter.cut_repeats_across_kernels();
  cutter.cut_before_look_backs();
}

}  // namespace fuselage::detail::fusion
