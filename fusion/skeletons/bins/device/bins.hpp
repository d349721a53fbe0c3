// Step 0 empties the bins, step 1 folds the items into them, and step 2 hands them on.
#pragma once

#include "fusion/kernels/cpu/atomic.hpp"
#include "fusion/skeletons/bins/device/binning.hpp"
#include "fusion/skeletons/multipass/device/tasks.hpp"

namespace fuselage::parts {

template <int, int, class Buffers, class Binning>
FL_INLINE void fold_into_bins(const task& work, const launch& now, const Buffers& buffers, const Binning& by,
                              i64 bins) {
  using total = typename Binning::total;
  auto* totals = static_cast<total*>(now.alternate);
  const share own = share_of(work, now.step == 1 ? buffers.size : bins);
  if (now.step != 1) {
    for (i64 bin = own.first; bin < own.last; ++bin)
      now.step == 0 ? void(totals[bin] = total(by.empty)) : buffers.consume(bin, totals[bin]);
    return;
  }

  auto* parts = now.runs != 0 ? static_cast<total*>(work.shared_memory) : nullptr;
  for (i64 bin = 0; parts != nullptr && bin < bins; ++bin) parts[bin] = total(by.empty);
  for (i64 i = own.first; i < own.last; ++i) {
    const auto item = buffers.source.read(i);
    if (item.m0 < 0) continue;
    const total added(by.share_of(item));
    parts != nullptr ? void(parts[item.m0] = by.join(parts[item.m0], added)) : by.merge(totals[item.m0], added);
  }
  for (i64 bin = 0; parts != nullptr && bin < bins; ++bin) by.merge(totals[bin], parts[bin]);
}

}  // namespace fuselage::parts
