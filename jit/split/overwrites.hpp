// An evaluation reads the values from before its stores, but a chunk runs after the stores of the chunks before it.
#pragma once

#include <vector>

#include "fusion/split/graph.hpp"

namespace fuselage::detail::jit {

/// The destinations that must be written elsewhere first, as a later chunk may read what they hold now.
/// Throws if a functor's own writes could be read so.
std::vector<const node*> overwritten_too_early(const fusion::split::graph& stages);

}  // namespace fuselage::detail::jit
