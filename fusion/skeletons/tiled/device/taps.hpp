// A stencil's loads for one tile. They read in place, unless a tap passes a row's end. Then each gets a copy.
#pragma once

#include "fusion/kernels/common/stencil_domain.hpp"
#include "fusion/kernels/cpu/grid.hpp"

namespace fuselage::parts {

template <class Domain>
struct row_taps {
  const Domain& array;
  point start;

  FL_INLINE bool is_inside(int, point by) const { return array.is_inside(start, {by.z, by.y, 0}); }

  template <bool Aligned = true, class T>
  FL_INLINE const T* load(const T* from, point by) const {
    return from + array.row_start(start, by) + start.x + by.x;
  }
};

template <class Domain>
struct edge_taps {
  Domain array;
  i64 first;
  int count;

  FL_INLINE bool is_inside(int item, point by) const { return array.is_inside(array.locate(first + item), by); }

  template <bool Aligned = true, class T>
  __attribute__((noinline)) results<T> load(const T* from, point by) const {
    results<T> loaded;
    for (int item = 0; item < count;) {
      const point at = array.locate(first + item);
      const T* row = from + array.row_start(at, by);
      const int in_row = array.width - at.x < count - item ? array.width - at.x : count - item;
      const i64 shifted = at.x + by.x;
      const i64 before = !array.has_edges || shifted >= 0 ? 0 : -shifted < in_row ? -shifted : in_row;
      const i64 room = array.has_edges ? array.width - shifted : in_row;
      const i64 end = room < before ? before : room < in_row ? room : in_row;
      for (i64 k = 0; k < before; ++k) loaded[item + k] = row[array.column({0, 0, at.x + k}, by.x)];
      for (i64 k = before; k < end; ++k) loaded[item + k] = row[shifted + k];
      for (i64 k = end; k < in_row; ++k) loaded[item + k] = row[array.column({0, 0, at.x + k}, by.x)];
      item += in_row;
    }
    return loaded;
  }
};

template <class Domain, class Tile, class Body>
FL_INLINE void visit(const Domain& array, const Tile& own, const Body& body) {
  const point start = array.locate(own.first);
  if (start.x + array.lowest.x >= 0 && start.x + own.left + (array.has_edges ? array.highest.x : 0) <= array.width)
    return body(row_taps<Domain>{array, start});
  body(edge_taps<Domain>{array, own.first, own.left});
}

}  // namespace fuselage::parts
