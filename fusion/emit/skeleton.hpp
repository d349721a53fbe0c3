// The inside of a kernel: its grid, its folds, and the phases that go over a tile.
#pragma once

#include "fusion/emit/statements.hpp"

namespace fuselage::detail::fusion {

void print_skeleton(listing& out);

}  // namespace fuselage::detail::fusion
