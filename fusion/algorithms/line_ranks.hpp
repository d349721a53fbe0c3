// Finds the items at a few ranks of each row or segment, in one kernel that reads a line once for each rank.
#pragma once

#include "fusion/algorithms/brackets.hpp"

namespace fuselage::detail::fusion {

/// Whether that kernel can take these lines, and is faster on them than `ranked_items`.
bool suits_line_ranks(const line_set& lines, const wanted_ranks& wanted);

/// For each line and range, the item at the range's first rank and the next. With `finds_nan`, both are NaN if any of
/// the line's items is.
value pairs_at_ranks(const line_set& lines, const wanted_ranks& wanted, const ordering& order);

/// The first items of each line's sort, which go from one of `offsets` to the next. `over` is how many there are.
value fronts_of_lines(const line_set& lines, const value& offsets, const extent& over, const ordering& order);

}  // namespace fuselage::detail::fusion
