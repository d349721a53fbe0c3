// Integer arithmetic with no undefined behaviour. Operands have at least 32 bits.
#pragma once

#include "fusion/kernels/common/types.hpp"

namespace fuselage::parts {

template <class T>
constexpr bool is_signed = T(-1) < T(0);

template <class T>
FL_INLINE auto as_unsigned(T x) {
  if constexpr (sizeof(T) == 8) return u64(x);
  if constexpr (sizeof(T) != 8) return u32(x);
}

// Overflow wraps.
// clang-format off
template <class T> FL_INLINE T add(T a, T b) { return T(as_unsigned(a) + as_unsigned(b)); }
template <class T> FL_INLINE T subtract(T a, T b) { return T(as_unsigned(a) - as_unsigned(b)); }
template <class T> FL_INLINE T multiply(T a, T b) { return T(as_unsigned(a) * as_unsigned(b)); }
template <class T> FL_INLINE T negate(T a) { return subtract(T(0), a); }
template <class T> FL_INLINE T absolute(T a) { return is_signed<T> && a < T(1) ? negate(a) : a; }
// clang-format on

// Dividing by 0 gives 0.
template <class T>
FL_INLINE T divide(T a, T b) {
  if (is_signed<T> && b == T(-1)) return negate(a);
  return b == 0 ? 0 : a / b;
}

template <class T>
FL_INLINE T remainder(T a, T b) {
  return b == 0 || (is_signed<T> && b == T(-1)) ? 0 : a % b;
}

// A count that is negative or too long shifts everything out.
template <class T, class Count>
FL_INLINE T shift_left(T a, Count count) {
  return as_unsigned(count) < 8 * sizeof(T) ? T(as_unsigned(a) << count) : 0;
}

template <class T, class Count>
FL_INLINE T shift_right(T a, Count count) {
  if (as_unsigned(count) < 8 * sizeof(T)) return a >> count;
  return is_signed<T> ? a >> (8 * sizeof(T) - 1) : 0;
}

}  // namespace fuselage::parts
