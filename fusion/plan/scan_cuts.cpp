#include "fusion/plan/scan_cuts.hpp"

#include <algorithm>

namespace fuselage::detail::fusion {
namespace {

class scan_cutter {
 public:
  scan_cutter(const dataflow& graph, partition& parts) : graph_(graph), parts_(parts), tilings_(graph.node_count()) {}

  void run() {
    std::vector<std::uint32_t> rounds(graph_.node_count());
    for (node_id id = 0; id < graph_.node_count(); ++id) {
      const primitive& n = graph_[id];
      if (n.stored) parts_.mark(id, cut::stored);
      tilings_[id] = parts_.tiling_for(graph_, id);
      const std::uint32_t own = n.is<primitives::scan>() ? 1 : 0;
      for (std::size_t slot = 0; slot < n.operands.size(); ++slot) {
        const node_id operand = graph_.operands(id)[slot];
        const use as = n.operands[slot].as;
        if (as == use::count && !graph_[operand].is<primitives::input>()) parts_.mark(operand, cut::length);
        if (!needs_tiles(operand)) continue;
        if (is_table(as) && graph_[operand].from_scan()) {
          cut_at_narrowest(operand, cut::scanned);
        } else if (!tilings_[id].agrees_with(tilings_[operand])) {
          cut_at_narrowest(operand, cut::tiling);
        } else if (n.reduces_in_order() && !tilings_[operand].keeps_order()) {
          parts_.mark(operand, cut::order);
        } else if (rounds[operand] + own > max_rounds) {
          parts_.mark(operand, cut::rounds);
        } else {
          tilings_[id] = tilings_[operand];
          rounds[id] = std::max(rounds[id], rounds[operand]);
        }
      }
      rounds[id] += own;
    }
    drop_needless_cuts();
  }

 private:
  /// Looking no further from a user than this keeps planning linear.
  static constexpr int most_steps = 4;

  bool needs_tiles(node_id id) const { return !parts_.is_cut(id) && tilings_[id].needs != nullptr; }

  /// The bits that an item takes if a node is stored.
  std::uint32_t width_of(node_id id) const { return 8 * (graph_[id].element->size + (graph_[id].is_masked() ? 1 : 0)); }

  /// The least width to store further up, so that the node itself needs no scan. `none` if that is not to be done.
  std::uint32_t width_above(node_id id, int steps) const {
    if (steps == 0 || !graph_[id].is_light()) return none;
    std::uint32_t width = 0;
    for (const node_id operand : graph_.operands(id)) {
      // One that has other users wins a tie, as it then serves those too.
      const std::uint32_t own = width_of(operand) - (graph_.traits_of(operand).is_shared ? 1 : 0);
      if (needs_tiles(operand)) width += std::min(own, width_above(operand, steps - 1));
    }
    return width;
  }

  void cut_at_narrowest(node_id id, cut why, int steps = most_steps) {
    if (width_of(id) <= width_above(id, steps)) return parts_.mark(id, why);
    for (const node_id operand : graph_.operands(id)) {
      if (needs_tiles(operand)) cut_at_narrowest(operand, why, steps - 1);
    }
    tilings_[id] = {};
  }

  /// A later cut further up may have taken the scan from under an earlier one.
  void drop_needless_cuts() {
    std::vector<bool> has_scan(graph_.node_count());
    for (node_id id = 0; id < graph_.node_count(); ++id) {
      const auto gives_scan = [&](node_id operand) { return has_scan[operand] && !parts_.is_cut(operand); };
      has_scan[id] =
          parts_.tiling_for(graph_, id).needs != nullptr || std::ranges::any_of(graph_.operands(id), gives_scan);
      const bool is_for_scan = parts_.cuts[id] == cut::scanned || parts_.cuts[id] == cut::tiling;
      if (is_for_scan && !has_scan[id]) parts_.cuts[id] = cut::fused;
    }
  }

  const dataflow& graph_;
  partition& parts_;
  std::vector<tiling> tilings_;
};

}  // namespace

void cut_around_scans(const dataflow& graph, partition& parts) { scan_cutter(graph, parts).run(); }

}  // namespace fuselage::detail::fusion
