#include "jit/propagation.hpp"

#include <boost/container/small_vector.hpp>
#include <utility>

namespace fuselage::detail::jit {

status_ptr propagate_errors(const fusion::provenance& sources, const fusion::bindings& bound, deferred_errors& errors,
                            slot_pool::slot report, storage* results) {
  const auto held = errors.lock();
  const status_ptr own = report ? errors.enter(std::move(report)) : nullptr;

  // As with values, every status is read before any is written.
  boost::container::small_vector<status_ptr, 8> inherited;
  for (const fusion::bindings::input& input : bound.inputs) inherited.push_back(*input.memory->current().last_status);
  for (const auto& [a, b] : sources.joins) inherited.push_back(errors.join(inherited[a], inherited[b]));
  const auto status_of = [&](std::uint32_t source) {
    return source == fusion::none ? own : errors.join(inherited[source], own);
  };

  for (const fusion::provenance::write& each : sources.writes) {
    const view& memory = *bound.inputs[each.to].memory;
    if (each.overwrites && memory.length == memory.whole_length) *memory.current().last_status = nullptr;
  }
  for (const fusion::provenance::write& each : sources.writes) {
    status_ptr& last_status = *bound.inputs[each.to].memory->current().last_status;
    last_status = errors.join(last_status, status_of(each.source));
  }
  for (std::size_t k = 0; results != nullptr && k < sources.results.size(); ++k)
    *results[k].last_status = status_of(sources.results[k]);
  return status_of(sources.all_roots);
}

}  // namespace fuselage::detail::jit
