#include "jit/history.hpp"

#include <boost/container/small_vector.hpp>
#include <utility>

namespace fuselage::detail::jit {

outcome_ptr record_history(const fusion::provenance& sources, const fusion::bindings& bound, ledger& outcomes,
                           slot_pool::slot report, storage* results) {
  const auto held = outcomes.lock();
  const outcome_ptr own = report ? outcomes.enter(std::move(report)) : nullptr;

  // As with values, every history is read before any is written.
  boost::container::small_vector<outcome_ptr, 8> inherited;
  for (const fusion::bindings::input& input : bound.inputs) inherited.push_back(input.memory->current().history);
  for (const auto& [a, b] : sources.joins) inherited.push_back(outcomes.join(inherited[a], inherited[b]));
  const auto history_of = [&](std::uint32_t source) {
    return source == fusion::none ? own : outcomes.join(inherited[source], own);
  };

  for (const fusion::provenance::write& each : sources.writes) {
    const view& memory = *bound.inputs[each.to].memory;
    if (each.overwrites && memory.length == memory.whole_length) memory.current().history = nullptr;
  }
  for (const fusion::provenance::write& each : sources.writes) {
    outcome_ptr& history = bound.inputs[each.to].memory->current().history;
    history = outcomes.join(history, history_of(each.source));
  }
  for (std::size_t k = 0; results != nullptr && k < sources.results.size(); ++k)
    results[k].history = history_of(sources.results[k]);
  return history_of(sources.all_roots);
}

}  // namespace fuselage::detail::jit
