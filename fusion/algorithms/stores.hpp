// `store` and `store_prefix`. A filtered sequence is compacted straight into its destinations.
#pragma once

#include <span>

#include "fusion/algorithms/primitive.hpp"

namespace fuselage::detail::fusion {

value store_to(value operand, std::span<const value> destinations);

/// Gives the count.
value store_to_front(value operand, std::span<const value> destinations, size room_apart);

}  // namespace fuselage::detail::fusion
