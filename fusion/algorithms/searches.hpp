// `lower_bound` and `upper_bound`.
#pragma once

#include "fusion/algorithms/maps.hpp"

namespace fuselage::detail::fusion {

/// For each needle, how many items at the front of `sorted` pass it.
value searched(const char* name, const value& needles, const value& sorted, const function& passes);

}  // namespace fuselage::detail::fusion
