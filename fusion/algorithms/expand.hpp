// Expands each stage of a module into primitives. This is where an algorithm is chosen, on a miss and for a target.
//
// For example, `x | filter(f) | sort()` becomes a map that tests, a scan that ranks the survivors, a compaction, a
// reduction that counts them, and a radix sort of that many items.
#pragma once

#include "fusion/algorithms/dataflow.hpp"
#include "fusion/target.hpp"

namespace fuselage::detail::fusion {

/// `sizes` is the table that the module's sizes belong to.
dataflow expand_stages(const module& stages, size_table& sizes, const target& on);

}  // namespace fuselage::detail::fusion
