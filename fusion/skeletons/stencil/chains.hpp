// Decides which stencils run as a chain in one kernel, and how deep a chain goes.
#pragma once

#include "fusion/plan/cost_cuts.hpp"

namespace fuselage::detail::fusion {

/// Claims each such stencil for `sliding`. Its level is the number of rounds of stencils before it in its chain.
void claim_chains(cost_cutter& cutter, const skeleton& sliding);

/// 16, 4 or 1, whichever first divides the widths of a stencil's source and result.
std::uint32_t run_of(const primitives::stencil& stencil);

}  // namespace fuselage::detail::fusion
