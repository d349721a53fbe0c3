// A block takes a patch of a matrix, and each thread a few neighbouring items in a few successive rows.
//
// Those rows follow one another along the axis `Across` of a transposed view. If that axis is contiguous, the first
// items of all rows make a packet, and so do the second ones. So a thread transposes its items in its registers.
// Where a thread has only one item of each row, its warp transposes them in shared memory instead.
#pragma once

#include "fusion/kernels/common/index_map.hpp"
#include "fusion/skeletons/map/device/warp_patch.cuh"
#include "fusion/skeletons/tiled/device/strips.cuh"

namespace fuselage::parts {

// A chunk has `Runs` rows for each group of threads. With `Loops`, blocks take patches in turn.
template <int Threads, int Run, int Runs, bool Loops>
struct patches : strips<Threads, Run, Runs> {
  template <class Body>
  FL_INLINE void each_tile(const Body& body) const {
#pragma unroll 1
    for (u64 block = blockIdx.x;; block += gridDim.x) {
      const auto own = this->line_in(block);
      const int row = this->own_group() * Runs;
      if (__all_sync(all_lanes, own.rows == 0)) return;
      if (__all_sync(all_lanes, row + Runs <= own.rows)) {
        body(this->template tile_at<true>(own, row));
      } else if (!__all_sync(all_lanes, row >= own.rows)) {
        body(this->tile_at(own, row));
      }
      if (!Loops) return;
    }
  }
};

template <int Across, class Tile, class Map, class T>
FL_INLINE bool moves_packets_across(const Tile& own, const Map& map, const T* corner) {
  constexpr int runs = Tile::count / Tile::run_items;
  return map.axes[Across].stride == 1 && own.has(Tile::count - 1) && one_run<runs>::on_packet(corner) &&
         one_run<runs>::on_packet(corner + map.step());
}

template <int Across, class Tile, class T, class Map>
FL_INLINE items<T, Tile::count> load_transposed(const Tile& own, const T* from, const Map& map) {
  constexpr int run = Tile::run_items;
  constexpr int runs = Tile::count / run;
  if constexpr (fits_warp_patch<T, run, runs>)
    return warp_patch<T, runs>(own, map.position(own.position(0)), map.axes[Across].stride).load(from);
  items<T, Tile::count> loaded{};
  from += map.position(own.position(0));
  if (moves_packets_across<Across>(own, map, from)) {
#pragma unroll
    for (int k = 0; k < run; ++k) {
      const items<T, runs> line = one_run<runs>{k * map.step(), 0}.load(from);
#pragma unroll
      for (int r = 0; r < runs; ++r) loaded[r * run + k] = line[r];
    }
  } else {
    own.each(
        [&](int item, i64) { loaded[item] = from[item / run * map.axes[Across].stride + item % run * map.step()]; });
  }
  return loaded;
}

template <int Across, class Tile, class T, class Map>
FL_INLINE void store_transposed(const Tile& own, T* to, const Map& map, const items<T, Tile::count>& results) {
  constexpr int run = Tile::run_items;
  constexpr int runs = Tile::count / run;
  if constexpr (fits_warp_patch<T, run, runs>)
    return warp_patch<T, runs>(own, map.position(own.position(0)), map.axes[Across].stride).store(to, results);
  to += map.position(own.position(0));
  if (moves_packets_across<Across>(own, map, to)) {
#pragma unroll
    for (int k = 0; k < run; ++k) {
      items<T, runs> line;
#pragma unroll
      for (int r = 0; r < runs; ++r) line[r] = results[r * run + k];
      one_run<runs>{k * map.step(), 0}.store(to, line);
    }
  } else {
    own.each(
        [&](int item, i64) { to[item / run * map.axes[Across].stride + item % run * map.step()] = results[item]; });
  }
}

}  // namespace fuselage::parts
