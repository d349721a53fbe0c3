// A merge of two sequences, and stable sorts of rows.
#pragma once

#include "fusion/skeletons/merge/device/row_tile.cuh"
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

// `now.runs` is the threads for each row.
template <int Items, class Buffers, class Before>
FL_INLINE void sort_rows(const launch& now, const Buffers& buffers, const Before& before, i64 width) {
  const row_tile<Items, typename Buffers::item, Before> tile{before, int(width), now.runs};
  const int room = tile.rows * tile.width;
  const i64 first = i64(blockIdx.x) * room;
  if (first >= buffers.size) return;
  const int count = int(min(i64(room), buffers.size - first));
  tile.sort_rows(buffers.source, first, count);
#pragma unroll 4
  for (int at = threadIdx.x; at < count; at += pass_threads) buffers.consume(first + at, tile.at(at).item);
}

}  // namespace fuselage::parts
