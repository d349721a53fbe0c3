#include "fusion/plan/repeats.hpp"

#include <set>
#include <utility>

#include "fusion/scalar/linked.hpp"

namespace fuselage::detail::fusion {

std::vector<node_id> find_repeated_calls(const dataflow& graph, const program& planned, bool all) {
  std::set<std::pair<node_id, std::uint32_t>> seen;
  std::vector<bool> is_repeated(graph.node_count());
  for (const auto& tuned : planned.kernels) {
    const kernel& each = tuned->code();
    if (each.callees.empty()) continue;
    std::vector<const section*> run = tuned->item_sections();
    run.insert(run.end(), {&each.per_chunk, &each.epilogue});
    for (const section* part : run) {
      for (const statement& s : part->statements) {
        if (!is_call(s.code)) continue;
        const kernel_callee& called = each.callees[s.slot];
        const bool may_repeat = s.code == op::call && linked_of(called) != nullptr;
        if (graph[called.node].maps() && !may_repeat && !seen.emplace(called.node, called.number).second)
          is_repeated[called.node] = true;
      }
    }
  }

  std::vector<node_id> found;
  std::vector<bool> feeds_repeated(graph.node_count());
  for (node_id id = graph.node_count(); id-- > 0;) {
    if (is_repeated[id] && (all || !feeds_repeated[id])) found.push_back(id);
    if (!is_repeated[id] && !feeds_repeated[id]) continue;
    for (const node_id operand : graph.operands(id)) feeds_repeated[operand] = true;
  }
  return found;
}

}  // namespace fuselage::detail::fusion
