#include "fusion/algorithms/line_set.hpp"

#include "fusion/algorithms/folds.hpp"
#include "fusion/algorithms/sorts.hpp"

namespace fuselage::detail::fusion {

line_set::line_set(value items, size height, size width) : items_(std::move(items)), stride_(width) {
  const size columns = items_->length / height;
  const value starts = over_positions("starts", columns, [&](const position_value& column) {
    const position_value matrix = column / traced(width);
    return column + matrix * traced((height - 1) * width);
  });
  const value passed = over_positions("column", items_->positions(), [&](const position_value& i) {
    const position_value row = i / traced(width);
    return i + (row / traced(height) - row) * traced(width) + literal(1);
  });
  bounds_ = {columns, starts, passed, true};
}

value line_set::for_each(const char* name, const layout* element,
                         const std::function<leaves(const position_value&)>& f) const {
  return is_whole() ? map_of(name, element, [&] { return f(literal(0)); })
                    : over_positions(name, element, bounds_->rows, f);
}

value line_set::reduce(const row_fold& wanted) const {
  if (is_whole()) return new_reduction(wanted.name, wanted.source, wanted.start, wanted.combine);
  return stored(rows_->one_for_each_row(rows_->reduce(wanted)));
}

value line_set::sort(const ordering& order) const {
  return is_whole() ? fusion::sorted(items_, order) : rows_->sort(items_, order);
}

leaves line_set::of_line(const value& for_each_line, const position_value& line) const {
  return is_whole() ? item_leaves(for_each_line) : loaded_leaves(for_each_line, leaf_access::read(line));
}

position_value line_set::start(const position_value& line) const {
  return is_whole() ? position_value(literal(0)) : number_at(bounds_->offsets, line);
}

position_value line_set::length(const position_value& line) const {
  if (is_whole()) return item_of(dynamic_count(items_));
  if (stride_) return traced(mean_length());
  const position_value first = start(line);
  return maximum(start(line + literal(1)) - first, literal(0));
}

position_value line_set::first_place(const position_value& line) const {
  return stride_ ? line * traced(mean_length()) : start(line);
}

position_value line_set::position_at(const position_value& place) const {
  if (!stride_) return place;
  const position_value line = place / traced(mean_length());
  return start(line) + (place - first_place(line)) * traced(*stride_);
}

}  // namespace fuselage::detail::fusion
