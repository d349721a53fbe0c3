// A map whose operands disagree on the contiguous axis, as in a transpose, goes over its items in square patches.
// All of a sector is then used at once on both sides.
#pragma once

#include "fusion/plan/cost_cuts.hpp"
#include "fusion/plan/inliner.hpp"

namespace fuselage::detail::fusion {

/// Gives nothing if the kernel transposes nothing, or cannot run in patches.
tuner lower_in_patches(kernel_context& context, kernel& made);

/// Gives a transposition a kernel of its own, where it would otherwise run in one that has no patches.
void cut_transpositions(cost_cutter& cutter);

}  // namespace fuselage::detail::fusion
