// Bit operations, each within its operand's own width.
#pragma once

#include "fusion/kernels/common/integers.hpp"

namespace fuselage::parts {

template <class T>
constexpr int width = 8 * sizeof(T);

template <class T>
FL_INLINE auto zero_extend(T x) {
  using word = decltype(as_unsigned(x));
  return word(x) & ~word(0) >> (width<word> - width<T>);
}

// clang-format off
#ifdef __CUDACC__
FL_INLINE int ones(u32 x) { return __popc(x); }
FL_INLINE int ones(u64 x) { return __popcll(x); }
FL_INLINE int leading_zeros(u32 x) { return __clz(x); }
FL_INLINE int leading_zeros(u64 x) { return __clzll(x); }
FL_INLINE u32 swap_bytes(u32 x) { return __byte_perm(x, 0, 0x0123); }
FL_INLINE u32 reverse_bits(u32 x) { return __brev(x); }
#else
FL_INLINE int ones(u64 x) { return __builtin_popcountll(x); }
FL_INLINE int leading_zeros(u32 x) { return x == 0 ? 32 : __builtin_clz(x); }
FL_INLINE int leading_zeros(u64 x) { return x == 0 ? 64 : __builtin_clzll(x); }
FL_INLINE u32 swap_bytes(u32 x) { return __builtin_bswap32(x); }
FL_INLINE u32 reverse_bits(u32 x) {
  x = (x & 0x55555555U) << 1 | (x >> 1 & 0x55555555U);
  x = (x & 0x33333333U) << 2 | (x >> 2 & 0x33333333U);
  return swap_bytes((x & 0x0f0f0f0fU) << 4 | (x >> 4 & 0x0f0f0f0fU));
}
#endif
FL_INLINE u64 swap_bytes(u64 x) { return u64(swap_bytes(u32(x))) << 32 | swap_bytes(u32(x >> 32)); }
FL_INLINE u64 reverse_bits(u64 x) { return u64(reverse_bits(u32(x))) << 32 | reverse_bits(u32(x >> 32)); }

template <class T> constexpr int spare_bits = sizeof(T) < 4 ? 32 - width<T> : 0;
template <class T> FL_INLINE int popcount(T x) { return ones(zero_extend(x)); }
template <class T> FL_INLINE int countl_zero(T x) { return leading_zeros(zero_extend(x)) - spare_bits<T>; }
template <class T> FL_INLINE int countr_zero(T x) { return popcount(T(~as_unsigned(x) & (as_unsigned(x) - 1))); }
template <class T> FL_INLINE T byteswap(T x) { return T(swap_bytes(as_unsigned(x)) >> spare_bits<T>); }
template <class T> FL_INLINE T bit_reverse(T x) { return T(reverse_bits(as_unsigned(x)) >> spare_bits<T>); }
// clang-format on

template <class T, class Count>
FL_INLINE T rotl(T x, Count count) {
  return T(zero_extend(x) << (u32(count) % width<T>) | zero_extend(x) >> ((0 - u32(count)) % width<T>));
}

template <class T, class Count>
FL_INLINE T rotr(T x, Count count) {
  return rotl(x, 0 - u32(count));
}

}  // namespace fuselage::parts
