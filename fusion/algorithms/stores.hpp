// `store` and `store_prefix`. A filtered sequence is compacted straight into its destinations.
#pragma once

#include <span>

#include "fusion/algorithms/primitive.hpp"

namespace fuselage::detail::fusion {

value store_to(value operand, std::span<const value> destinations);

/// Gives the count. Destinations `may_meet` if their ends are unknown. The count is then always checked against
/// `room_apart`, so that the kernel does not depend on where an allocator put them.
value store_to_front(value operand, std::span<const value> destinations, size room_apart, bool may_meet);

}  // namespace fuselage::detail::fusion
