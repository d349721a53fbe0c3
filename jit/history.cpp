#include "jit/history.hpp"

#include <utility>

namespace fuselage::detail::jit {

using fusion::node_id;
using fusion::use;

std::vector<outcome_ptr> record_history(const fusion::request& graph, ledger& outcomes, slot_pool::slot report) {
  const auto held = outcomes.lock();
  const outcome_ptr own = report ? outcomes.enter(std::move(report)) : nullptr;

  // As with values, every history is read before any is written.
  std::vector<outcome_ptr> inherited(graph.size());
  for (node_id id = 0; id < graph.size(); ++id) {
    if (graph[id].what == fusion::kind::input) inherited[id] = graph[id].memory.current().history;
    for (std::size_t k = 0; k < graph[id].operands.size(); ++k) {
      if (graph[id].overwrites(graph[id].operands[k].as)) continue;
      inherited[id] = outcomes.join(inherited[id], inherited[graph.operands(id)[k]]);
    }
  }

  const auto each_write = [&](const auto& visit) {
    for (node_id id = 0; id < graph.size(); ++id) {
      for (const fusion::edge& operand : graph[id].operands) {
        if (operand.to->what == fusion::kind::input &&
            (operand.as == use::destination || operand.as == use::written_table))
          visit(id, operand.as, operand.to->memory);
      }
    }
  };
  each_write([&](node_id writer, use as, const view& memory) {
    if (graph[writer].overwrites(as) && memory.length == memory.whole_length) memory.current().history = nullptr;
  });
  each_write([&](node_id writer, use, const view& memory) {
    outcome_ptr& history = memory.current().history;
    history = outcomes.join(history, outcomes.join(inherited[writer], own));
  });

  std::vector<outcome_ptr> of_roots;
  for (const node_id root : graph.roots()) of_roots.push_back(outcomes.join(inherited[root], own));
  return of_roots;
}

}  // namespace fuselage::detail::jit
