// Tiles of whole rows, each row with a team of threads. A row that is too wide is cut into pieces, a tile to each.
#pragma once

#include "fusion/skeletons/tiled/device/phases.cuh"

namespace fuselage::parts {

template <int Threads, int Run, int Batch>
struct rows : phased_tile<Threads, Run, Batch, true> {
  using base = phased_tile<Threads, Run, Batch, true>;
  using base::count, base::own_first, base::own_last, base::size, base::start, base::warp, base::warps;

  int team;   // a power of two
  i64 piece;  // the number of this thread's
  int stripe_first;
  int stripes;

  // `Run` divides `width` and `piece_items`. A thread owns `runs` runs of its team's piece.
  FL_INLINE rows(i64 length, i64 width, int piece_items, int team_size, int runs) : base{length}, team(team_size) {
    const int shift = 31 - __clz(team);
    const int teams = Threads >> shift;
    const int own_team = threadIdx.x >> shift;
    piece = i64(blockIdx.x) * teams + own_team;
    start = i64(blockIdx.x) * teams * piece_items;
    i64 end = start + teams * piece_items;
    if (width > piece_items) {
      const u32 pieces = u32((width + piece_items - 1) / piece_items);
      const i64 row_start = blockIdx.x / pieces * width;
      start = row_start + i64(blockIdx.x % pieces) * piece_items;
      end = min(start + piece_items, row_start + width);
    }
    count = int(max(min(end, size) - start, 0LL));
    this->warp_items = (teams * piece_items + Threads * Run - 1) / (Threads * Run) * 32 * Run;
    own_first = own_team * piece_items + (threadIdx.x & (team - 1)) * Run * runs;
    const int piece_end = min((own_team + 1) * piece_items, count);
    own_last = min(own_first + Run * runs, piece_end);
    stripe_first = own_team * piece_items + (threadIdx.x & (team - 1)) * Run;
    stripes = ((piece_end - stripe_first) / Run + team - 1) >> shift;
  }

  // Where order does not matter, a team's threads take runs in turn, so that their loads coalesce.
  template <class Body>
  FL_INLINE void each_stripe(const Body& body) const {
#pragma unroll 4
    for (int k = 0; k < stripes; ++k) body(tile<1, Run, 1, true>{start + stripe_first + k * team * Run, 0});
  }

  FL_INLINE bool is_last() const { return threadIdx.x == 0 && blockIdx.x == 0; }

  // Calls `body(i, piece)` in one thread of each team, with the position of its first item.
  template <class Body>
  FL_INLINE void each_piece(const Body& body) const {
    if ((threadIdx.x & (team - 1)) == 0 && own_first < count) body(start + own_first, piece);
  }

  template <class... Scan>
  FL_INLINE void carry(Scan&... scans) const {
    (carry_one(scans), ...);
  }

 private:
  template <class Scan>
  FL_INLINE void carry_one(Scan& scan) const {
    const int lanes = min(team, 32);
    const auto scanned = scan_lanes(scan, scan.now, lanes);
    scan.before = before_lane(scanned, lanes);
    scan.total = from_lane(scanned, lane() | (lanes - 1));
    if (team <= 32) return;

    __shared__ typename Scan::state totals[warps];
    if (lane() == 0) totals[warp] = scan.total;
    __syncthreads();
    const int first = warp & -(team / 32);
    scan.total = {};
#pragma unroll 1
    for (int other = first; other < first + team / 32; ++other) {
      if (other == warp) scan.before = scan.join(scan.total, scan.before);
      scan.total = scan.join(scan.total, totals[other]);
    }
  }
};

}  // namespace fuselage::parts
