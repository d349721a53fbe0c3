// GPU tuning: a pure function from a kernel's code to its tile.
#pragma once

#include "fusion/plan/program.hpp"

namespace fuselage::detail::fusion {

/// A reducing kernel's shape ignores alignment, so that its order of operations never depends on an address.
/// Sets the shape, and the phases if there are any.
void choose_shape(kernel& lowered);

}  // namespace fuselage::detail::fusion
