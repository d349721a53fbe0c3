// A thread's loads and stores through an index map. It divides once for each run, and moves packets where it can.
#pragma once

#include "fusion/kernels/common/index_map.hpp"
#include "fusion/skeletons/tiled/device/runs.cuh"

namespace fuselage::parts {

template <int Run, class Map, class T>
FL_INLINE bool moves_packets(const Map& map, const T* items) {
  return Map::has_dense_rows && Run <= Map::run_items && map.template steps_by<Run>() &&
         one_run<Run>::on_packet(items + map.offset);
}

// Calls `body(item, position)` for each of a tile's items, whether or not it has them. If all of the tile's runs may be
// loaded, so may all these positions.
template <class Tile, class Map, class Body>
FL_INLINE void each_mapped(const Tile& own, const Map& map, const Body& body) {
  typename Map::place at = map.locate(own.position(0));
  const i64 first = at.position;
  body(0, first);
#pragma unroll
  for (int item = 1; item < Tile::count; ++item) {
    if constexpr (Tile::run_items == 1 && Tile::is_evenly_spaced) {
      map.advance(at, map.locate(own.spacing));
      if (Tile::has_all_runs && !own.has(item)) at.position = first;
    } else if (item % Tile::run_items == 0) {
      at = map.locate(own.position(item));
    } else if (Tile::run_items <= Map::run_items) {
      at.position += map.step();
    } else {
      map.advance(at);
    }
    body(item, at.position);
  }
}

template <class Tile, class T, class Map>
FL_INLINE items<T, Tile::count> load_mapped(const Tile& own, const T* from, const Map& map) {
  constexpr int run = Tile::run_items;
  items<T, Tile::count> loaded{};
  if (run > 1 && Tile::has_all_runs && moves_packets<run>(map, from)) {
#pragma unroll
    for (int start = 0; start < Tile::count; start += run)
      put_run(loaded, start, one_run<run>{map.position(own.position(start)), 0}.load(from));
  } else {
    each_mapped(own, map, [&](int item, i64 position) {
      if (Tile::has_all_runs || own.has(item)) loaded[item] = from[position];
    });
  }
  return loaded;
}

template <class Tile, class T, class Map>
FL_INLINE void store_mapped(const Tile& own, T* to, const Map& map, const items<T, Tile::count>& results) {
  constexpr int run = Tile::run_items;
  if (run > 1 && Tile::has_all_runs && moves_packets<run>(map, to)) {
#pragma unroll
    for (int start = 0; start < Tile::count; start += run) {
      if (own.has(start)) one_run<run>{map.position(own.position(start)), 0}.store(to, take_run<run>(results, start));
    }
  } else {
    each_mapped(own, map, [&](int item, i64 position) {
      if (own.has(item)) to[position] = results[item];
    });
  }
}

}  // namespace fuselage::parts
