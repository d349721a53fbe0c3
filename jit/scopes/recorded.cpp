#include "jit/scopes/recorded.hpp"

#include "fusion/graph/rewriting.hpp"
#include "jit/run.hpp"

namespace fuselage::detail::jit {
namespace {

node_ptr relocated_input(const node& input, const node_ptr& count, const relocation& places) {
  view memory = *fusion::memory_of(input);
  if (const auto found = places.find(memory.owner->allocation.get()); found != places.end()) {
    const std::uint64_t offset = static_cast<const block*>(found->first)->offset_of(memory.owner->data);
    memory.owner = std::make_shared<storage>(*memory.owner);
    memory.owner->allocation = block_at(found->second);
    memory.owner->data = static_cast<char*>(found->second) + offset;
    memory.owner->home = nullptr;
  }
  return fusion::input_on(input, std::move(memory), count);
}

}  // namespace

void each_evaluation(const recorded_step& step, const std::function<void(const recorded_step&)>& visit) {
  if (!step.condition) visit(step);
  for (const recorded_step& inner : step.body) each_evaluation(inner, visit);
}

recorded_step relocated(const recorded_step& step, const relocation& places) {
  const auto replace = [&](const node& input, const node_ptr& count) { return relocated_input(input, count, places); };
  recorded_step made{fusion::with_inputs_replaced(step.effects, request_for(step.effects, step.how).nodes(), replace),
                     step.how, step.condition ? replace(*step.condition, nullptr) : nullptr, step.at_most};
  for (const recorded_step& inner : step.body) made.body.push_back(relocated(inner, places));
  return made;
}

}  // namespace fuselage::detail::jit
