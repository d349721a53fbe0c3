// A level's latest planes, in a ring in the thread's own memory.
#pragma once

#include "fusion/kernels/cpu/grid.hpp"
#include "fusion/skeletons/stencil/device/taps.hpp"

namespace fuselage::parts {

// Coordinates count from the box's first item, and are negative in the halo before it.
template <class T, bool Clamps, int Planes, int PlaneItems, int Pitch, int LowZ>
struct window {
  using item = T;
  static constexpr bool clamps = Clamps;

  T* origin;

  FL_INLINE T* at(int z, int y, int x) const { return origin + u32(z - LowZ) % Planes * PlaneItems + y * Pitch + x; }
};

FL_INLINE int step_within(i64 at, int step, i64 extent) {
  return stays_within(at, step, extent) ? step : step < 0 ? -at : extent - 1 - at;
}

struct same_flag {
  bool flag;

  FL_INLINE bool operator[](int) const { return flag; }
};

// Neighbouring items of one row of a level. One whose taps may pass an end of the row has a tile to itself.
template <bool Independent, bool Whole>
struct level_tile : tile<Independent, Whole> {
  using base = tile<Independent, Whole>;
  using base::blank, base::left, base::load, base::store;

  level_extents extents;
  int box_z, box_y, box_x;  // in the box
  int z, y;                 // the true place
  i64 x;

  template <int Z, int Y, int X, class Window>
  FL_INLINE const typename Window::item* load(window_tap<Z, Y, X, Window> from) const {
    if (!Window::clamps) return from.of.at(box_z + Z, box_y + Y, box_x + X);
    return from.of.at(box_z + step_within(z, Z, extents.depth), box_y + step_within(y, Y, extents.height),
                      box_x + (Whole ? X : step_within(x, X, extents.width)));
  }

  template <int Z, int Y, int X>
  FL_INLINE same_flag load(is_inside<Z, Y, X>) const {
    return {stays_within(z, Z, extents.depth) && stays_within(y, Y, extents.height) &&
            (Whole || stays_within(x, X, extents.width))};
  }

  template <class Window, class T = typename Window::item>
  FL_INLINE T* blank(const Window& of) const {
    return of.at(box_z, box_y, box_x);
  }

  // The results were written in place.
  template <class Window>
  FL_INLINE void store(const Window&, typename Window::item*) const {}
};

}  // namespace fuselage::parts
