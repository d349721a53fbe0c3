// A merge of two sequences, and stable sorts of rows.
#pragma once

#include "fusion/skeletons/merge/device/merge_tile.cuh"
#include "fusion/skeletons/merge/device/splits.cuh"

namespace fuselage::parts {

// The source is one sorted range up to `middle`, and another from there on.
template <int Items, class Buffers, class Before>
FL_INLINE void merge(const launch& now, const Buffers& buffers, const Before& before, i64 middle) {
  merge_tile<Items, typename Buffers::item, Before, true> tile{before, middle};
  const i64 first = i64(blockIdx.x) * tile.size;
  range_pair<i64> wanted{{0, middle}, {middle, buffers.size}};
  if (now.runs != 0) {
    const tile_splits<i64> splits{*static_cast<merge_header*>(now.workspace), 0, tile.size};
    if (now.step == 0) {
      splits.find(
          buffers.size, [&](i64) { return wanted; },
          [&](const auto& pair, i64 length) {
            return pair.template split_at<Items * pass_threads>(length, buffers.source.read, before);
          });
      return;
    }
    if (first >= buffers.size) return;
    wanted = splits.of_tile(blockIdx.x, wanted);
  }
  if (wanted.size() == 0) return;
  // If the merge loses any items, they go on as they came.
  if (!tile.merge(tile.template load<Items>(buffers.source, wanted), 0)) tile.template load<0>(buffers.source, wanted);
  write_cells(tile.cells, first, tile.count, buffers.consume);
}

// Each row has `now.runs` threads, a power of two, and their cells. So a narrow row is sorted in one thread's
// registers, and no merge mixes two rows.
template <int Items, class Buffers, class Before>
FL_INLINE void sort_rows(const launch& now, const Buffers& buffers, const Before& before, i64 row_width) {
  using T = typename Buffers::item;
  merge_tile<Items, T, Before> tile{before};
  const int width = int(row_width);
  const int pitch = now.runs * Items;
  const int room = pass_threads / now.runs * width;
  const i64 first = i64(blockIdx.x) * room;
  if (first >= buffers.size) return;
  const int count = int(min(i64(room), buffers.size - first));
  tile.count = int(threadIdx.x) / now.runs * pitch + width;

  // Within a tile, a float divides exactly.
  const float reciprocal = 1.0f / float(width);
  const auto cell_at = [&](int at) -> cell<T>& {
    return tile.cells[at + int((float(at) + 0.5f) * reciprocal) * (pitch - width)];
  };
  // Rows past the end are filled with the last item, as the comparator must meet only real ones.
  const auto load = [&] {
    constexpr int batch = Buffers::light && sizeof(T) <= 8 ? 8 : 1;
#pragma unroll 1
    for (int start = threadIdx.x; start < room; start += batch * pass_threads) {
      items<T, batch> loaded;
#pragma unroll
      for (int k = 0; k < batch; ++k) loaded[k] = buffers.source.read(first + min(start + k * pass_threads, count - 1));
#pragma unroll
      for (int k = 0; k < batch; ++k) {
        if (start + k * pass_threads < room) cell_at(start + k * pass_threads) = {loaded[k]};
      }
    }
    __syncthreads();
  };
  load();
  if (!tile.sort(width)) load();
#pragma unroll 4
  for (int at = threadIdx.x; at < count; at += pass_threads) buffers.consume(first + at, cell_at(at).item);
}

}  // namespace fuselage::parts
