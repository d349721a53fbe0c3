// A scan gives its items only in order, and only in tiles of its own shape. This cuts where a user needs them
// otherwise.
//
// The cut may lie anywhere between the scan and that user, so it takes the narrowest edge. In
// `rows | map(to_pair) | scan(f)`, the rows' results are stored, and the second kernel makes the pairs.
#pragma once

#include "fusion/plan/cuts.hpp"

namespace fuselage::detail::fusion {

/// Each round of scans replays those before it.
constexpr std::uint32_t max_rounds = 4;

/// Also cuts what a length on the device, or the node's maker, demands.
void cut_around_scans(const dataflow& graph, partition& parts);

}  // namespace fuselage::detail::fusion
