// How a task covers its items: in tiles of a fixed length, which the compiler turns into vector instructions.
#pragma once

#include "fusion/kernels/cpu/task.hpp"

namespace fuselage::parts {

constexpr int tile_items = 64;

template <class T, int Step>
struct items {
  T* first;

  FL_INLINE T& operator[](int item) const { return first[Step * i64(item)]; }
};

// Items are read and written in place. `Independent` promises that no item touches another's memory.
template <bool Independent, bool Whole>
struct tile {
  i64 first;
  int left;

  template <class Body>
  FL_INLINE void each(const Body& body) const {
    if constexpr (Independent && Whole) {
#ifndef __clang__
#pragma GCC ivdep
#endif
      for (int item = 0; item < tile_items; ++item) body(item, first + item);
    } else {
      for (int item = 0; item < left; ++item) body(item, first + item);
    }
  }

  template <bool Aligned = true, int Step = 1, class T>
  FL_INLINE items<const T, Step> load(const T* from) const {
    return {from + Step * first};
  }

  template <class T>
  FL_INLINE items<T, 1> blank(T* to) const {
    return {to + first};
  }

  template <bool Aligned = true, class T>
  FL_INLINE void store(T*, items<T, 1>) const {}
};

template <bool Independent>
struct grid {
  task work;

  FL_INLINE bool is_first() const { return work.number == 0; }

  template <class Body>
  FL_INLINE void each_tile(const Body& body) const {
    i64 start = work.first;
    for (; start + tile_items <= work.last; start += tile_items) body(tile<Independent, true>{start, tile_items});
    if (start < work.last) body(tile<Independent, false>{start, int(work.last - start)});
  }
};

}  // namespace fuselage::parts
