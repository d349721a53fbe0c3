// Finds where fusing would repeat work or slow it, and asks the cost model whether storing is faster.
#pragma once

#include "fusion/plan/cuts.hpp"

namespace fuselage::detail::fusion {

void cut_by_cost(const dataflow& graph, const target& on, partition& parts);

}  // namespace fuselage::detail::fusion
