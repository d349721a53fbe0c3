// <bit>, <cstring>, <numbers> and std::byte for source functors.
#pragma once

#include "fusion/kernels/common/bits.hpp"
#include "fusion/kernels/user/standard.hpp"

// clang-format off
namespace user {

#ifdef __CUDACC_RTC__
inline size_t strlen(const char* text) { size_t n = 0; while (text[n] != 0) ++n; return n; }
inline int memcmp(const void* a, const void* b, size_t n) {
  for (auto *x = (const uint8_t*)a, *y = (const uint8_t*)b; n > 0; --n, ++x, ++y) if (*x != *y) return *x - *y;
  return 0;
}
inline int strncmp(const char* a, const char* b, size_t n) { for (; n > 0 && *a == *b && *a != 0; --n) ++a, ++b; return n == 0 ? 0 : uint8_t(*a) - uint8_t(*b); }
inline int strcmp(const char* a, const char* b) { return strncmp(a, b, ~size_t(0)); }
inline void* memmove(void* to, const void* from, size_t n) {
  for (size_t k = 0; k < n; ++k) { const size_t i = to < from ? k : n - 1 - k; ((char*)to)[i] = ((const char*)from)[i]; }
  return to;
}
#else
using ::strlen, ::memcmp, ::strncmp, ::strcmp, ::memmove;
#endif

namespace std {

using user::strlen, user::memcmp, user::strncmp, user::strcmp, user::memmove;
using ::fuselage::parts::bit_cast, ::fuselage::parts::popcount, ::fuselage::parts::countl_zero, ::fuselage::parts::countr_zero,
    ::fuselage::parts::rotl, ::fuselage::parts::rotr, ::fuselage::parts::byteswap;

template <class T> int countl_one(T x) { return countl_zero(T(~x)); }
template <class T> int countr_one(T x) { return countr_zero(T(~x)); }
template <class T> int bit_width(T x) { return 8 * int(sizeof(T)) - countl_zero(x); }
template <class T> bool has_single_bit(T x) { return popcount(x) == 1; }
template <class T> T bit_floor(T x) { return x == 0 ? T(0) : T(T(1) << (bit_width(x) - 1)); }
template <class T> T bit_ceil(T x) { return x <= 1 ? T(1) : T(T(1) << bit_width(T(x - 1))); }

enum class byte : unsigned char {};
template <class T> constexpr T to_integer(byte b) { return T(b); }
constexpr byte operator~(byte b) { return byte(~unsigned(b)); }
#define FL_BYTE(symbol, Right) \
  constexpr byte operator symbol(byte a, Right b) { return byte(unsigned(a) symbol unsigned(b)); } \
  constexpr byte& operator symbol##=(byte& a, Right b) { return a = a symbol b; }
FL_BYTE(&, byte) FL_BYTE(|, byte) FL_BYTE(^, byte) FL_BYTE(<<, int) FL_BYTE(>>, int)
#undef FL_BYTE

namespace numbers {
#define FL_NUMBER(name, digits) template <class T> constexpr T name##_v = T(digits); constexpr double name = digits;
FL_NUMBER(e, 2.718281828459045) FL_NUMBER(log2e, 1.4426950408889634) FL_NUMBER(log10e, 0.4342944819032518) FL_NUMBER(pi, 3.141592653589793)
FL_NUMBER(inv_pi, 0.3183098861837907) FL_NUMBER(inv_sqrtpi, 0.5641895835477563) FL_NUMBER(ln2, 0.6931471805599453) FL_NUMBER(ln10, 2.302585092994046)
FL_NUMBER(sqrt2, 1.4142135623730951) FL_NUMBER(sqrt3, 1.7320508075688772) FL_NUMBER(inv_sqrt3, 0.5773502691896257) FL_NUMBER(phi, 1.618033988749895)
#undef FL_NUMBER
}

}  // namespace std
}  // namespace user
// clang-format on
