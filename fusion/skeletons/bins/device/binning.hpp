// Items go into bins by atomics. An item is its bin's number, or -1 for none, and what it adds.
#pragma once

#include "fusion/skeletons/multipass/device/launch.hpp"

namespace fuselage::parts {

// A block folds into bins of its own, which hold `Part`s, and then those into the totals.
// `merge` is the atomic form of `join`, for either kind of bin.
template <class Total, class Part, class Share, class Join, class Merge>
struct binning {
  using total = Total;
  using part = Part;

  Part empty;
  const Share& share_of;
  const Join& join;
  const Merge& merge;
};

template <class Total, class Part, class Share, class Join, class Merge>
FL_INLINE auto binning_of(Part empty, const Share& share_of, const Join& join, const Merge& merge) {
  return binning<Total, Part, Share, Join, Merge>{empty, share_of, join, merge};
}

}  // namespace fuselage::parts
