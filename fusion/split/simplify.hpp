// Before a graph is split, some stages are written in terms of others, so that they need no rule of their own.
#pragma once

#include <span>
#include <vector>

#include "fusion/graph/node.hpp"

namespace fuselage::detail::fusion::split {

/// The rewrite recurses along a graph's edges.
constexpr std::uint32_t max_depth = 1000;

/// The same values. For shards, only the stages that depend on one are changed. Throws if a root is too deep.
std::vector<node_ptr> simplified(std::span<const node_ptr> roots, bool is_in_chunks);

}  // namespace fuselage::detail::fusion::split
