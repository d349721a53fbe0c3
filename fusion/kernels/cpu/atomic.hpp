// Atomic addition, giving the value from before.
#pragma once

#include "fusion/kernels/common/types.hpp"

namespace fuselage::parts {

template <class T>
FL_INLINE T atomic_add(T& item, T amount) {
  if constexpr (requires { amount % amount; }) {
    return __atomic_fetch_add(&item, amount, __ATOMIC_RELAXED);
  } else {
    T before{};
    T after = amount;
    while (!__atomic_compare_exchange(&item, &before, &after, true, __ATOMIC_RELAXED, __ATOMIC_RELAXED))
      after = before + amount;
    return before;
  }
}

}  // namespace fuselage::parts
