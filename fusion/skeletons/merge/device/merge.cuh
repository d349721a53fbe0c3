// Merges, and the stable sorts that are made of them.
#pragma once

#include "fusion/skeletons/merge/device/merge_tile.cuh"
#include "fusion/skeletons/merge/device/splits.cuh"

namespace fuselage::parts {

// Parks some items, has `rearrange` put them in order, and hands them on. If that loses any, they go on as they came.
template <class Tile, class Route, class Rearrange>
FL_INLINE void pass_through(Tile& tile, const Route& route, int pass, int passes, const stretches<i64>& wanted,
                            i64 first, const Rearrange& rearrange) {
  if (wanted.size() == 0) return;
  stretches<int> pair;
  route.from(pass, passes,
             [&](const auto& from) { pair = tile.template park<Tile::size / routine_threads>(from, wanted); });
  if (!rearrange(pair)) route.from(pass, passes, [&](const auto& from) { tile.template park<0>(from, wanted); });
  route.to(pass, passes, [&](const auto& write) { drain_cells(tile.parked_items, first, tile.count, write); });
}

// The source is one sorted stretch up to `middle`, and another from there on.
template <int Items, class Route, class Before>
FL_INLINE void merge(const launch& now, const Route& route, const Before& before, i64 middle) {
  merge_tile<Items, typename Route::item, Before, true> tile{before, middle};
  const i64 first = i64(blockIdx.x) * tile.size;
  stretches<i64> wanted{{0, middle}, {middle, route.size}};
  if (now.runs != 0) {
    const tile_splits splits{*static_cast<merge_header*>(now.workspace), 0, tile.size};
    if (now.step == 0) {
      splits.find(
          route.size, [&](i64) { return wanted; },
          [&](const auto& pair, i64 length) {
            return pair.template split_at<Items * routine_threads>(length, route.source.read, before);
          });
      return;
    }
    if (first >= route.size) return;
    wanted = splits.of_tile(blockIdx.x, wanted);
  }
  pass_through(tile, route, 0, 1, wanted, first, [&](const auto& pair) { return tile.merge(pair); });
}

// Sorts each tile by itself. A tile holds whole rows of `width`, and `before` tells the rows apart.
template <int Items, class Route, class Before>
FL_INLINE void sort_rows(const launch&, const Route& route, const Before& before, i64 width) {
  merge_tile<Items, typename Route::item, Before> tile{before};
  const i64 length = tile.size / int(width) * width;
  const i64 first = blockIdx.x * length;
  if (first < route.size) {
    pass_through(tile, route, 0, 1, {{first, 0}, {min(first + length, route.size), 0}}, first,
                 [&](const auto&) { return tile.sort(); });
  }
}

// Step 0 sorts the tiles. Each two later steps merge stretches of twice the length, or find that they are done.
template <int Items, class Route, class Before>
FL_INLINE void merge_sort(const launch& now, const Route& route, const Before& before) {
  merge_tile<Items, typename Route::item, Before> tile{before};
  const int passes = now.runs == 0 ? 1 : route.passes_for(1 + doublings(tile.size, route.size));
  const int pass = (now.step + 1) / 2;
  if (pass >= passes) return;

  const i64 first = i64(blockIdx.x) * tile.size;
  stretches<i64> wanted{{first, 0}, {min(first + tile.size, route.size), 0}};
  if (pass > 0) {
    const tile_splits splits{*static_cast<merge_header*>(now.workspace), pass, tile.size};
    const auto pair_of = [&](i64 at) {
      return pair_around((at / tile.size >> pass << pass) * tile.size, i64(tile.size) << (pass - 1), route.size);
    };
    if (now.step % 2 == 1) {
      const auto read = [&](i64 at) { return route.read(pass, passes, at); };
      splits.find(route.size, pair_of, [&](const auto& pair, i64 length) {
        return pair.template split_at<Items * routine_threads>(length, read, before);
      });
      return;
    }
    if (first < route.size) wanted = splits.of_tile(blockIdx.x, pair_of(first));
  }
  if (first < route.size) {
    pass_through(tile, route, pass, passes, wanted, first,
                 [&](const auto& pair) { return pass == 0 ? tile.sort() : tile.merge(pair); });
  }
}

}  // namespace fuselage::parts
