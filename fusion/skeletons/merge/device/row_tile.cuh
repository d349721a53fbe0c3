// Short rows that a block sorts in its shared memory.
#pragma once

#include "fusion/skeletons/merge/device/merge_tile.cuh"

namespace fuselage::parts {

// Each row has `threads` threads, a power of two, and their cells. So a narrow row is sorted in one thread's registers,
// and no merge mixes two rows.
template <int Items, class T, class Before>
struct row_tile {
  const Before& before;
  int width;
  int threads;
  int rows = pass_threads / threads;
  float reciprocal = 1.0f / float(width);

  FL_INLINE cell<T>& at(int row, int column) const { return shared_cells<T>()[row * threads * Items + column]; }

  // By its place among all the tile's items. For so few, a float divides exactly.
  FL_INLINE cell<T>& at(int place) const {
    return shared_cells<T>()[place + int((float(place) + 0.5f) * reciprocal) * (threads * Items - width)];
  }

  // Sorts the `count` items from `first` on. Rows past those are filled with the last item, as the comparator must meet
  // only real ones.
  template <class Source>
  FL_INLINE void sort_rows(const Source& source, i64 first, int count) const {
    sort(
        source, threadIdx.x, rows * width, pass_threads, [&](int place) { return first + min(place, count - 1); },
        [&](int place) -> cell<T>& { return at(place); });
  }

  // Each of the tile's rows is a column of the source: items `stride` apart, from `start_of(row)` on. Neighbouring
  // threads read neighbouring columns.
  template <class Source, class Start>
  FL_INLINE void sort_columns(const Source& source, const Start& start_of, i64 stride) const {
    const int row = threadIdx.x & (rows - 1);
    const i64 start = start_of(row);
    sort(
        source, threadIdx.x / rows, width, threads, [&](int column) { return start + min(column, width - 1) * stride; },
        [&](int column) -> cell<T>& { return at(row, column); });
  }

 private:
  // A thread loads the items that are numbered from `first` to `end`, `step` apart.
  template <class Source, class Position, class Cell>
  FL_INLINE void sort(const Source& source, int first, int end, int step, const Position& position_of,
                      const Cell& cell_of) const {
    const auto load = [&] {
      constexpr int batch = Source::light && sizeof(T) <= 8 ? (Items < 8 ? Items : 8) : 1;
#pragma unroll 1
      for (int start = first; start < end; start += batch * step) {
        items<T, batch> loaded;
#pragma unroll
        for (int k = 0; k < batch; ++k) loaded[k] = source.read(position_of(start + k * step));
#pragma unroll
        for (int k = 0; k < batch; ++k) {
          if (start + k * step < end) cell_of(start + k * step) = {loaded[k]};
        }
      }
      __syncthreads();
    };
    merge_tile<Items, T, Before> tile{before};
    tile.count = (int(threadIdx.x) & -threads) * Items + width;
    load();
    // If the sort loses any items, they stay as they came.
    if (!tile.sort(width)) load();
  }
};

}  // namespace fuselage::parts
