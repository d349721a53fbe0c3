// The lines in which ranks are found: rows, columns, segments, or all the items as one.
#pragma once

#include <functional>
#include <optional>

#include "fusion/algorithms/lengths.hpp"
#include "fusion/algorithms/row_schemes.hpp"

namespace fuselage::detail::fusion {

class line_set {
 public:
  /// One line.
  explicit line_set(value items) : items_(compacted(std::move(items))) {}
  /// The scheme must be contiguous.
  explicit line_set(row_scheme& rows) : items_(rows.items()), rows_(&rows), bounds_(rows.bounds()) {}
  /// The columns of matrices that lie one after another. They cannot be reduced or sorted.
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
  /// A *place* is the position that an item would have if the lines lay one after another. Only in columns do they
  /// differ.
  position_value first_place(const position_value& line) const;
  position_value position_at(const position_value& place) const;

 private:
  value items_;
  row_scheme* rows_ = nullptr;
  std::optional<row_bounds> bounds_;
  std::optional<size> stride_;
};

}  // namespace fuselage::detail::fusion
