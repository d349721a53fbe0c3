// Finds the items at a few ranks of each of many rows or segments. One block or task narrows down each rank.
#pragma once

#include "fusion/algorithms/brackets.hpp"

namespace fuselage::detail::fusion {

/// Whether the lines are long enough that this is faster than to sort them, and many enough to fill the device.
bool suits_line_ranks(const line_set& lines, const wanted_ranks& wanted, const target& on);

/// Each range has one rank or two. With `finds_nan`, both items are NaN if any of the line's is.
class line_ranks {
 public:
  line_ranks(const line_set& lines, const wanted_ranks& wanted, const ordering& order, const target& on);

  /// Inside a functor: the item at the first rank of range `number`, which is `rank`, or at the next.
  leaves at(const position_value& line, const position_value& number, const position_value& rank, int later) const;

 private:
  const line_set& lines_;
  const wanted_ranks& wanted_;
  value pairs_;
  value is_skewed_;  ///< For segments: whether one is so long that all are sorted instead.
  value sorted_;
};

}  // namespace fuselage::detail::fusion
