// Divides an explicit grid's body at its barriers. The CPU runs each part for all of a block's threads in turn,
// so a value that crosses a barrier is parked. On a GPU it stays in its register.
#pragma once

#include "fusion/plan/program.hpp"

namespace fuselage::detail::fusion {

phasing phases_between_barriers(const section& body);

}  // namespace fuselage::detail::fusion
