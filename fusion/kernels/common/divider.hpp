// Division by an argument, with a multiplier from the host (Granlund and Montgomery, 1994). Dividing by 0 gives 0.
#pragma once

#include "fusion/kernels/common/bits.hpp"

namespace fuselage::parts {

#ifdef __CUDA_ARCH__
FL_INLINE u32 multiply_high(u32 a, u32 b) { return __umulhi(a, b); }
FL_INLINE u64 multiply_high(u64 a, u64 b) { return __umul64hi(a, b); }
#else
FL_INLINE u32 multiply_high(u32 a, u32 b) { return u32(u64(a) * b >> 32); }
FL_INLINE u64 multiply_high(u64 a, u64 b) { return u64(__uint128_t(a) * b >> 64); }
#endif

template <class T>
FL_INLINE T divide_by(T a, T b, T multiplier) {
  const auto dividend = as_unsigned(absolute(a));
  const int log = width<T> - leading_zeros(as_unsigned(absolute(b)) - 1);
  const int first_shift = log == 0 ? 0 : 1;
  const auto high = multiply_high(as_unsigned(multiplier), dividend);
  const T quotient = T((high + ((dividend - high) >> first_shift)) >> (log - first_shift));
  if (b == 0) return 0;
  return is_signed<T> && (a ^ b) >> (width<T> - 1) != 0 ? negate(quotient) : quotient;
}

template <class T>
FL_INLINE T remainder_by(T a, T b, T multiplier) {
  return b == 0 ? 0 : subtract(a, multiply(divide_by(a, b, multiplier), b));
}

}  // namespace fuselage::parts
