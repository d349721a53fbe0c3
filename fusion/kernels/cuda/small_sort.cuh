// Stable sorts of a few thousand items, in one launch.
#pragma once

#include "fusion/kernels/cuda/radix_tile.cuh"

namespace fuselage::parts {

// One block reads every item before it writes any, so it can work in place.
template <int Digits, class Route, class Key>
FL_INLINE void sort_in_one_block(const Route& route, const Key& key_of, radix_counters& counters) {
  using T = typename Route::item;
  const int count = int(route.size);
  cell<T>* from = parked_cells<T>();
  fill_cells<16>(from, count, route.source, [](int at) { return at; });
#pragma unroll 1
  for (int place = 0; place < Digits; ++place) {
    cell<T>* to = parked_cells<T>() + (place % 2 == 0 ? count : 0);
    order_by_ballots<4>(
        counters, count, [&](int at) { return from[at].item; },
        [&](const T& item) { return key_of(item).digit(place); }, to);
    from = to;
  }
  drain_cells(from, 0, count, route.consume);
}

// How many keys in a row of 32 pass a test. All lanes read the same ones.
template <class K, class Test>
FL_INLINE u32 count_in_row(const cell<K>* row, const Test& test) {
  u32 passed = 0;
#pragma unroll(sizeof(K) == 4 ? 8 : 2)
  for (int at = 0; at < 32; at += 4) {
    const auto four = *reinterpret_cast<const cell<items<K, 4>>*>(row + at);
#pragma unroll
    for (int k = 0; k < 4; ++k) passed += test(four.item[k], at + k);
  }
  return passed;
}

// An item's place is the number of keys that go before its own. Each block parks all the keys, and counts for one row
// of 32 items. That is quadratic work, but it spreads over the whole GPU, and no block waits for another.
template <int Digits, class Route, class Key>
FL_INLINE void sort_by_counting(const Route& route, const Key& key_of, radix_counters& counters) {
  using K = radix_key<Digits>;
  const int count = int(route.size);
  const int first = blockIdx.x * 32;
  if (first >= count) return;
  const auto item = route.source.read(min(first + lane(), count - 1));

  cell<K>* keys = parked_cells<K>();
  if (threadIdx.x < (-count & 31)) keys[count + threadIdx.x] = {K::greatest()};
  const auto read_key = [&](i64 i) { return key_of(route.source.read(i)); };
  fill_cells<16>(keys, count, reader_of<K, Route::light>(read_key, route.source.arrays), [](int at) { return at; });

  const K own = key_of(item);
  u32 before = 0;
  int row = find_warp() * 32;
#pragma unroll 1
  for (; row < first; row += routine_threads)
    before += count_in_row(keys + row, [&](K other, int) { return !(own < other); });
  if (row == first)
    before +=
        count_in_row(keys + row, [&](K other, int at) { return (at < lane()) & !(own < other) & !(other < own); });
#pragma unroll 1
  for (; row < count; row += routine_threads)
    before += count_in_row(keys + row, [&](K other, int) { return other < own; });

  counters.own(lane()) = before;
  __syncthreads();
  if (threadIdx.x < min(count - first, 32)) route.consume(counters.total(), item);
}

}  // namespace fuselage::parts
