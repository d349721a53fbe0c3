// A task goes down a strip row by row, with a scan's state for each column.
#pragma once

#include "fusion/kernels/common/scan.hpp"
#include "fusion/skeletons/tiled/device/strips.hpp"

namespace fuselage::parts {

template <class T, class Op, class Grid>
struct column_scan {
  const Grid& grid;
  const Op& op;
  aggregate<T> total{};
  alignas(64) T now[Grid::most_columns] = {};

  FL_INLINE const T& value(int item) const { return now[grid.column + item]; }
  FL_INLINE bool any(int) const { return grid.row > 0; }
  FL_INLINE void add(int item, const T& next) { now[grid.column + item] = any(item) ? op(value(item), next) : next; }
  FL_INLINE void find_total(int line) { total.value = now[line]; }
};

template <class T, class Grid, class Op>
FL_INLINE auto scan_columns(const Grid& grid, const Op& op) {
  return column_scan<T, Op, Grid>{grid, op};
}

// Calls `body` for each column of the strip, with its place there and its number among those of all chunks.
template <class Grid, class Body>
FL_INLINE void each_line(const Grid& grid, const Body& body) {
  for (int line = 0; line < grid.columns; ++line) body(line, grid.first_line + line);
}

}  // namespace fuselage::parts
