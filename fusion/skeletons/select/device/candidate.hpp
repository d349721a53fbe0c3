// Items that compete for a rank. Ties go by position, so the winner is that of a stable sort, in whatever order they
// meet.
#pragma once

#include "fusion/kernels/common/types.hpp"

namespace fuselage::parts {

template <class T>
struct candidate {
  T item;
  u32 place;
};

template <class Before>
struct by_item_then_place {
  const Before& before;

  template <class T>
  FL_INLINE bool operator()(const candidate<T>& a, const candidate<T>& b) const {
    const bool is_earlier = a.place < b.place;
    // Without the copies the compiler would choose between addresses, and so keep the items in memory.
    return before(is_earlier ? T(b.item) : T(a.item), is_earlier ? T(a.item) : T(b.item)) != is_earlier;
  }
};

}  // namespace fuselage::parts
