// Prints the body of a kernel that runs on the user's own grid.
#pragma once

#include "fusion/emit/statements.hpp"

namespace fuselage::detail::fusion {

void print_grid_skeleton(listing& out);

}  // namespace fuselage::detail::fusion
