// Keeps the promise that expressions read the values from before an evaluation's stores.
//
// Effects run after everything else, in the order given. Neighbours that only read what they write at the same
// position share a kernel. Any other operand that would see a write goes to a temporary first.
#pragma once

#include <vector>

#include "fusion/plan/cuts.hpp"

namespace fuselage::detail::fusion {

/// Adds the cuts, and gives the effects in groups, each of which must stay in one kernel.
std::vector<std::vector<node_id>> order_effects(const request& graph, partition& parts);

}  // namespace fuselage::detail::fusion
