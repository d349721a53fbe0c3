// `for_each(v, halve)` changes items through references, so the graph sees only loads and stores at some positions.
// If each call touches only the items at its own position, it is the same as `v = map(v, half_of)`, which fuses with
// the statements around it.
#pragma once

#include <functional>
#include <vector>

#include "fusion/graph/node.hpp"

namespace fuselage::detail::fusion {

/// The stores that do what an effect does, or nothing if it is not of that kind. A store under a condition writes all
/// the other items back, so it is taken only for memory that `is_being_written` anyway.
std::vector<node_ptr> as_stores(const node& effect, const std::function<bool(const node& input)>& is_being_written);

}  // namespace fuselage::detail::fusion
