// The array over which a stencil runs, and what lies past its edges.
#pragma once

#include "fusion/kernels/common/divider.hpp"

namespace fuselage::parts {

enum class edge { clamp, wrap, constant, valid };  // A constant edge reads as `clamp` does, and then replaces the item.

struct point {
  i64 z, y, x;
};

// The extents are the result's. With valid edges, no offset is negative, and the array that is read is larger.
template <int Dimensions, edge Edge>
struct stencil_domain {
  static constexpr bool has_edges = Edge != edge::valid;
  static constexpr bool wraps = Edge == edge::wrap;
  static constexpr bool has_whole_runs = Dimensions > 1;  // A single row may end within one.

  point lowest, highest;
  i64 width, height, depth;
  u64 by_width, by_height;

  FL_INLINE stencil_domain(point low, point high, i64 w, u64 by_w = 0, i64 h = 1, u64 by_h = 0, i64 d = 1)
      : lowest(low), highest(high), width(w), height(h), depth(d), by_width(by_w), by_height(by_h) {}

  FL_INLINE point locate(i64 i) const {
    const i64 row = Dimensions > 1 ? divide_by<u64>(i, width, by_width) : 0;
    const i64 plane = Dimensions > 2 ? divide_by<u64>(row, height, by_height) : 0;
    return {plane, row - plane * height, i - row * width};
  }

  // The position of a point of the array that is read, or the distance that an offset spans.
  FL_INLINE i64 flat(point at) const {
    return (at.z * (height + (has_edges ? 0 : highest.y)) + at.y) * (width + (has_edges ? 0 : highest.x)) + at.x;
  }

  // Whether `count` items from `at` on lie in one row, with all their taps inside.
  FL_INLINE bool is_interior(point at, int count) const {
    if (!has_edges) return at.x + count <= width;
    return is_inside(at, lowest) & is_inside(at, {highest.z, highest.y, 0}) & (at.x + count + highest.x <= width);
  }

  FL_INLINE bool is_inside(point at, point by) const {
    return stays(at.z, by.z, depth) & stays(at.y, by.y, height) & stays(at.x, by.x, width);
  }

  FL_INLINE i64 row_start(point at, point by) const {
    return flat({moved(at.z, by.z, depth), moved(at.y, by.y, height), 0});
  }
  FL_INLINE i64 column(point at, i64 step) const { return moved(at.x, step, width); }

  FL_INLINE i64 position(i64 i, point by) const {
    const point at = locate(i);
    return row_start(at, by) + column(at, by.x);
  }

 private:
  // A step is a constant, so each of these comes to one test or none.
  static FL_INLINE bool stays(i64 from, i64 step, i64 extent) {
    return step == 0 || (step < 0 ? from + step >= 0 : from + step < extent);
  }

  static FL_INLINE i64 moved(i64 from, i64 step, i64 extent) {
    if (!has_edges || step == 0) return from + step;
    if (!wraps) return stays(from, step, extent) ? from + step : step < 0 ? 0 : extent - 1;
    const i64 size = step < 0 ? -step : step;
    const i64 within = size == 1 || size <= extent ? size : u32(size) % u32(extent);
    const i64 to = step < 0 ? from - within : from + within;
    return step < 0 ? (to < 0 ? to + extent : to) : (to >= extent ? to - extent : to);
  }
};

}  // namespace fuselage::parts
