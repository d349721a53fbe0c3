// A stencil's loads for one thread, whose runs each lie within a row. A tap comes from the nearest packet and the
// items beside it. Neighbouring taps name the same ones, which the compiler then loads once.
#pragma once

#include "fusion/kernels/common/stencil_domain.hpp"
#include "fusion/kernels/cuda/tile.cuh"

namespace fuselage::parts {

template <class Domain, class Tile, int Run, bool Interior>
struct taps {
  const Domain& array;
  const Tile& own;
  items<point, Tile::count / Run> starts;

  FL_INLINE bool is_inside(int item, point by) const {
    const point& at = starts[item / Run];
    return Interior || array.is_inside({at.z, at.y, at.x + item % Run}, by);
  }

  // Each item is loaded where it is used, or all of a wide stencil's would take registers at once.
  template <bool Aligned, class T>
  struct tap {
    const taps& of;
    const T* from;
    point by;

    FL_INLINE T operator[](int item) const { return of.template read<Aligned>(from, by, item); }
  };

  template <bool Aligned = true, class T>
  FL_INLINE tap<Aligned, T> load(const T* from, point by) const {
    return {*this, from, by};
  }

 private:
  template <bool Aligned, class T>
  FL_INLINE T read(const T* from, point by, int item) const {
    if (!Tile::has_all_runs) return from[array.position(own.position(item), by)];
    const point& at = starts[item / Run];
    const T* row = from + (Interior ? array.flat({by.z, by.y, 0}) : array.row_start(at, by));
    const i64 x = !Interior ? at.x : Domain::has_edges ? own.position(item - item % Run) : array.flat(at);
    const i64 step = item % Run + by.x;
    const i64 centre = Interior ? nearest_packet(by.x) : 0;
    if (Aligned && u64(step - centre) < Run) return tile<1, Run, 1, true>{0, 0}.load(row + x + centre)[step - centre];
    if (Interior || u64(step) < Run) return row[x + step];
    if (Domain::wraps || !Domain::has_whole_runs || u64(step + Run) >= 3 * Run) return row[array.column(at, step)];

    // If the next run is past the edge, the nearest item is in this one. That spares an address.
    const T nearest =
        Aligned ? tile<1, Run, 1, true>{0, 0}.load(row + x)[step < 0 ? 0 : Run - 1] : row[x + (step < 0 ? 0 : Run - 1)];
    return array.is_inside(at, {0, 0, step}) ? row[x + step] : nearest;
  }

  // Only those within the stencil's reach are sure to exist.
  FL_INLINE i64 nearest_packet(i64 step) const {
    const i64 nearest = (step + (step < 0 ? -1 : 1) * ((Run - 1) / 2)) / Run * Run;
    return nearest >= array.lowest.x && nearest <= array.highest.x ? nearest : step / Run * Run;
  }
};

// Calls `body` with the tile's taps. A warp that is far from every edge takes a form that knows of none.
template <class Domain, class Tile, class Body>
FL_INLINE void visit(const Domain& array, const Tile& own, const Body& body) {
  constexpr int run = Tile::run_items;
  items<point, Tile::count / run> starts;
  bool is_interior = true;
#pragma unroll
  for (int k = 0; k < Tile::count / run; ++k) {
    starts[k] = array.locate(own.position(k * run));
    is_interior &= array.is_interior(starts[k], run);
  }
#ifdef __CUDA_ARCH__
  if (Tile::has_all_runs && Domain::has_edges) is_interior = __all_sync(__activemask(), is_interior);
#endif
  if constexpr (Tile::has_all_runs) {
    if (!Domain::has_edges || is_interior) return body(taps<Domain, Tile, run, true>{array, own, starts});
  }
  body(taps<Domain, Tile, run, false>{array, own, starts});
}

}  // namespace fuselage::parts
