// A warp slides through a box, `Planes` at a time. Its lanes lie along the rows, with a run each, and each thread has
// all the box's rows. The `Left` and `Right` lanes hold the halo. There is no shared memory and no barrier.
#pragma once

#include "fusion/skeletons/stencil/device/windows.cuh"

namespace fuselage::parts {

// The true places of a thread's items in one level, which runs `Ahead` planes before the result.
template <int Run, int Rows, int Planes, int Ahead, int Above, bool IsResult>
struct sliding_level {
  static constexpr int run = Run;
  static constexpr int rows = Rows;
  static constexpr int planes = Planes;
  static constexpr int ahead = Ahead;
  static constexpr int above = Above;
  static constexpr bool is_result = IsResult;

  level_extents extents;
  int next_z;
  items<int, Rows> y;
  items<i64, Rows> x;
};

// A box takes in `Lead` planes before it gives its first. In one dimension, its rows follow one another along the only
// axis.
template <int Dimensions, int Threads, int Run, int Rows, int Planes, int Left, int Right, int Lead>
struct slider {
  static constexpr int threads = Threads;
  static constexpr int group = 1;
  static constexpr int tile_items = Run * Rows * Planes;
  static constexpr int row_items = (32 - Left - Right) * Run;

  level_extents extents;
  int box_planes;
  u32 number = blockIdx.x;
  u64 box = u64(blockIdx.x) * (Threads / 32) + find_warp();

  // The thread's first item of the result, in the present step. It may lie past an edge.
  int z = 0;
  int y = 0;
  i64 x = 0;
  int first_z = 0;
  int end_z = 0;

  FL_INLINE bool is_first() const { return blockIdx.x == 0 && threadIdx.x == 0; }

  // Neighbouring warps take neighbouring rows where there are any, and so find their halos in the L1 cache.
  FL_INLINE bool next_box() {
    constexpr int box_columns = row_items * (Dimensions == 1 ? Rows : 1);
    const u64 across = u64(extents.width + box_columns - 1) / box_columns;
    const u32 down = Dimensions < 3 ? 1 : (extents.height + Rows - 1) / Rows;
    if (box >= across * down * (u32(extents.depth + box_planes - 1) / u32(box_planes))) return false;
    const u64 column = box / down;
    const u64 slab = Dimensions == 1 ? 0 : column / across;
    y = int(box - column * down) * Rows;
    x = i64(column - slab * across) * box_columns + (lane() - Left) * Run;
    first_z = int(slab) * box_planes;
    end_z = min(first_z + box_planes, extents.depth);
    z = first_z - Lead - Planes;
    box += u64(gridDim.x) * (Threads / 32);
    return true;
  }

  FL_INLINE bool next() { return (z += Planes) < end_z; }

  FL_INLINE int row_y(int row) const { return Dimensions < 3 ? 0 : y + row; }
  FL_INLINE i64 row_x(int row) const { return Dimensions == 1 ? x + row * row_items : x; }

  // The arguments give the level's halo around the result.
  template <int LowZ, int LowY, int LowX, int HighZ, int HighY, int HighX, bool IsResult = false>
  FL_INLINE auto level(level_extents own) const {
    sliding_level<Run, Rows + HighY - LowY, Planes, HighZ, -LowY, IsResult> made{
        own, wrapped(first_z - Lead + HighZ, own.depth)};
#pragma unroll
    for (int row = 0; row < made.rows; ++row) {
      made.y[row] = wrapped(row_y(row + LowY), own.height);
      made.x[row] = wrapped(row_x(row), own.width);
    }
    return made;
  }

  FL_INLINE auto result() const { return level<0, 0, 0, 0, 0, 0, true>(extents); }

  template <class Level, class Body>
  FL_INLINE void each_tile(Level& own, const Body& body) const {
    level_tile<Level> tile{{}, own};
#pragma unroll
    for (int plane = 0; plane < Planes; ++plane) {
      tile.z[plane] = Level::is_result ? min(max(z + plane, 0), own.extents.depth - 1) : own.next_z;
      own.next_z = own.next_z + 1 == own.extents.depth ? 0 : own.next_z + 1;
      const i64 plane_start = tile.z[plane] * (own.extents.height * own.extents.width);
#pragma unroll
      for (int row = 0; row < Level::rows; ++row) {
        const int run = plane * Level::rows + row;
        // A plane of several rows has under 2^30 items.
        const i64 in_plane = own.y[row] * own.extents.width + own.x[row];
        tile.starts[run] = plane_start + (Dimensions == 3 ? u32(in_plane) : in_plane);
        tile.present[run] =
            !Level::is_result || (owns(row) & (z + plane >= first_z) & (plane == 0 || z + plane < end_z));
      }
    }
    body(tile);
  }

  FL_INLINE bool owns(int row) const {
    return (u32(lane() - Left) < 32 - Left - Right) & (row_x(row) < extents.width) & (row_y(row) < extents.height);
  }
};

}  // namespace fuselage::parts
