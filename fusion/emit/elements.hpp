// The structs that stand for a kernel's tuples and reflected structs.
#pragma once

#include "fusion/emit/statements.hpp"

namespace fuselage::detail::fusion {

void print_elements(listing& out);

/// Whether its struct ends in a word called `padding`. NVRTC keeps unnamed padding byte by byte where a sort moves
/// whole items, and so runs out of registers.
bool names_padding(const listing& out, const layout& element);

}  // namespace fuselage::detail::fusion
