// Atomic addition, giving the value from before.
#pragma once

#include "fusion/kernels/common/types.hpp"

namespace fuselage::parts {

template <class T>
FL_INLINE T atomic_add(T& item, T amount) {
  return atomicAdd(&item, amount);
}

FL_INLINE i64 atomic_add(i64& item, i64 amount) { return i64(atomicAdd(reinterpret_cast<u64*>(&item), u64(amount))); }

}  // namespace fuselage::parts
