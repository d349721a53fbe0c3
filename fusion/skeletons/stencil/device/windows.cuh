// A level's latest planes, in a thread's registers. Each row has the items beside the thread's run too, which come
// from other lanes.
#pragma once

#include "fusion/kernels/cuda/warp.cuh"
#include "fusion/skeletons/stencil/device/taps.hpp"
#include "fusion/skeletons/tiled/device/runs.cuh"

namespace fuselage::parts {

template <class T, bool Clamps, int History, int Left, int Right, class Level>
struct window {
  using item = T;
  using level = Level;
  static constexpr bool clamps = Clamps;
  static constexpr int run = Level::run;

  items<items<items<T, Left + run + Right>, Level::rows>, History + Level::planes> held{};

  // Planes count from the first of the latest step, and columns from the run's first.
  FL_INLINE T at(int plane, int row, int column) const { return held[History + plane][row][Left + column]; }

  template <int Count>
  FL_INLINE void push(const Level& from, const items<T, Count>& results) {
#pragma unroll
    for (int plane = 0; plane < History; ++plane) held[plane] = held[plane + Level::planes];
#pragma unroll
    for (int start = 0; start < Count; start += run) {
      const int row = start / run % Level::rows;
      auto& own = held[History + start / run / Level::rows][row];
      const auto beside = [&](int lanes, int place, T nearer) {
        const T fetched = value_from_lane(results[start + place], lane() + lanes);
        return !Clamps || stays_within(from.x[row], lanes * run, from.extents.width) ? fetched : nearer;
      };
      put_run(own, Left, take_run<run>(results, start));
#pragma unroll
      for (int k = 0; k < Left; ++k) own[Left - 1 - k] = beside(-1 - k / run, run - 1 - k % run, own[Left - k]);
#pragma unroll
      for (int k = 0; k < Right; ++k) own[Left + run + k] = beside(1 + k / run, k % run, own[Left + run + k - 1]);
    }
  }
};

template <class T, bool Clamps, int History, int Left, int Right, class Grid, class Level>
FL_INLINE window<T, Clamps, History, Left, Right, Level> window_on(const Grid&, const Level&) {
  return {};
}

// `read(Step)`, or if that lies past an edge, what the last step before the edge reads.
template <int Step, class Read>
FL_INLINE auto read_clamped(int at, int extent, const Read& read) {
  constexpr int sign = Step < 0 ? -1 : 1;
  auto found = read(0);
#pragma unroll
  for (int step = sign; step != Step + sign; step += sign) {
    const auto next = read(step);
    found = stays_within(at, step, extent) ? next : found;
  }
  return found;
}

// A thread's items of one level, in one step.
template <class Level>
struct level_tile : spaced_tile<Level::run, Level::planes * Level::rows> {
  using base = spaced_tile<Level::run, Level::planes * Level::rows>;
  using base::blank, base::count, base::load, base::store;

  const Level& own;
  items<int, Level::planes> z;

  template <int Z, int Y, int X, class Window>
  FL_INLINE auto load(window_tap<Z, Y, X, Window> from) const {
    constexpr int lag = Window::level::ahead - Level::ahead;
    constexpr int rows_above = Window::level::above - Level::above;
    items<typename Window::item, count> loaded;
    each_place([&](int item, int plane, int row, int column) {
      const auto read = [&](int dz, int dy) { return from.of.at(plane - lag + dz, row + rows_above + dy, column + X); };
      const auto in_plane = [&](int dz) {
        return read_clamped<Y>(own.y[row], own.extents.height, [&](int dy) { return read(dz, dy); });
      };
      loaded[item] = Window::clamps ? read_clamped<Z>(z[plane], own.extents.depth, in_plane) : read(Z, Y);
    });
    return loaded;
  }

  template <int Z, int Y, int X>
  FL_INLINE items<bool, count> load(is_inside<Z, Y, X>) const {
    items<bool, count> flags;
    each_place([&](int item, int plane, int row, int column) {
      // The width is a multiple of the run, so an item is inside if the run that holds it is.
      const int runs_away = (column + X + 64 * Level::run) / Level::run - 64;
      flags[item] = stays_within(z[plane], Z, own.extents.depth) & stays_within(own.y[row], Y, own.extents.height) &
                    stays_within(own.x[row], runs_away * Level::run, own.extents.width);
    });
    return flags;
  }

  template <class Window, class T = typename Window::item>
  FL_INLINE items<T, count> blank(const Window&) const {
    return {};
  }

  template <class Window, class T = typename Window::item>
  FL_INLINE void store(Window& to, const items<typename Window::item, count>& results) const {
    to.push(own, results);
  }

  template <class Body>
  static FL_INLINE void each_place(const Body& body) {
#pragma unroll
    for (int item = 0; item < count; ++item)
      body(item, item / Level::run / Level::rows, item / Level::run % Level::rows, item % Level::run);
  }
};

}  // namespace fuselage::parts
