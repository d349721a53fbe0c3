// What both devices share of a chain of stencils.
//
// A box with its halo may reach past the array's edges. Each level is computed there as if the array repeated itself,
// so a tap that wraps needs nothing more. A tap that clamps, or that tests for the edge, goes by the item's true place.
#pragma once

#include "fusion/kernels/common/types.hpp"

namespace fuselage::parts {

// The chain slides across planes. In two dimensions, each row of the matrix counts as a plane.
struct level_extents {
  int depth;
  int height;
  i64 width;
};

// The true place of a coordinate that may lie past an edge.
template <class Int>
FL_INLINE Int wrapped(Int at, Int extent) {
  if (at >= 0 && at < extent) return at;
  at %= extent;
  return at < 0 ? at + extent : at;
}

template <class Int>
FL_INLINE bool stays_within(Int at, int step, Int extent) {
  return step == 0 || (step < 0 ? at + step >= 0 : at + step < extent);
}

template <int Z, int Y, int X, class Window>
struct window_tap {
  const Window& of;
};

template <int Z, int Y, int X, class Window>
FL_INLINE window_tap<Z, Y, X, Window> tap(const Window& of) {
  return {of};
}

template <int Z, int Y, int X>
struct is_inside {};

}  // namespace fuselage::parts
