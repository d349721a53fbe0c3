// From floats to integers: saturating, with NaN as 0.
#pragma once

#include "fusion/kernels/common/types.hpp"

namespace fuselage::parts {

template <class To, class From>
FL_INLINE To convert(From x) {
  constexpr To lowest = To(-1) < To(0) ? To(1ULL << (8 * sizeof(To) - 1)) : To(0);
  constexpr To highest = To(~lowest);
  if (x >= From(highest)) return highest;
  if (x <= From(lowest)) return lowest;
  return x == x ? To(x) : To(0);
}

#ifdef __CUDA_ARCH__
// The instruction does all that, but only between these types.
template <>
FL_INLINE int convert<int>(float x) {
  return __float2int_rz(x);
}
#endif

}  // namespace fuselage::parts
