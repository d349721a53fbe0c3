#include "fusion/plan/hazards.hpp"

#include <algorithm>
#include <fuselage/error.hpp>
#include <set>
#include <utility>

#include "fusion/plan/footprint.hpp"

namespace fuselage::detail::fusion {
namespace {

/// A functor that both writes and returns a value cannot run last, so what it overwrites is copied beforehand.
void copy_what_maps_overwrite(const request& graph, partition& parts) {
  std::set<node_id> overwritten;
  std::vector<bool> is_read(graph.size());
  for (const node_id root : graph.roots()) is_read[root] = true;
  for (node_id id = 0; id < graph.size(); ++id) {
    for (std::size_t slot = 0; slot < graph.operands(id).size(); ++slot) {
      const node_id operand = graph.operands(id)[slot];
      if (!is_reference(graph, id, slot)) {
        is_read[operand] = is_read[operand] || graph[id].operands[slot].as != use::destination;
      } else if (graph[id].shape != rank::effect) {
        overwritten.insert(graph.traits_of(operand).overlap);
      }
    }
  }
  for (const node_id input : graph.inputs()) {
    if (is_read[input] && !graph[input].is_open() && overwritten.contains(graph.traits_of(input).overlap))
      parts.mark(input, cut::overlap);
  }
}

void check_outputs_apart(const footprint& store) {
  std::set<node_id> seen;
  for (const touch& write : store.writes) {
    if (!seen.insert(write.overlap).second)
      throw error("two outputs of one fl::store overlap. Store to them separately.");
  }
}

bool reads_any(const footprint& reader, const std::set<node_id>& overlaps) {
  return std::any_of(reader.reads.begin(), reader.reads.end(),
                     [&](const touch& read) { return overlaps.contains(read.overlap); });
}

void add_writes(std::set<node_id>& overlaps, const footprint& writer) {
  for (const touch& write : writer.writes) overlaps.insert(write.overlap);
}

void cut_operands_reading(const request& graph, partition& parts, node_id effect, const std::set<node_id>& overlaps) {
  for (std::size_t slot = 0; slot < graph.operands(effect).size(); ++slot) {
    const node_id operand = graph.operands(effect)[slot];
    if (graph[effect].operands[slot].as == use::destination || is_reference(graph, effect, slot)) continue;
    if (!parts.is_cut(operand) && reads_any(footprint_of(graph, parts, operand), overlaps))
      parts.mark(operand, cut::overlap);
  }
}

}  // namespace

std::vector<std::vector<node_id>> order_effects(const request& graph, partition& parts) {
  copy_what_maps_overwrite(graph, parts);

  std::vector<std::vector<node_id>> groups;
  footprint last_group;
  std::set<node_id> written_before;  // by the groups before the last
  std::set<node_id> seen;
  for (const node_id effect : graph.roots()) {
    if (graph[effect].shape != rank::effect || !seen.insert(effect).second) continue;
    footprint own = footprint_of(graph, parts, effect);
    if (graph[effect].what == kind::store) check_outputs_apart(own);

    const auto is_safe = [&] { return !own.sees_writes_of(own) && !reads_any(own, written_before); };
    const bool joins = !groups.empty() && parts.extents[effect] == parts.extents[groups.back()[0]] &&
                       parts.windows[effect] == parts.windows[groups.back()[0]] && is_safe() &&
                       !own.conflicts_with(last_group) && own.shares_tiles_with(last_group) && own.routine == none &&
                       last_group.routine == none;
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
  return groups;
}

}  // namespace fuselage::detail::fusion
