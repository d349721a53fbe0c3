// The body of a kernel that is a routine: the user's parts as lambdas, and one call.
#pragma once

#include "fusion/emit/statements.hpp"

namespace fuselage::detail::fusion {

void print_routine_skeleton(listing& out);

}  // namespace fuselage::detail::fusion
