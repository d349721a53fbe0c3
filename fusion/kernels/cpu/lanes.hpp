// A value for each item of a tile. For a struct, the kernel specialises this to an array for each member.
#pragma once

#include "fusion/kernels/cpu/task.hpp"

namespace fuselage::parts {

template <class T>
struct lanes {
  T at[tile_items];

  FL_INLINE T get(int lane) const { return at[lane]; }
  FL_INLINE void set(int lane, const T& value) { at[lane] = value; }
};

}  // namespace fuselage::parts
