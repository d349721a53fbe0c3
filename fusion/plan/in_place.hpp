// Lets a filter store its survivors over its own input, with no copy.
//
// A tile's survivors go to positions before its end. It learns those from a look-back, which waits for every earlier
// tile. So the stores are safe if each tile has read all of its items by the time that it looks back, and if nothing
// reads the input later. Only a finished plan shows that, so the planner tries it, and then checks.
#pragma once

#include <set>

#include "fusion/algorithms/dataflow.hpp"
#include "fusion/plan/program.hpp"

namespace fuselage::detail::fusion {

/// The inputs that overlap no other, and that one compaction alone writes to. Each stands for all on its memory.
std::set<node_id> find_compacted_inputs(const dataflow& graph);

/// Whether a plan reads each item of these inputs before it overwrites it.
bool compacts_safely(const dataflow& graph, const std::set<node_id>& inputs, const program& planned);

}  // namespace fuselage::detail::fusion
