// Stable sorts of a few thousand items, in one launch.
#pragma once

#include "fusion/skeletons/radix/device/radix_tile.cuh"

namespace fuselage::parts {

// One block reads every item before it writes any, so it can work in place.
template <int Digits, class Buffers, class Key>
FL_INLINE void sort_in_one_block(const Buffers& buffers, const Key& key_of, radix_counters& counters) {
  using T = typename Buffers::item;
  const int count = int(buffers.size);
  cell<T>* from = shared_cells<T>();
  fill_cells<16>(from, count, buffers.source, [](int at) { return at; });
#pragma unroll 1
  for (int place = 0; place < Digits; ++place) {
    cell<T>* to = shared_cells<T>() + (place % 2 == 0 ? count : 0);
    order_by_ballots<4>(
        counters, count, [&](int at) { return from[at].item; },
        [&](const T& item) { return key_of(item).digit(place); }, to);
    from = to;
  }
  write_cells(from, 0, count, buffers.consume);
}

// Counts the keys in a row of 32 that pass a test. All lanes read the same ones. Floats are exact at these sizes, and
// their pipe is free while the integers' compares.
template <class K, class Test>
FL_INLINE float count_in_row(const cell<K>* row, const Test& test) {
  items<float, 2> passed{};
#pragma unroll(sizeof(K) == 4 ? 8 : 2)
  for (int at = 0; at < 32; at += 4) {
    const auto four = *reinterpret_cast<const cell<items<K, 4>>*>(row + at);
#pragma unroll
    for (int k = 0; k < 4; ++k) {
      if (test(four.item[k], at + k)) passed[k % 2] += 1;
    }
  }
  return passed[0] + passed[1];
}

// The first warp gets the places of the row at `first`. The keys' last row is filled up with the greatest.
template <class K>
FL_INLINE u32 place_by_comparing(const cell<K>* keys, int count, int first, radix_counters& counters) {
  const K own = keys[first + lane()].item;
  const auto is_lower = [&](K other, int) { return other < own; };
  const auto is_no_higher = [&](K other, int) { return !(own < other); };
  const auto is_earlier_twin = [&](K other, int at) { return (at < lane()) & !(own < other) & !(other < own); };
  float before = 0;
  int row = find_warp() * 32;
#pragma unroll 1
  for (; row < first; row += pass_threads) before += count_in_row(keys + row, is_no_higher);
  if (row == first) before += count_in_row(keys + row, is_earlier_twin);
#pragma unroll 1
  for (; row < count; row += pass_threads) before += count_in_row(keys + row, is_lower);
  counters.own(lane()) = u32(before);
  __syncthreads();
  return counters.total();
}

// Likewise for keys of one digit, which are tallied: those before the row as one warp's, and the rest as the next's.
FL_INLINE u32 place_by_tallying(const cell<radix_key<1>>* keys, int count, int first, radix_counters& counters) {
#pragma unroll 4
  for (int at = threadIdx.x; at < count; at += pass_threads)
    atomicAdd(&counters.of_warp[at >= first][keys[at].item.digit(0)], 1U);
  __syncthreads();
  counters.to_ranks(counters.total());
  const u32 own = keys[first + lane()].item.digit(0);
  return counters.of_warp[1][own] + __popc(lanes_like(own, true) & ((1U << lane()) - 1));
}

// An item's place is the number of keys that go before its own. Each block loads all the keys, and counts for one row
// of 32 items. That is quadratic work, but it spreads over the whole GPU, and no block waits for another.
template <int Digits, class Buffers, class Key>
FL_INLINE void sort_by_counting(const Buffers& buffers, const Key& key_of, radix_counters& counters) {
  using K = radix_key<Digits>;
  const int count = int(buffers.size);
  const int first = blockIdx.x * 32;
  if (first >= count) return;
  const auto item = buffers.source.read(min(first + lane(), count - 1));

  counters.clear();
  cell<K>* keys = shared_cells<K>();
  if (threadIdx.x < (-count & 31)) keys[count + threadIdx.x] = {K::greatest()};
  const auto read_key = [&](i64 i) { return key_of(buffers.source.read(i)); };
  fill_cells<16>(keys, count, reader_of<K, Buffers::light>(read_key, buffers.source.arrays), [](int at) { return at; });

  u32 place = 0;
  if constexpr (Digits == 1) place = place_by_tallying(keys, count, first, counters);
  if constexpr (Digits > 1) place = place_by_comparing(keys, count, first, counters);
  if (threadIdx.x < min(count - first, 32)) buffers.consume(place, item);
}

}  // namespace fuselage::parts
