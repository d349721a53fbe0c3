// A block goes down its lines step by step. In each, a thread folds its own rows, and then learns from the groups
// above it what came before them.
#pragma once

#include "fusion/kernels/cuda/shared.cuh"
#include "fusion/kernels/cuda/warp.cuh"
#include "fusion/skeletons/tiled/device/strips.cuh"

namespace fuselage::parts {

// A thread's state in a scan, for each of its `Run` lines. Those have their items together, and so share one flag.
template <class T, class Op, int Run>
struct column_scan {
  using state = aggregate<items<T, Run>>;

  const Op& op;
  state now{};
  state before{};
  state passed{};  // all the steps so far
  aggregate<T> total{};

  FL_INLINE const T& value(int item) const { return now.value[item % Run]; }
  FL_INLINE bool any(int) const { return now.any; }

  FL_INLINE void add(int item, const T& next) {
    now.value[item % Run] = now.any ? op(value(item), next) : next;
    now.any |= item % Run == Run - 1;
  }

  FL_INLINE void clear() { now.any = false; }
  FL_INLINE void rewind() { now = before; }
  FL_INLINE void find_total(int line) { total.value = passed.value[line]; }

  FL_INLINE state join(state a, const state& b) const {
    if (!b.any) return a;
#pragma unroll
    for (int k = 0; k < Run; ++k) a.value[k] = a.any ? op(a.value[k], b.value[k]) : b.value[k];
    a.any = true;
    return a;
  }
};

// With `Walks`, a thread has `Runs` rows in each step. Without, there is one step.
template <int Threads, int Run, int Runs, bool Walks>
struct columns : strips<Threads, Run, Runs> {
  using base = strips<Threads, Run, Runs>;
  using base::chunk_rows, base::lanes, base::own_group, base::tile_at;
  static constexpr int run_items = Run;

  typename base::line own = base::line_in(blockIdx.x);
  int groups = Threads / lanes;
  int own_rows = Walks ? Runs : (chunk_rows + groups * Runs - 1) / (groups * Runs) * Runs;
  int top = -groups * own_rows;

  FL_INLINE bool next() { return (top += groups * own_rows) < chunk_rows && base::size > 0; }
  FL_INLINE bool is_last_step() const { return top + groups * own_rows >= chunk_rows; }

  template <class Body>
  FL_INLINE void each_tile(const Body& body) const {
    const int first = top + own_group() * own_rows;
    if constexpr (Walks) return body(tile_at(own, first));
    const int end = min(first + own_rows, own.rows);
    int row = first;
#pragma unroll 1
    for (; row + Runs <= end; row += Runs) body(base::template tile_at<true>(own, row));
    if (row < end) body(tile_at(own, row));
  }

  template <class Scan>
  FL_INLINE void carry(Scan& scan) const {
    using state = typename Scan::state;
    state step = scan.now;
    state before{};
    if (lanes < 32) {
#pragma unroll 1
      for (int distance = lanes; distance < 32; distance *= 2) {
        const state above = from_lane(step, lane() - distance);
        if (lane() >= distance) step = scan.join(above, step);
      }
      before = from_lane(step, lane() - lanes);
      before.any &= lane() >= lanes;
    }
    if (lanes < Threads) {
      // A row of threads is a warp, or a group if that is larger. Its last group has its totals.
      state* totals = reinterpret_cast<state*>(shared_memory);
      const int row_threads = max(lanes, 32);
      __syncthreads();
      totals[threadIdx.x] = step;
      __syncthreads();
      step.any = false;
#pragma unroll 1
      for (int row = 0; row < Threads; row += row_threads) {
        if (row == (threadIdx.x & -row_threads)) before = scan.join(step, before);
        step = scan.join(step, totals[row + row_threads - lanes + (threadIdx.x & (lanes - 1))]);
      }
    }
    scan.before = scan.join(scan.passed, before);
    scan.passed = scan.join(scan.passed, step);
  }
};

template <class T, class Grid, class Op>
FL_INLINE auto scan_columns(const Grid&, const Op& op) {
  return column_scan<T, Op, Grid::run_items>{op};
}

// After the last step, calls `body` for each line, with its place among the thread's and its number among all.
template <class Grid, class Body>
FL_INLINE void each_line(const Grid& grid, const Body& body) {
  if (!grid.is_last_step() || grid.own_group() != 0 || grid.own.rows == 0) return;
#pragma unroll
  for (int line = 0; line < Grid::run_items; ++line) body(line, grid.own.number + line);
}

}  // namespace fuselage::parts
