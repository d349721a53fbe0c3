// A tile's loads and stores through an index map. It divides once, and then goes row by row.
#pragma once

#include "fusion/kernels/common/index_map.hpp"
#include "fusion/kernels/cpu/grid.hpp"

namespace fuselage::parts {

// Calls `body(item, position)` for the first `count` items from `at` on.
template <class Map, class Body>
FL_INLINE void each_mapped(const Map& map, typename Map::place at, int count, const Body& body) {
  for (int item = 0; item < count;) {
    const int in_row = map.left_in_row(at, count - item);
    for (int k = 0; k < in_row; ++k) body(item + k, at.position + k * map.step());
    item += in_row;
    map.advance(at, in_row);
  }
}

// Items that lie side by side are read in place, and others are copied.
template <class T>
struct mapped_items {
  results<T> copy;
  const T* first = copy.at;

  template <class Map>
  FL_INLINE mapped_items(const T* from, const Map& map, i64 start, int count) {
    const auto at = map.locate(start);
    if (Map::has_dense_rows && map.left_in_row(at, count) == count) {
      first = from + at.position;
    } else {
      each_mapped(map, at, count, [&](int item, i64 position) { copy[item] = from[position]; });
    }
  }

  FL_INLINE const T& operator[](int item) const { return first[item]; }
};

template <class Tile, class T, class Map>
FL_INLINE mapped_items<T> load_mapped(const Tile& own, const T* from, const Map& map) {
  return {from, map, own.first, own.left};
}

template <class Tile, class T, class Map>
FL_INLINE void store_mapped(const Tile& own, T* to, const Map& map, const results<T>& made) {
  each_mapped(map, map.locate(own.first), own.left, [&](int item, i64 position) { to[position] = made[item]; });
}

}  // namespace fuselage::parts
