// How threads cover matrices that lie one after another, with their lanes along the rows.
//
// Each matrix is cut into chunks of rows, and a column of one chunk is a line. A block takes neighbouring lines, `Run`
// for each of `lanes` threads. Its other threads take the same lines further down, in groups.
#pragma once

#include "fusion/skeletons/tiled/device/runs.cuh"

namespace fuselage::parts {

// A run from each of some successive rows.
template <int Run, int Runs>
struct strip_tile : spaced_tile<Run, Runs> {
  static constexpr bool is_evenly_spaced = true;

  i64 spacing;
};

template <int Threads, int Run, int Runs>
struct strips {
  static constexpr int threads = Threads;
  static constexpr int group = Threads;
  static constexpr int tile_items = Threads * Run * Runs;

  i64 size;
  i64 height;
  int chunk_rows;
  i64 width;  // `Run` divides it
  int lanes;  // a power of two
  u32 number = blockIdx.x;

  // A thread's first line.
  struct line {
    i64 number;
    i64 first;  // the position of its top item
    int rows;   // 0 past the last line
  };

  FL_INLINE bool is_first() const { return blockIdx.x == 0 && threadIdx.x == 0; }
  FL_INLINE int own_group() const { return threadIdx.x >> (31 - __clz(lanes)); }

  FL_INLINE line line_in(u64 block) const {
    const u64 own = (block * lanes + (threadIdx.x & (lanes - 1))) * Run;
    const u64 chunks = height <= chunk_rows ? 1 : u64(height + chunk_rows - 1) / u64(chunk_rows);
    const u64 chunk = own / u64(width);
    const u64 matrix = chunks == 1 ? chunk : chunk / chunks;
    const i64 top = i64(chunk - matrix * chunks) * chunk_rows;
    const i64 first = (i64(matrix) * height + top) * width + i64(own - chunk * width);
    if (first >= size) return {i64(own), 0, 0};
    return {i64(own), first, int(min(height - top, i64(chunk_rows)))};
  }

  // `Whole` promises that the line has all the rows.
  template <bool Whole = false>
  FL_INLINE strip_tile<Run, Runs> tile_at(const line& own, int row) const {
    strip_tile<Run, Runs> made;
    made.spacing = width;
    const i64 start = own.first + (Whole || row < own.rows ? row : 0) * width;
#pragma unroll
    for (int r = 0; r < Runs; ++r) {
      made.present[r] = Whole || row + r < own.rows;
      made.starts[r] = made.present[r] ? start + r * width : start;
    }
    return made;
  }
};

}  // namespace fuselage::parts
