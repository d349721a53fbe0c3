// Sorts the segments that one thread can take.
#pragma once

#include "fusion/kernels/common/types.hpp"

namespace fuselage::parts {

constexpr int short_segment = 64;

// It is stable, and loses no item whatever the comparator says. `at` gives a reference to an item.
template <class At, class Before>
FL_INLINE void insertion_sort(const At& at, int first, int last, const Before& before) {
  for (int next = first + 1; next < last; ++next) {
    const auto item = at(next);
    int place = next;
    for (; place > first; --place) {
      const auto earlier = at(place - 1);
      if (!before(item, earlier)) break;
      at(place) = earlier;
    }
    at(place) = item;
  }
}

}  // namespace fuselage::parts
