// Keeps the promise that expressions read the values from before an evaluation's stores.
//
// Effects run after everything else, in the order given. Neighbours that only read what they write at the same
// position share a kernel. Any other operand that would see a write goes to a temporary first.
// Where two write to one place the later wins, even if it is a filtered store, which is planned as a value.
#pragma once

#include <set>
#include <vector>

#include "fusion/plan/cuts.hpp"

namespace fuselage::detail::fusion {

struct effect_order {
  std::set<node_id> early;                   ///< These run among the values, in the order of the nodes.
  std::vector<std::vector<node_id>> groups;  ///< The others. Each group must stay in one kernel.
};

/// Also adds the cuts.
effect_order order_effects(const dataflow& graph, partition& parts);

}  // namespace fuselage::detail::fusion
