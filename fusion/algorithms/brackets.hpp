// Finds the items at a few ranks of each line, with no sort of them all.
//
// After Floyd and Rivest, "Expected time bounds for selection" (1975). A sorted sample gives two items that almost
// surely lie on either side of a rank: its bracket. One pass keeps the items within the brackets and counts those
// before, and only the kept ones are sorted. If a rank then turns out to lie outside its bracket, the same sort takes
// all items. Ties go by position, so equal items cost nothing, and the result is that of a stable sort.
#pragma once

#include <functional>
#include <optional>

#include "fusion/algorithms/line_set.hpp"

namespace fuselage::detail::fusion {

/// Each item is compared with both ends of every bracket, so for more ranges than this all items are sorted.
constexpr std::uint32_t most_brackets = 12;

/// The ranks from `first` up to and with `last`.
struct rank_range {
  position_value first;
  position_value last;
};

/// Which ranks of each line are wanted.
struct wanted_ranks {
  size all_ranges;       ///< How many ranges each line has.
  std::uint32_t ranges;  ///< The same, but at least 1 and at most `most_brackets` + 1, so that few plans are needed.
  /// Inside a functor: range `number` of a line of this length, which is not 0.
  std::function<rank_range(const position_value& number, const position_value& length)> range;
  /// If set, the one range is so many ranks from 0 on.
  std::optional<size> front = {};
  bool finds_nan = false;
};

/// Some of each line's items, in order.
class ranked_items {
 public:
  ranked_items(const line_set& lines, const wanted_ranks& wanted, const ordering& order, const target& on);

  /// Whether these columns can be read where they lie: only for a `top_k` that is small enough to be sampled for.
  static bool takes_columns(const line_set& columns, const wanted_ranks& wanted, const target& on);

  const value& sorted() const { return sorted_; }

  // These act inside a functor.
  /// The item at a rank that lies in range `number`.
  leaves at(const position_value& line, const position_value& number, const position_value& rank) const;
  /// Only if that was asked for.
  val<bool> has_nan(const position_value& line) const;

 private:
  const line_set& lines_;
  value sorted_;
  value origins_;  ///< For each line and range, where rank 0 would lie in `sorted_`. Null if all items are there.
  value counts_;
};

}  // namespace fuselage::detail::fusion
