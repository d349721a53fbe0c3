// Step 0 empties the bins, step 1 folds the items into them, and step 2 hands them on.
// Where blocks have bins of their own, those are few, and the last block of step 1 does step 2.
#pragma once

#include "fusion/kernels/cuda/atomic.cuh"
#include "fusion/skeletons/bins/device/binning.hpp"
#include "fusion/skeletons/multipass/device/blocks.cuh"

namespace fuselage::parts {

// Threads have `copies` columns of bins between them, so that they seldom meet.
template <int Batch, int Threads, class Source, class Binning>
FL_INLINE void fold_in_block(const Source& source, i64 size, const Binning& by, int bins, int copies,
                             typename Binning::total* totals) {
  auto* parts = reinterpret_cast<typename Binning::part*>(shared_memory) + copies;
  for (int at = int(threadIdx.x) - copies; at < bins * copies; at += Threads) parts[at] = by.empty;
  __syncthreads();
  auto* column = parts + (threadIdx.x & (copies - 1));
  each_item<Batch, Threads>(source, size, [&](i64, const auto& item) {
    // An atomic count is cheaper than a branch, so an item with no bin is counted in a spare one that is never read.
    if (sizeof *column < sizeof *totals || item.m0 >= 0) by.merge(column[item.m0 * copies], by.share_of(item));
  });
  __syncthreads();
  // Many columns are first folded into 32, by all threads.
  const int columns = min(copies, 32);
  if (copies > columns) {
    for (int at = threadIdx.x; at < bins * 32; at += Threads) {
      auto* own = parts + at / 32 * copies + at % 32;
      auto joined = *own;
      for (int k = 32; k < copies; k += 32) joined = by.join(joined, own[k]);
      *own = joined;
    }
    __syncthreads();
  }
  for (int bin = threadIdx.x; bin < bins; bin += Threads) {
    auto joined = by.empty;
    for (int k = 0; k < columns; ++k) joined = by.join(joined, parts[bin * copies + ((k + lane()) & (columns - 1))]);
    by.merge(totals[bin], typename Binning::total(joined));
  }
}

template <int Batch, int Threads, class Buffers, class Binning>
FL_INLINE void fold_into_bins(const launch& now, const Buffers& buffers, const Binning& by, i64 bins) {
  using total = typename Binning::total;
  auto* totals = static_cast<total*>(now.alternate);
  auto* finished = reinterpret_cast<u32*>(totals + bins);
  i64 bin = i64(blockIdx.x) * Threads + threadIdx.x;
  i64 stride = i64(gridDim.x) * Threads;
  if (is_first(now)) *finished = 0;
  if (now.step == 1 && now.runs == 0) {
    return each_item<1, Threads>(buffers.source, buffers.size, [&](i64, const auto& item) {
      if (item.m0 >= 0) by.merge(totals[item.m0], total(by.share_of(item)));
    });
  }
  if (now.step == 1) {
    fold_in_block<Batch, Threads>(buffers.source, buffers.size, by, int(bins), now.runs, totals);
    if (!is_last_block(finished)) return;
    bin = threadIdx.x;
    stride = Threads;
  }
  for (; bin < bins; bin += stride)
    now.step == 0 ? void(totals[bin] = total(by.empty)) : buffers.consume(bin, totals[bin]);
}

}  // namespace fuselage::parts
