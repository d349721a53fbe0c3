// The compiler's passes, in their order. Each one's header says why it exists.
#include "fusion/plan/planner.hpp"

#include <algorithm>

#include "fusion/algorithms/expand.hpp"
#include "fusion/plan/cuts.hpp"
#include "fusion/plan/hazards.hpp"
#include "fusion/plan/in_place.hpp"
#include "fusion/plan/lower.hpp"
#include "fusion/plan/repeats.hpp"
#include "fusion/plan/schedule.hpp"
#include "fusion/plan/steps.hpp"
#include "fusion/verify.hpp"

namespace fuselage::detail::fusion {
namespace {

program plan_kernels(const dataflow& graph, const target& on, const std::vector<node_id>& run_once,
                     const std::set<node_id>& in_place) {
  partition parts = find_cuts(graph, on, run_once);
  parts.in_place = in_place;
  const effect_order effects = order_effects(graph, parts);
  const schedule planned = make_schedule(graph, parts, effects);

  program made;
  made.buffers = planned.buffers;
  for (kernel& lowered : lower_kernels(graph, parts, planned)) {
    verify(lowered);
    made.kernels.push_back(tune(std::make_shared<const kernel>(std::move(lowered)), on));
  }
  add_steps(graph, planned, made);
  return made;
}

/// Only tuned kernels show whether a source functor would run twice, or whether a compaction can work in place.
/// Where either goes wrong, a new plan stores more.
program plan_and_check(const dataflow& graph, const target& on) {
  constexpr int careful_tries = 4;
  constexpr int most_tries = 8;
  std::vector<node_id> run_once;
  std::set<node_id> in_place = find_compacted_inputs(graph);
  for (int tries = 0;; ++tries) {
    ensure(tries < most_tries, "it found no plan that runs each source functor once");
    program made = plan_kernels(graph, on, run_once, in_place);
    if (!compacts_safely(graph, in_place, made)) made = plan_kernels(graph, on, run_once, in_place = {});
    const std::vector<node_id> repeated = find_repeated_calls(graph, made, tries >= careful_tries);
    if (repeated.empty()) return made;
    run_once.insert(run_once.end(), repeated.begin(), repeated.end());
  }
}

module verified(module stages) {
  verify(stages);
  return stages;
}

}  // namespace

compilation::compilation(request& given, const target& on, std::vector<bool> supposed)
    : sizes_(given.bound().values, std::move(supposed)),
      stages_(verified(given.to_module(sizes_))),
      graph_(expand_stages(stages_, sizes_, on)) {
  verify(graph_);
  program_ = plan_and_check(graph_, on);
  add_results(graph_, program_);
  program_.sources = find_provenance(graph_, stages_.memory.size());
  program_.sizes = sizes_.rules();
  verify(program_);
}

}  // namespace fuselage::detail::fusion
