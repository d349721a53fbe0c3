// A reduction with no start value has no result for an empty sequence. That is an error only if the result is read.
// In `x - (x | max())` it goes to the items of a sequence that is then empty too, so it is not.
#pragma once

#include <optional>
#include <vector>

#include "fusion/algorithms/dataflow.hpp"

namespace fuselage::detail::fusion {

/// For such a reduction: the sequences that must all be empty for its own to be empty with no error. The host knows
/// their lengths. Nothing, if the result is read whatever they are.
using broadcast_targets = std::optional<std::vector<node_id>>;

/// Gives those of each node. `extents` is the partition's.
std::vector<broadcast_targets> find_broadcast_targets(const dataflow& graph, const std::vector<node_id>& extents);

}  // namespace fuselage::detail::fusion
