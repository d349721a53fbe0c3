#include "fusion/plan/empty_reductions.hpp"

#include <algorithm>

namespace fuselage::detail::fusion {
namespace {

/// These two bounds keep the pass linear. Past them, a result counts as read.
constexpr std::size_t most_targets = 16;
constexpr int most_steps_back = 64;

/// An operand without whose items a sequence has none, or `none`.
node_id items_of(const dataflow& graph, node_id id) {
  const primitive& n = graph[id];
  if (n.is<primitives::slice>()) return graph.operands(id)[0];
  if (n.is_multipass()) return n.is<primitives::bins, primitives::segment_reduce>() ? none : graph.source(id);
  for (std::size_t slot = 0; slot < n.operands.size(); ++slot) {
    if (n.operands[slot].as == use::item && !n.operands[slot].to->single) return graph.operands(id)[slot];
  }
  return none;
}

/// Whether `target` is sure to be empty if `source` is.
bool is_empty_with(const dataflow& graph, const std::vector<node_id>& extents, node_id target, node_id source) {
  const node_id mask = graph.operand(source, use::mask);
  for (int step = 0; step < most_steps_back && target != none; ++step, target = items_of(graph, target)) {
    if (extents[target] == extents[source] && (mask == none || graph.operand(target, use::mask) == mask)) return true;
  }
  return false;
}

void add_targets(broadcast_targets& all, const broadcast_targets& more) {
  if (!all || !more) return all.reset();
  for (const node_id target : *more) {
    if (std::find(all->begin(), all->end(), target) == all->end()) all->push_back(target);
  }
  if (all->size() > most_targets) all.reset();
}

}  // namespace

std::vector<broadcast_targets> find_broadcast_targets(const dataflow& graph, const std::vector<node_id>& extents) {
  std::vector<broadcast_targets> targets(graph.node_count(), std::vector<node_id>());
  for (const node_id root : graph.roots()) targets[root].reset();
  for (node_id id = graph.node_count(); id-- > 0;) {
    const primitive& n = graph[id];
    if (!n.single) targets[id] = std::vector{id};
    if (n.single ? n.writes : n.is_multipass()) targets[id].reset();
    for (std::size_t slot = 0; slot < n.operands.size(); ++slot) {
      if (!n.operands[slot].to->single) continue;
      add_targets(targets[graph.operands(id)[slot]], n.operands[slot].as == use::count ? std::nullopt : targets[id]);
    }
    if (!n.is<primitives::reduce>() || !targets[id]) continue;
    std::erase_if(*targets[id], [&](node_id each) { return is_empty_with(graph, extents, each, graph.domain(id)); });
    if (std::any_of(targets[id]->begin(), targets[id]->end(),
                    [&](node_id each) { return graph[each].has_dynamic_length(); }))
      targets[id].reset();
  }
  return targets;
}

}  // namespace fuselage::detail::fusion
