#include "fusion/plan/planner.hpp"

#include <algorithm>

#include "fusion/plan/cuts.hpp"
#include "fusion/plan/hazards.hpp"
#include "fusion/plan/lower.hpp"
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

}  // namespace

program make_program(const request& graph) {
  partition parts = find_cuts(graph);
  const auto effects = order_effects(graph, parts);
  const schedule planned = make_schedule(graph, parts, effects);
  program made{planned.buffers, lower_all(graph, parts, planned)};
  for (kernel& each : made.kernels) choose_shape(each);
  note_uses(made);
  return made;
}

}  // namespace fuselage::detail::fusion
