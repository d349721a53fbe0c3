// Values that are too large for registers. The compiler would copy one number by number, in each place that copies
// it, and take 25 seconds over a reduction of 1 KiB elements. Here one loop does all the copying.
#pragma once

#include "fusion/skeletons/tiled/device/partial.hpp"

namespace fuselage::parts {

template <class Unit>
__attribute__((noinline)) void copy_units(Unit* to, const Unit* from, int count) {
#pragma unroll 4
  for (int i = 0; i < count; ++i) to[i] = from[i];
}

template <int Bytes, class To, class From>
FL_INLINE void copy_bytes(To* to, const From* from) {
  if constexpr (Bytes <= most_register_bytes) {
    memcpy(to, from, Bytes);
  } else if constexpr ((alignof(To) | alignof(From) | Bytes) % 4 == 0) {
    copy_units(reinterpret_cast<u32*>(to), reinterpret_cast<const u32*>(from), Bytes / 4);
  } else {
    copy_units(reinterpret_cast<u8*>(to), reinterpret_cast<const u8*>(from), Bytes);
  }
}

// The element of a fold, if it is that large. It is not cleared when it is made.
template <class T>
struct large : T {
  FL_INLINE large() {}
  FL_INLINE large(const T& value) : T(value) {}
  FL_INLINE large(const large& other) { *this = other; }
  FL_INLINE large& operator=(const large& other) { return copy_bytes<sizeof(T)>(this, &other), *this; }
};

}  // namespace fuselage::parts
