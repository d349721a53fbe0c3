#include "fusion/plan/planner.hpp"

#include <algorithm>
#include <fuselage/error.hpp>

#include "fusion/plan/cuts.hpp"
#include "fusion/plan/hazards.hpp"
#include "fusion/plan/lower.hpp"
#include "fusion/plan/repeats.hpp"
#include "fusion/plan/schedule.hpp"
#include "fusion/plan/tile_shape.hpp"

namespace fuselage::detail::fusion {
namespace {

/// Goes from the last kernel to the first, so that a temporary that nothing loads is never computed.
std::vector<kernel> lower_all(const request& graph, const partition& parts, const schedule& planned) {
  std::vector<bool> wanted;
  for (const buffer& memory : planned.buffers) wanted.push_back(memory.from != buffer::origin::temporary);

  std::vector<kernel> kernels;
  for (auto number = static_cast<std::uint32_t>(planned.kernels.size()); number-- > 0;) {
    kernel made = lower(graph, parts, planned, number, wanted);
    for (const argument& given : made.arguments) {
      if (given.read) wanted[given.number] = true;
    }
    if (made.size != none || made.has_epilogue) kernels.push_back(std::move(made));
  }
  std::reverse(kernels.begin(), kernels.end());
  if (!kernels.empty()) kernels.front().cut_reason.clear();
  return kernels;
}

void note_uses(program& made) {
  for (std::uint32_t number = 0; number < made.kernels.size(); ++number) {
    for (const argument_id id : made.kernels[number].passed) {
      const argument& given = made.kernels[number].arguments[id];
      made.may_fault |= given.is == argument::role::fault;
      if (given.is != argument::role::buffer) continue;
      buffer& memory = made.buffers[given.number];
      memory.first_kernel = std::min(memory.first_kernel, number);
      memory.last_kernel = number;
    }
  }
}

program plan_with(const request& graph, const std::vector<node_id>& run_once) {
  partition parts = find_cuts(graph, run_once);
  const auto effects = order_effects(graph, parts);
  const schedule planned = make_schedule(graph, parts, effects);
  program made{planned.buffers, lower_all(graph, parts, planned)};
  for (kernel& each : made.kernels) choose_shape(each);
  note_uses(made);
  return made;
}

}  // namespace

program make_program(const request& graph, bool on_gpu) {
  constexpr int careful_tries = 4;
  constexpr int most_tries = 8;
  std::vector<node_id> run_once;
  for (int tries = 0; tries < most_tries; ++tries) {
    program made = plan_with(graph, run_once);
    const std::vector<node_id> repeated = find_repeated_calls(graph, made, on_gpu, tries >= careful_tries);
    if (repeated.empty()) return made;
    run_once.insert(run_once.end(), repeated.begin(), repeated.end());
  }
  throw error("Fuselage found no plan that runs each source functor once. Evaluate their results into vectors first.");
}

}  // namespace fuselage::detail::fusion
