// Cuts a body with scans into phases. Each is the part of the body that one round of scans needs, or that the outputs
// do.
#pragma once

#include "fusion/plan/program.hpp"

namespace fuselage::detail::fusion {

/// Every phase goes over the items in order, and computes all that it needs from the inputs.
phasing direct_phases(const kernel& lowered);

/// What needs no scan is computed once and parked, and outputs leave through the same arrays.
/// Gives no phases if an item would park more than `most_bytes`. Inputs are staged if `stages` and if they fit.
phasing parked_phases(const kernel& lowered, std::uint32_t most_bytes, bool stages);

}  // namespace fuselage::detail::fusion
