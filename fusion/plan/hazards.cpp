#include "fusion/plan/hazards.hpp"

#include <algorithm>
#include <set>
#include <utility>

#include "fusion/plan/footprint.hpp"

namespace fuselage::detail::fusion {
namespace {

/// A node that both writes and gives a value, such as a filtered store, runs among the values, before the effects.
/// If it writes where an effect before it does, that effect and all earlier ones must go first. Gives the last such
/// node, or 0.
node_id last_to_await_effects(const dataflow& graph) {
  node_id last = 0;
  std::set<node_id> written_by_effects;
  for (node_id id = 0; id < graph.node_count(); ++id) {
    for (std::size_t slot = 0; slot < graph.operands(id).size(); ++slot) {
      if (!writes_to(graph, id, slot)) continue;
      const node_id overlap = graph.traits_of(graph.operands(id)[slot]).overlap;
      if (graph[id].shape == rank::effect) {
        written_by_effects.insert(overlap);
      } else if (written_by_effects.contains(overlap)) {
        last = id;
      }
    }
  }
  return last;
}

/// What is overwritten before all values are computed is copied beforehand, if anything reads it.
void copy_what_is_overwritten_early(const dataflow& graph, partition& parts, node_id early_effects_end) {
  std::set<node_id> overwritten;
  std::vector<bool> is_read(graph.node_count());
  for (const node_id root : graph.roots()) is_read[root] = true;
  for (node_id id = 0; id < graph.node_count(); ++id) {
    for (std::size_t slot = 0; slot < graph.operands(id).size(); ++slot) {
      const node_id operand = graph.operands(id)[slot];
      if (!writes_to(graph, id, slot)) {
        is_read[operand] = true;
      } else if (graph[id].shape != rank::effect || id < early_effects_end) {
        overwritten.insert(graph.traits_of(operand).overlap);
      }
    }
  }
  for (const node_id input : graph.inputs()) {
    const traits& is = graph.traits_of(input);
    if (is_read[input] && !is.open && overwritten.contains(is.overlap) && !parts.in_place.contains(is.overlap))
      parts.mark(input, cut::overlap);
  }
}

bool reads_any(const footprint& reader, const std::set<node_id>& overlaps) {
  return std::any_of(reader.reads.begin(), reader.reads.end(),
                     [&](const touch& read) { return overlaps.contains(read.overlap); });
}

void add_writes(std::set<node_id>& overlaps, const footprint& writer) {
  for (const touch& write : writer.writes) overlaps.insert(write.overlap);
}

void cut_operands_reading(const dataflow& graph, partition& parts, node_id effect, const std::set<node_id>& overlaps) {
  for (std::size_t slot = 0; slot < graph.operands(effect).size(); ++slot) {
    const node_id operand = graph.operands(effect)[slot];
    if (writes_to(graph, effect, slot)) continue;
    if (!parts.is_cut(operand) && reads_any(footprint_of(graph, parts, operand), overlaps))
      parts.mark(operand, cut::overlap);
  }
}

}  // namespace

effect_order order_effects(const dataflow& graph, partition& parts) {
  const node_id early_effects_end = last_to_await_effects(graph);
  copy_what_is_overwritten_early(graph, parts, early_effects_end);

  effect_order made;
  std::vector<std::vector<node_id>>& groups = made.groups;
  footprint last_group;
  std::set<node_id> written_before;  // by the groups before the last
  std::set<node_id> seen;
  for (const node_id effect : graph.roots()) {
    if (graph[effect].shape != rank::effect || !seen.insert(effect).second) continue;
    if (effect < early_effects_end) {
      made.early.insert(effect);
      continue;
    }
    footprint own = footprint_of(graph, parts, effect);

    const auto is_safe = [&] { return !own.sees_writes_of(own) && !reads_any(own, written_before); };
    const bool joins = !groups.empty() && parts.extents[effect] == parts.extents[groups.back()[0]] &&
                       parts.windows[effect] == parts.windows[groups.back()[0]] && is_safe() &&
                       !own.conflicts_with(last_group) && own.tiles.agrees_with(last_group.tiles) &&
                       !own.tiles.is_alone() && !last_group.tiles.is_alone();
    if (!joins) {
      add_writes(written_before, std::exchange(last_group, {}));
      groups.emplace_back();
    }
    if (!is_safe()) {
      std::set<node_id> written = written_before;
      add_writes(written, own);
      cut_operands_reading(graph, parts, effect, written);
      own = footprint_of(graph, parts, effect);
    }
    groups.back().push_back(effect);
    last_group.include(own);
  }
  return made;
}

}  // namespace fuselage::detail::fusion
