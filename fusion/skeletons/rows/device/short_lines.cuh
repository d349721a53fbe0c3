// Tiles of many short rows, or of narrow columns. Either is a line. A tile is one range of positions, so it is loaded
// and stored as a sequence is, whatever the direction of its lines.
//
// Lines come in chunks of `stride` that lie side by side: one row, or some rows of a matrix. The block's threads cover
// a few chunks at once, and a tile has several such turns.
#pragma once

#include "fusion/skeletons/rows/device/rows.cuh"

namespace fuselage::parts {

template <int Threads, int Run, int Batch>
struct short_lines : rows<Threads, Run, Batch> {
  using base = rows<Threads, Run, Batch>;
  using base::chunk, base::chunk_end, base::count, base::own_first, base::own_last, base::row_threads, base::start;

  int step;  // from one of a thread's runs to the next
  int own_span;
  int turn_lines;
  int turn_items;
  int turns_left;

  // A line has `height` items, cut into chunks of `chunk_rows`. If there are several of those, there is one turn.
  // `Run` divides `chunk_rows`, and is 1 unless `stride` is.
  FL_INLINE short_lines(i64 length, i64 height, int chunk_rows, int stride, int threads_per_line, int turns)
      : base(length, threads_per_line), step(Run * stride), turns_left(turns) {
    const int shift = 31 - __clz(row_threads);
    const int turn_chunks = u32(Threads >> shift) / u32(stride);
    const int line = threadIdx.x >> shift;
    const int own_chunk = u32(line) / u32(stride);
    turn_lines = turn_chunks * stride;
    turn_items = turn_lines * chunk_rows;

    const i64 first_chunk = i64(blockIdx.x) * turns * turn_chunks;
    const auto start_of = [&](u64 number) {
      if (height == chunk_rows) return i64(number * chunk_rows * stride);
      const u64 chunks = u64(height + chunk_rows - 1) / u32(chunk_rows);
      return i64((number / chunks * height + number % chunks * chunk_rows) * stride);
    };
    start = start_of(first_chunk);
    count = int(max(min(start_of(first_chunk + turns * turn_chunks), length) - start, 0LL));
    this->warp_items = (turns * turn_items + Threads * Run - 1) / (Threads * Run) * 32 * Run;

    // An odd number of runs keeps a line's threads on different banks. Threads with no line start past the end.
    chunk = first_chunk * stride + line;
    own_span = ((chunk_rows / Run + row_threads - 1) >> shift | 1) * step;
    own_first = line < turn_lines ? int(start_of(first_chunk + own_chunk) - start) + line - own_chunk * stride : count;
    own_first += (threadIdx.x & (row_threads - 1)) * own_span;
    chunk_end = int(start_of(first_chunk + own_chunk + 1) - start);
    find_own_last();
  }

  template <class Body>
  FL_INLINE void each_run(const Body& body) const {
#pragma unroll 1
    for (int at = own_first; at < own_last; at += step) body(tile<1, Run, 1, true>{start + at, 0, at});
  }

  template <class... Scan>
  FL_INLINE void carry(Scan&... scans) {
    if (row_threads > 1) return base::carry(scans...);
    ((scans.total = scans.now), ...);
  }

  // Moves on to the thread's next line, if there is another turn.
  template <class... Scan>
  FL_INLINE bool next_turn(Scan&... scans) {
    ((scans.before = {}), ...);
    chunk += turn_lines;
    own_first += turn_items;
    chunk_end += turn_items;
    find_own_last();
    return --turns_left > 0;
  }

 private:
  FL_INLINE void find_own_last() { own_last = min(own_first + own_span, min(chunk_end, count)); }
};

}  // namespace fuselage::parts
