// A stable merge sort. Each pass through memory merges four sorted ranges, in two rounds within shared memory.
#pragma once

#include "fusion/skeletons/merge/device/merge_tile.cuh"
#include "fusion/skeletons/merge/device/splits.cuh"

namespace fuselage::parts {

using four_ranges = range_pair<split<i64>>;

// The four ranges of `length` from `first` on.
FL_INLINE four_ranges four_from(i64 first, i64 length, i64 size) {
  const auto at = [&](int k) { return min(first + k * length, size); };
  return {{{at(0), at(1)}, {at(2), at(3)}}, {{at(1), at(2)}, {at(3), at(4)}}};
}

// Where to cut them so that their merge is cut at `length`. Of the items that lie one stride ahead in each range, the
// first in order has under four strides before it. While that many are left to take, its stride is safe to take.
// Strides are powers of two, so that the searches of neighbouring tiles meet in the cache.
template <class Read, class Before>
FL_INLINE split<split<i64>> split_four(const four_ranges& ranges, i64 length, const Read& read, const Before& before) {
  auto at = bit_cast<items<i64, 4>>(ranges.first);
  const auto ends = bit_cast<items<i64, 4>>(ranges.last);
  for (i64 stride = 1LL << (63 - __clzll(length | 1)); length > 0;) {
    while (length < 4 * stride - 3) stride /= 2;
    items<decltype(read(0)), 4> ahead;
#pragma unroll
    for (int k = 0; k < 4; ++k) ahead[k] = read(min(at[k] + stride, ends[k]) - 1);
    int best = -1;
    auto least = ahead[0];
#pragma unroll
    for (int k = 0; k < 4; ++k) {
      if (at[k] + stride <= ends[k] && (best < 0 || before(ahead[k], least))) best = k, least = ahead[k];
    }
#pragma unroll
    for (int k = 0; k < 4; ++k) at[k] += k == best ? stride : 0;
    length -= stride;
  }
  return bit_cast<split<split<i64>>>(at);
}

// Loads four ranges, and leaves their merge in the tile. If that loses any items, they stay as they came.
template <int Items, class T, class Before, class Origin>
FL_INLINE void merge_four(merge_tile<Items, T, Before>& tile, const four_ranges& wanted, const Origin& origin_for) {
  const auto starts = bit_cast<items<i64, 4>>(wanted.first);
  const auto ends = bit_cast<items<i64, 4>>(wanted.last);
  items<int, 5> edges{};
#pragma unroll
  for (int k = 0; k < 4; ++k) edges[k + 1] = edges[k] + int(ends[k] - starts[k]);
  const auto load = [&] {
#pragma unroll
    for (int k = 0; k < 4; ++k) {
      const i64 shift = starts[k] - edges[k];
#pragma unroll 4
      for (int at = edges[k] + threadIdx.x; at < edges[k + 1]; at += pass_threads)
        start_copy(tile.cells[at], origin_for(shift + at)[shift + at]);
    }
    finish_copies();
  };

  // A thread's results come from one pair, so those of the second pair start on a new thread.
  const int second = (edges[2] + Items - 1) / Items * Items;
  const int end = second + edges[4] - edges[2];
  const bool is_second = tile.own_first >= second;
  range_pair<int> pair = is_second ? range_pair<int>{{edges[2], edges[3]}, {edges[3], edges[4]}}
                                   : range_pair<int>{{0, edges[1]}, {edges[1], edges[2]}};
  load();
  bool is_whole = true;
#pragma unroll 1
  for (int round = 0; round < 2 && is_whole; ++round) {
    tile.count = pair.last.b;
    is_whole = tile.merge(pair, round == 0 && is_second ? second : 0);
    pair = {{0, second}, {edges[2], end}};
  }
  if (!is_whole) load();
}

// Step 0 sorts the tiles. Each two later steps merge ranges of four times the length, or find that they are done.
template <int Items, class Buffers, class Before>
FL_INLINE void merge_sort(const launch& now, const Buffers& buffers, const Before& before) {
  constexpr int tile_items = sorted_tile_items(Items);
  merge_tile<Items, typename Buffers::item, Before> tile{before};
  const int passes = now.runs == 0 ? 1 : buffers.passes_for(1 + quadruplings(tile_items, buffers.size));
  const int pass = now.is_step(0) ? 0 : (now.step + 1) / 2;
  if (pass >= passes) return;

  const i64 first = i64(blockIdx.x) * tile_items;
  const int count = int(min(buffers.size - first, i64(tile_items)));
  if (now.is_step(0)) {
    if (first >= buffers.size) return;
    const range_pair<i64> own{{first, 0}, {first + count, 0}};
    tile.template load<Items>(buffers.source, own);
    if (!tile.sort(count)) tile.template load<0>(buffers.source, own);
  } else {
    const tile_splits<split<i64>> splits{*static_cast<merge_header*>(now.workspace), pass, tile_items};
    const auto ranges_of = [&](i64 number) {
      return four_from((number >> 2 * pass << 2 * pass) * tile_items, i64(tile_items) << 2 * (pass - 1), buffers.size);
    };
    if (now.step % 2 == 1) {
      return buffers.in_room(passes - pass, [&](const auto& origin_for) {
        const auto read = [&](i64 at) { return origin_for(at)[at].item; };
        splits.find(buffers.size, ranges_of,
                    [&](const four_ranges& ranges, i64 length) { return split_four(ranges, length, read, before); });
      });
    }
    if (first >= buffers.size) return;
    const four_ranges wanted = splits.of_tile(blockIdx.x, ranges_of(blockIdx.x));
    merge_four(tile, wanted, [&](i64 at) {
      const cell<typename Buffers::item>* origin = nullptr;
      buffers.in_room(passes - pass, [&](const auto& origin_for) { origin = origin_for(at); });
      return origin;
    });
  }
  buffers.to(pass, passes, [&](const auto& write) { write_cells(tile.cells, first, count, write); });
}

}  // namespace fuselage::parts
