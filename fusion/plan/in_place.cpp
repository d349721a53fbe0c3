#include "fusion/plan/in_place.hpp"

#include <algorithm>

#include "fusion/plan/footprint.hpp"

namespace fuselage::detail::fusion {
namespace {

bool is_compacted_store(const kernel& made, value_id store) {
  return std::ranges::any_of(made.compactions, [&](const compaction& each) {
    return std::ranges::find(each.stores, store) != each.stores.end();
  });
}

/// Whether a kernel reads a buffer only at each item's own position, and writes it only by compacting.
bool only_compacts(const kernel& made, argument_id memory) {
  for (const section* part : made.sections()) {
    for (value_id id = 0; id < part->statements.size(); ++id) {
      const statement& s = part->statements[id];
      if (s.code == op::load_tile && made.accesses[s.slot].buffer == memory) {
        if (!made.accesses[s.slot].is_straight() || made.accesses[s.slot].start != none) return false;
      } else if (s.code == op::load && s.slot == memory) {
        if (part != &made.body || s.region != no_value || part->statements[s.a].code != op::index) return false;
      } else if (writes_table(s.code) && s.slot == memory && !is_compacted_store(made, id)) {
        return false;
      }
    }
  }
  return true;
}

}  // namespace

std::set<node_id> find_compacted_inputs(const dataflow& graph) {
  std::set<node_id> found;
  std::set<node_id> refused;
  for (node_id id = 0; id < graph.node_count(); ++id) {
    if (const traits& is = graph.traits_of(id); is.open || is.buffer != is.overlap) refused.insert(is.overlap);
    for (std::size_t slot = 0; slot < graph.operands(id).size(); ++slot) {
      if (!writes_to(graph, id, slot)) continue;
      const node_id overlap = graph.traits_of(graph.operands(id)[slot]).overlap;
      if (!graph[id].is<primitives::compact>() || !found.insert(overlap).second) refused.insert(overlap);
    }
  }
  std::erase_if(found, [&](node_id overlap) { return refused.contains(overlap); });
  return found;
}

bool compacts_safely(const dataflow& graph, const std::set<node_id>& inputs, const program& planned) {
  std::set<node_id> overwritten;
  for (const auto& tuned : planned.kernels) {
    const kernel& made = tuned->code();
    for (const argument_id id : made.passed) {
      const argument& given = made.arguments[id];
      if (given.is != argument::role::buffer || planned.buffers[given.number].from != buffer::origin::input) continue;
      const node_id input = graph.traits_of(given.node).overlap;
      if (!inputs.contains(input)) continue;
      if (given.read && overwritten.contains(input)) return false;
      if (given.read && given.written && !(tuned->reads_tiles_first() && only_compacts(made, id))) return false;
      if (given.written) overwritten.insert(input);
    }
  }
  return true;
}

}  // namespace fuselage::detail::fusion
