// One thread's state in a scan. It folds its own items, a `carry` tells it what came before them, and it replays them.
#pragma once

#include "fusion/kernels/common/types.hpp"

namespace fuselage::parts {

// The fold of some neighbouring items. It may be empty, so an operator needs no identity.
template <class T>
struct alignas(alignof(T) > 4 ? alignof(T) : 4) aggregate {
  T value;
  bool any;
  bool closed;  // whether the scan started again within it, so that nothing before it counts
};

// `Inexact` says that the operator rounds floats, so that no total may take in many small values one by one.
template <class T, class Op, bool Restarts, bool Inexact>
struct scan {
  using state = aggregate<T>;
  static constexpr bool restarts = Restarts;
  static constexpr bool inexact = Inexact;

  const Op& op;
  state now{};
  state before{};
  state total{};  // of the row; without rows, of all up to the end of this tile

  // Each is given the item's place in its tile, for a scan that keeps a state in each lane.
  FL_INLINE const T& value(int) const { return now.value; }
  FL_INLINE bool any(int) const { return now.any; }

  FL_INLINE void add(int, const T& item) {
    now.value = now.any ? op(now.value, item) : item;
    now.any = true;
  }

  FL_INLINE void restart(int) {
    now.any = false;
    now.closed = true;
  }

  FL_INLINE void rewind() { now = before; }
  FL_INLINE const state& own_total() const { return now; }

  FL_INLINE state join(state a, const state& b) const {
    if (Restarts && b.closed) return b;
    if (b.any) a.value = a.any ? op(a.value, b.value) : b.value;
    a.any |= b.any;
    return a;
  }
};

template <class T, bool Restarts = false, bool Inexact = false, class Op>
FL_INLINE auto scan_with(const Op& op) {
  return scan<T, Op, Restarts, Inexact>{op};
}

}  // namespace fuselage::parts
