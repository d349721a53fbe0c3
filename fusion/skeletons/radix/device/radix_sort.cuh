// A stable radix sort. Step 0 counts every digit, and each later step makes a pass or finds that none is left.
#pragma once

#include "fusion/skeletons/radix/device/radix_pass.cuh"
#include "fusion/skeletons/radix/device/small_sort.cuh"

namespace fuselage::parts {

// Lanes have `copies` columns of counters between them, and two digits share a word. The grid keeps those from
// overflowing.
template <int Digits, int Batch, class Source, class Key>
FL_INLINE void count_digits(const Source& source, i64 size, const Key& key_of, int copies, u64* counts) {
  constexpr int rows = (Digits + 1) / 2 * radix;
  u32* words = reinterpret_cast<u32*>(shared_memory);
  for (int at = threadIdx.x; at < rows * copies; at += pass_threads) words[at] = 0;
  __syncthreads();
  u32* column = words + (lane() & (copies - 1));
  each_item<Batch>(source, size, [&](i64, const auto& item) {
    const auto key = key_of(item);
#pragma unroll
    for (int place = 0; place < Digits; ++place)
      atomicAdd(column + (place / 2 * radix + key.digit(place)) * copies, 1U << place % 2 * 16);
  });
  __syncthreads();
#pragma unroll 1
  for (int place = 0; place < Digits; ++place) {
    const u32* row = words + (place / 2 * radix + threadIdx.x) * copies;
    u32 total = 0;
    for (int k = 0; k < copies; ++k) total += row[(k + lane()) & (copies - 1)] >> place % 2 * 16 & 0xffff;
    if (total != 0) atomicAdd(&counts[place * radix + threadIdx.x], u64(total));
  }
}

template <int Items, bool Whole, int PrefetchBytes, class Buffers, class Key>
FL_INLINE void radix_sort(const launch& now, const Buffers& buffers, const Key& key_of) {
  constexpr int digits = decltype(key_of(buffers.source.read(0)))::digits;
  __shared__ radix_counters counters;
  if (now.is_step(0) && now.runs == 0) {
    if constexpr (Buffers::in_place) return sort_in_one_block<digits>(buffers, key_of, counters);
    if constexpr (!Buffers::in_place) return sort_by_counting<digits>(buffers, key_of, counters);
  }
  auto* header = static_cast<radix_header*>(now.workspace);
  u64* counts = reinterpret_cast<u64*>(header + 1);
  if (now.is_step(0)) return count_digits<digits, Items / 2>(buffers.source, buffers.size, key_of, now.runs, counts);

  items<u64, digits> own_counts;
#pragma unroll
  for (int place = 0; place < digits; ++place) own_counts[place] = counts[place * radix + threadIdx.x];
  varying_digits<digits> varying;
#pragma unroll
  for (int place = 0; place < digits; ++place)
    varying.note(place, !__syncthreads_or(own_counts[place] == buffers.size));
  const int pass = now.step - 1;
  const int passes = buffers.passes_for(varying.passes());
  if (pass >= passes) return;

  const int place = varying.place_of(pass);
  u64* portion_ends = counts + digits * radix;
  const i64 portions = buffers.size / (i64(now.runs) * pass_threads * portion_tiles) + 1;
  const digit_chain chain{portion_ends + threadIdx.x,
                          reinterpret_cast<u32*>(portion_ends + portions * radix) + threadIdx.x,
                          add_threads(counts[place * radix + threadIdx.x]).before, u32(pass)};
  radix_pass<Items, Whole, PrefetchBytes, Buffers, Key>{buffers, key_of, counters, now.runs, pass, passes, place}.run(
      *header, chain);
}

}  // namespace fuselage::parts
