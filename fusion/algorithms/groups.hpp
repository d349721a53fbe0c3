// `group_by` and `distinct`.
//
// Equal keys meet in a hash table, and only its groups are sorted. Where the table would gain nothing, the device gives
// it up, and the same sort takes all the items instead. Either way a reduction of the runs of equal keys comes last.
#pragma once

#include "fusion/algorithms/maps.hpp"
#include "fusion/target.hpp"

namespace fuselage::detail::fusion {

/// `items` and `combine` are null for the keys alone.
value grouped(const layout* element, const value& keys, value items, function_ptr combine, bool reproducible,
              const target& on);

}  // namespace fuselage::detail::fusion
