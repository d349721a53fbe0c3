// Expands each stage of a module into primitives. This is where an algorithm is chosen, and it runs only on a miss.
//
// For example, `x | filter(f) | sort()` becomes a map that tests, a scan that ranks the survivors, a compaction, a
// reduction that counts them, and a radix sort of that many items.
#pragma once

#include "fusion/algorithms/dataflow.hpp"

namespace fuselage::detail::fusion {

/// `sizes` is the table that the module's sizes belong to.
dataflow expand_stages(const module& stages, size_table& sizes);

}  // namespace fuselage::detail::fusion
