// How a task covers matrices that lie one after another. Each is cut into chunks of rows, and each chunk into strips
// of `Columns`. A task's `first` and `last` count strips.
#pragma once

#include "fusion/kernels/cpu/grid.hpp"

namespace fuselage::parts {

template <bool Independent, int Columns>
struct strips : grid<Independent> {
  static constexpr int most_columns = Columns;

  i64 height;
  int chunk_rows;
  i64 width;
  i64 strip = this->work.first - 1;

  // The present strip.
  i64 first_line = 0;  // its first column's number, among those of all chunks
  i64 first = 0;
  int rows = 0;
  int columns = 0;

  // The present tile's place in it.
  int row = 0;
  int column = 0;

  FL_INLINE bool next() {
    if (++strip >= this->work.last) return false;
    const i64 across = (width + Columns - 1) / Columns;
    const i64 chunks = (height + chunk_rows - 1) / chunk_rows;
    const i64 chunk = strip / across;
    const i64 left = strip % across * Columns;
    const i64 top = chunk % chunks * chunk_rows;
    first_line = chunk * width + left;
    first = (chunk / chunks * height + top) * width + left;
    rows = height - top < chunk_rows ? height - top : chunk_rows;
    columns = width - left < Columns ? width - left : Columns;
    return true;
  }

  // It goes across in bands of rows, which keeps several streams of memory in flight.
  template <int Band = 8, class Body>
  FL_INLINE void each_tile(const Body& body, bool past_cache = false) {
    for (int top = 0; top < rows; top += Band) {
      const int bottom = top + Band < rows ? top + Band : rows;
      for (column = 0; column + tile_items <= columns; column += tile_items) {
        for (row = top; row < bottom; ++row)
          body(tile<Independent, true>{first + row * width + column, tile_items, past_cache, /*prefetches=*/false});
      }
      for (row = top; row < bottom && column < columns; ++row)
        body(tile<Independent, false>{first + row * width + column, columns - column});
    }
  }
};

}  // namespace fuselage::parts
