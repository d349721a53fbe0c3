// Step 0 empties the bins, step 1 folds the items into them, and step 2 hands them on.
#pragma once

#include "fusion/kernels/common/bins.hpp"
#include "fusion/kernels/cuda/atomic.cuh"
#include "fusion/kernels/cuda/routine.cuh"

namespace fuselage::parts {

// Lanes have `copies` columns of bins between them, so that they seldom meet.
template <int Batch, class Source, class Binning>
FL_INLINE void fold_in_block(const Source& source, i64 size, const Binning& by, int bins, int copies,
                             typename Binning::total* totals) {
  auto* parts = reinterpret_cast<typename Binning::part*>(parking) + copies;
  for (int at = int(threadIdx.x) - copies; at < bins * copies; at += routine_threads) parts[at] = by.empty;
  __syncthreads();
  auto* column = parts + (lane() & (copies - 1));
  each_item<Batch>(source, size, [&](i64, const auto& item) {
    // A count is cheaper than a branch, so it goes to a bin that is never read.
    if (sizeof *column < sizeof *totals || item.m0 >= 0) by.merge(column[item.m0 * copies], by.share_of(item));
  });
  __syncthreads();
  for (int bin = threadIdx.x; bin < bins; bin += routine_threads) {
    auto joined = by.empty;
    for (int k = 0; k < copies; ++k) joined = by.join(joined, parts[bin * copies + ((k + lane()) & (copies - 1))]);
    by.merge(totals[bin], typename Binning::total(joined));
  }
}

template <int Batch, class Route, class Binning>
FL_INLINE void fold_into_bins(const launch& now, const Route& route, const Binning& by, i64 bins) {
  using total = typename Binning::total;
  auto* totals = static_cast<total*>(now.spare);
  if (now.step != 1) {
    for (i64 bin = i64(blockIdx.x) * routine_threads + threadIdx.x; bin < bins; bin += i64(gridDim.x) * routine_threads)
      now.step == 0 ? void(totals[bin] = total(by.empty)) : route.consume(bin, totals[bin]);
  } else if (now.runs != 0) {
    fold_in_block<Batch>(route.source, route.size, by, int(bins), now.runs, totals);
  } else {
    each_item<1>(route.source, route.size, [&](i64, const auto& item) {
      if (item.m0 >= 0) by.merge(totals[item.m0], total(by.share_of(item)));
    });
  }
}

}  // namespace fuselage::parts
