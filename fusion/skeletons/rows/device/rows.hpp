// A task takes each row, or chunk of a wide row, that starts among its items.
#pragma once

#include "fusion/kernels/common/scan.hpp"
#include "fusion/kernels/cpu/grid.hpp"

namespace fuselage::parts {

struct rows : grid<false> {
  i64 width;
  i64 chunk_items;
  i64 task_end;
  i64 row_end;
  i64 chunk;

  FL_INLINE rows(const task& given, i64 length, i64 row_width, i64 most)
      : grid{given, length}, width(row_width), chunk_items(most), task_end(given.last < length ? given.last : length) {
    const i64 row = given.first / width;
    const i64 passed = (given.first % width + most - 1) / most;
    row_end = (row + 1) * width;
    work.last = passed * most < width ? row * width + passed * most : row_end;
    chunk = row * ((width + most - 1) / most) + passed - 1;
  }

  // Moves on to the next chunk, if there is one.
  FL_INLINE bool next() {
    work.first = work.last;
    if (work.first == row_end) row_end += width;
    work.last = work.first + chunk_items < row_end ? work.first + chunk_items : row_end;
    ++chunk;
    return work.first < task_end;
  }

  FL_INLINE bool is_last() const { return is_first(); }

  template <class Body>
  FL_INLINE void each_chunk(const Body& body) const {
    body(work.first, chunk);
  }

  template <class... Scan>
  FL_INLINE void carry(Scan&... scans) const {
    ((scans.total = scans.own_total()), ...);
  }
};

}  // namespace fuselage::parts
