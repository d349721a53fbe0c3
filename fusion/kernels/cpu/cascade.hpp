// Cascade summation: values are joined 16 at a time, then 16 such groups, and so on, all in their order.
// The rounding error of a float sum then grows with the logarithm of its length, and not with the length.
#pragma once

#include "fusion/kernels/common/types.hpp"

namespace fuselage::parts {

constexpr int cascade_levels = 4;

// A `State` starts out empty. With one level, this is a plain left fold.
template <class State, int Levels = cascade_levels>
struct cascade {
  State levels[Levels];

  // `added` counts the values so far, this one included.
  template <class Fold>
  FL_INLINE void add(const Fold& fold, const State& next, u64 added) {
    levels[0] = fold.join(levels[0], next);
    for (int level = 1; level < Levels && added % 16 == 0; ++level, added /= 16) {
      levels[level] = fold.join(levels[level], levels[level - 1]);
      levels[level - 1] = {};
    }
  }

  template <class Fold>
  FL_INLINE State total(const Fold& fold) const {
    State all = levels[0];
    for (int level = 1; level < Levels; ++level) all = fold.join(levels[level], all);
    return all;
  }
};

}  // namespace fuselage::parts
