#include "fusion/plan/repeats.hpp"

#include <set>
#include <utility>

namespace fuselage::detail::fusion {

std::vector<node_id> find_repeated_calls(const request& graph, const program& planned, bool on_gpu, bool all) {
  std::set<std::pair<node_id, std::uint32_t>> seen;
  std::vector<bool> is_repeated(graph.size());
  for (const kernel& each : planned.kernels) {
    if (each.callees.empty()) continue;
    std::vector<const section*> run{&each.per_piece, &each.epilogue};
    if (each.form == skeleton::tiles || each.form == skeleton::routine) run.push_back(&each.body);
    // Only bins read each item just once.
    run.insert(run.end(), each.routine.atomics.empty() ? 2 : 1, &each.routine.produce);
    run.push_back(&each.routine.figure);
    for (const phase& pass : (on_gpu ? each.on_gpu() : each.on_cpu()).phases) run.push_back(&pass.body);
    for (const section* part : run) {
      for (const statement& s : part->statements) {
        if (!is_call(s.code)) continue;
        const kernel_callee& called = each.callees[s.slot];
        if (graph[called.node].what == kind::map && !seen.emplace(called.node, called.number).second)
          is_repeated[called.node] = true;
      }
    }
  }

  std::vector<node_id> found;
  std::vector<bool> feeds_repeated(graph.size());
  for (node_id id = graph.size(); id-- > 0;) {
    if (is_repeated[id] && (all || !feeds_repeated[id])) found.push_back(id);
    if (!is_repeated[id] && !feeds_repeated[id]) continue;
    for (const node_id operand : graph.operands(id)) feeds_repeated[operand] = true;
  }
  return found;
}

}  // namespace fuselage::detail::fusion
