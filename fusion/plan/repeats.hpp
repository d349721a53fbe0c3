// A source functor's insides are unknown, so a program calls it in one place only.
// Fusion repeats code in many ways. They are found by counting the calls in a finished plan.
#pragma once

#include <vector>

#include "fusion/algorithms/dataflow.hpp"
#include "fusion/plan/program.hpp"

namespace fuselage::detail::fusion {

/// The maps to store in the next plan. Storing one often settles those before it, which are then left out unless `all`.
std::vector<node_id> find_repeated_calls(const dataflow& graph, const program& planned, bool all);

}  // namespace fuselage::detail::fusion
