// Set operations on two sorted ranges: a merge that drops items, and so looks back for where its tiles go.
#pragma once

#include "fusion/kernels/cuda/look_back.cuh"
#include "fusion/skeletons/merge/device/merge_tile.cuh"
#include "fusion/skeletons/merge/device/splits.cuh"

namespace fuselage::parts {

// Moves what the rule keeps of two ranges in shared memory to the front, and counts it. A thread, like a tile, may have
// one item more than its share.
template <set_rule Rule, int Items, class T, class Before>
FL_INLINE int keep_by_rule(const merge_tile<Items, T, Before, true>& tile, const range_pair<int>& pair) {
  static_assert(Items < 32, "each has a bit in a word");
  __shared__ split<int> starts[pass_threads + 1];
  split<int> at = pair.split_between_pairs(min(tile.own_first, pair.size()), tile, tile.before);
  starts[threadIdx.x] = at;
  if (threadIdx.x == 0) starts[pass_threads] = pair.last;
  __syncthreads();
  const split<int> last = starts[threadIdx.x + 1];

  items<T, Items + 1> met;
  u32 kept = 0;
  T a = tile.near(at.a);
  T b = tile.near(at.b);
#pragma unroll
  for (int k = 0; k <= Items; ++k) {
    const bool has_a = at.a < last.a;
    const bool has_b = at.b < last.b;
    const bool takes_a = has_a & !(has_b & tile.before(b, a));
    const bool takes_b = has_b & !(takes_a & tile.before(a, b));
    met[k] = takes_a ? a : b;
    kept |= u32((takes_a || takes_b) && keeps<Rule>(takes_a, takes_b)) << k;
    if (takes_a) a = tile.near(++at.a);
    if (takes_b) b = tile.near(++at.b);
  }

  const block_sum<int> ranks = add_threads(__popc(kept));
  cell<T>* next = tile.cells + ranks.before;
#pragma unroll
  for (int k = 0; k <= Items; ++k) {
    if ((kept >> k & 1) != 0) *next++ = {met[k]};
  }
  return ranks.total;
}

// One thread gives `finish` the result's length. Even from unsorted items, no more are
// kept than there is room for.
template <int Items, set_rule Rule, class Buffers, class Before, class Finish>
FL_INLINE void combine_sets(const launch& now, const Buffers& buffers, const Before& before, i64 middle,
                            const Finish& finish) {
  merge_tile<Items, typename Buffers::item, Before, true> tile{before, middle};
  __shared__ u32 drawn;
  __shared__ i64 kept_before;
  const u32 tiles = max((buffers.size + tile.size - 1) / tile.size, 1LL);
  range_pair<i64> wanted{{0, middle}, {middle, buffers.size}};
  auto* header = static_cast<merge_header*>(now.workspace);
  u32 number = 0;
  if (now.runs != 0) {
    const tile_splits<i64> splits{*header, 0, tile.size};
    if (now.step == 0) {
      splits.find(
          buffers.size, [&](i64) { return wanted; },
          [&](const auto& pair, i64 length) {
            return pair.template split_between_pairs<Items * pass_threads>(length, buffers.source.read, before);
          });
      return;
    }
    if (blockIdx.x >= tiles) return;
    if (threadIdx.x == 0) drawn = atomicAdd(&header->ticket, 1U);
    __syncthreads();
    number = drawn;
    if (tiles > 1) wanted = splits.of_tile(number, wanted);
  }

  const range_pair<int> pair = tile.template load<Items + 1>(buffers.source, wanted);
  const int kept = tile.count > 0 ? keep_by_rule<Rule>(tile, pair) : 0;
  if (threadIdx.x < 32) {
    const auto add = [](i64 a, i64 b) { return a + b; };
    aggregate<i64> earlier{};
    if (tiles > 1) {
      const u64 splits_end = sizeof(merge_header) + tiles * sizeof(split<i64>);
      auto* slots = static_cast<slot<i64>*>(now.workspace) + splits_end / line_bytes + 1;
      earlier = look_back(scan_with<i64>(add), slots, tiles, 1, number, aggregate<i64>{kept, true});
    }
    if (threadIdx.x == 0) kept_before = earlier.any ? earlier.value : 0;
  }
  __syncthreads();
  const i64 room = Rule == set_rule::in_both || Rule == set_rule::in_first_only ? middle : buffers.size;
  const i64 first = min(kept_before, room);
  const i64 last = min(first + kept, room);
  write_cells(tile.cells, first, int(last - first), buffers.consume);
  if (threadIdx.x == 0 && number == tiles - 1) finish(last);
}

}  // namespace fuselage::parts
