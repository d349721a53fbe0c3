// Tiles of whole rows, each row with `row_threads` threads of its own. A row that is too wide is cut into chunks, a
// tile to each. With a `Cluster` of several blocks, those take one row together.
#pragma once

#include "fusion/skeletons/rows/device/cluster.cuh"
#include "fusion/skeletons/tiled/device/phases.cuh"

namespace fuselage::parts {

template <int Threads, int Run, int Batch, int Cluster = 1>
struct rows : phased_tile<Threads, Run, Batch, true> {
  using base = phased_tile<Threads, Run, Batch, true>;
  using base::count, base::own_first, base::own_last, base::size, base::start, base::warp, base::warps;

  int row_threads;  // a power of two
  i64 chunk;        // the number of this thread's
  int chunk_end;    // its place in the tile
  int stripe_first;
  int stripes;
  bool has_met = false;  // whether it has waited for its cluster

  // `Run` divides `width` and `chunk_items`. A thread owns `runs` runs of its row's chunk.
  FL_INLINE rows(i64 length, i64 width, int chunk_items, int threads_per_row, int runs)
      : base{length}, row_threads(threads_per_row) {
    if constexpr (Cluster > 1) {
      chunk_items = (chunk_items + Cluster * Run - 1) / (Cluster * Run) * Run;
      row_threads = Threads;
    }
    const int shift = 31 - __clz(row_threads);
    const int tile_rows = Threads >> shift;
    const int own_row = threadIdx.x >> shift;
    chunk = i64(blockIdx.x / Cluster) * tile_rows + own_row;
    start = i64(blockIdx.x) * tile_rows * chunk_items;
    i64 end = start + tile_rows * chunk_items;
    if (Cluster > 1 || width > chunk_items) {
      const u32 chunks = Cluster > 1 ? Cluster : u32((width + chunk_items - 1) / chunk_items);
      const i64 row_start = blockIdx.x / chunks * width;
      start = row_start + i64(blockIdx.x % chunks) * chunk_items;
      end = min(start + chunk_items, row_start + width);
    }
    count = int(max(min(end, size) - start, 0LL));
    this->warp_items = (tile_rows * chunk_items + Threads * Run - 1) / (Threads * Run) * 32 * Run;
    own_first = own_row * chunk_items + (threadIdx.x & (row_threads - 1)) * Run * runs;
    chunk_end = min((own_row + 1) * chunk_items, count);
    own_last = min(own_first + Run * runs, chunk_end);
    stripe_first = own_row * chunk_items + (threadIdx.x & (row_threads - 1)) * Run;
    stripes = ((chunk_end - stripe_first) / Run + row_threads - 1) >> shift;
  }

  // For a derived tile, which places its threads itself.
  FL_INLINE rows(i64 length, int threads_per_row) : base{length}, row_threads(threads_per_row) {}

  // The blocks of a cluster all have items, or none has.
  FL_INLINE bool next() const {
    const bool has_work = base::next() && (Cluster == 1 || count > 0);
    if (Cluster > 1 && has_work) arrive_in_cluster();
    return has_work;
  }

  // Where order does not matter, a row's threads take runs in turn, so that their loads coalesce.
  template <class Body>
  FL_INLINE void each_stripe(const Body& body) const {
    if (Batch == 1 || row_threads < 32) {
#pragma unroll 4
      for (int k = 0; k < stripes; ++k) {
        const int at = stripe_first + k * row_threads * Run;
        body(tile<1, Run, 1, true>{start + at, 0, at});
      }
    } else {
      // Whole warps take turns, and each loads a batch at once.
      constexpr int batch_items = 32 * Run * Batch;
      const int own = lane() * Run;
      int at = stripe_first - own + (threadIdx.x & (row_threads - 32)) * Run * (Batch - 1);
#pragma unroll 1
      for (; at + batch_items <= chunk_end; at += row_threads / 32 * batch_items)
        body(tile<32, Run, Batch, true>{start + at + own, 0, at + own});
      if (at < chunk_end) body(tile<32, Run, Batch, false>{start + at + own, chunk_end - at - own, at + own});
    }
  }

  FL_INLINE bool is_last() const { return threadIdx.x == 0 && blockIdx.x == 0; }

  // Calls `body(i, chunk)` in one thread of each row, with the position of its first item.
  template <class Body>
  FL_INLINE void each_chunk(const Body& body) const {
    if ((threadIdx.x & (row_threads - 1)) == 0 && own_first < count && blockIdx.x % Cluster == 0)
      body(start + own_first, chunk);
  }

  template <class... Scan>
  FL_INLINE void carry(Scan&... scans) {
    (carry_one(scans), ...);
    if constexpr (Cluster > 1) {
      // Another block's shared memory exists only once that block has started.
      if (!has_met) wait_for_cluster();
      has_met = true;
      carry_across_cluster<Cluster>(scans...);
    }
  }

 private:
  template <class Scan>
  FL_INLINE void carry_one(Scan& scan) const {
    const int lanes = min(row_threads, 32);
    const auto scanned = scan_lanes(scan, scan.now, lanes);
    scan.before = before_lane(scanned, lanes);
    scan.total = from_lane(scanned, lane() | (lanes - 1));
    if (row_threads <= 32) return;

    __shared__ typename Scan::state totals[warps];
    if (lane() == 0) totals[warp] = scan.total;
    __syncthreads();
    const int first = warp & -(row_threads / 32);
    scan.total = {};
#pragma unroll 1
    for (int other = first; other < first + row_threads / 32; ++other) {
      if (other == warp) scan.before = scan.join(scan.total, scan.before);
      scan.total = scan.join(scan.total, totals[other]);
    }
  }
};

}  // namespace fuselage::parts
