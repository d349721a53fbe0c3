// The structs that stand for a kernel's tuples and reflected structs.
#pragma once

#include "fusion/emit/statements.hpp"

namespace fuselage::detail::fusion {

void print_elements(listing& out);

}  // namespace fuselage::detail::fusion
