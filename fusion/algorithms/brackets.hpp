// Finds the items at a few ranks of each line, with no sort of them all. A line is a row, a segment, or all the items.
//
// After Floyd and Rivest, "Expected time bounds for selection" (1975). A sorted sample gives two items that almost
// surely lie on either side of a rank: its bracket. One pass keeps the items within the brackets and counts those
// before, and only the kept ones are sorted. If a rank then turns out to lie outside its bracket, the same sort takes
// all items. Ties go by position, so equal items cost nothing, and the result is that of a stable sort.
#pragma once

#include <functional>
#include <optional>

#include "fusion/algorithms/lengths.hpp"
#include "fusion/algorithms/row_schemes.hpp"

namespace fuselage::detail::fusion {

/// Each item is compared with both ends of every bracket, so for more ranges than this all items are sorted.
constexpr std::uint32_t most_brackets = 12;

class line_set {
 public:
  /// One line.
  explicit line_set(value items) : items_(compacted(std::move(items))) {}
  /// The scheme must be contiguous.
  explicit line_set(row_scheme& rows) : items_(rows.items()), rows_(&rows), bounds_(rows.bounds()) {}
  /// The columns of matrices that lie one after another. Only line_ranks.hpp takes these.
  line_set(value items, size height, size width);

  const value& items() const { return items_; }
  bool is_whole() const { return !bounds_; }
  /// From one item of a column to the next. Other lines have none.
  const std::optional<size>& stride() const { return stride_; }
  const row_bounds& bounds() const { return *bounds_; }
  size mean_length() const { return is_whole() ? items_->length : items_->length / larger(bounds_->rows.bound, 1); }

  /// `f` of each line's number. For one line it is a single value.
  value for_each(const char* name, const layout* element, const std::function<leaves(const position_value&)>& f) const;
  value reduce(const row_fold& wanted) const;
  value sort(const ordering& order) const;

  // These act inside a functor.
  leaves of_line(const value& for_each_line, const position_value& line) const;
  position_value start(const position_value& line) const;
  position_value length(const position_value& line) const;

 private:
  value items_;
  row_scheme* rows_ = nullptr;
  std::optional<row_bounds> bounds_;
  std::optional<size> stride_;
};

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
