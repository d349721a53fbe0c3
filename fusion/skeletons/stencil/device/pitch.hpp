// How the CPU lays out a row of a window.
#pragma once

#include "fusion/kernels/common/types.hpp"

namespace fuselage::parts {

// The items before the box's first column, which so starts a cache line.
FL_INLINE constexpr i64 window_margin(i64 lowest) { return (63 - lowest) / 64 * 64; }

FL_INLINE constexpr i64 window_pitch(i64 columns, i64 lowest, i64 highest) {
  return window_margin(lowest) + (columns + highest + 63) / 64 * 64;
}

}  // namespace fuselage::parts
