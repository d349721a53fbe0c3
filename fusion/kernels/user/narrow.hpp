// The 16-bit floats for source functors, with the arithmetic of their host forms. They also stand for CUDA's.
#pragma once

#include "fusion/kernels/common/narrow.hpp"
#include "fusion/kernels/user/traits.hpp"

// clang-format off
namespace user::fuselage {

template <class T> concept integer = requires(T x) { x % x; };

// As on the host, an unqualified `sqrt` of one finds the functions below, and gives the same type.
namespace narrow {

template <bool IsHalf>
struct narrow_float {
  uint16_t word;

  narrow_float() = default;
  narrow_float(float x) : word(IsHalf ? ::fuselage::parts::to_f16(x) : ::fuselage::parts::to_bf16(x)) {}
  narrow_float(double x) : narrow_float(::fuselage::parts::round_to_odd(x)) {}
  narrow_float(narrow_float<!IsHalf> x) : narrow_float(float(x)) {}
  template <integer T> narrow_float(T x) : narrow_float(double(x)) {}
  operator float() const { return IsHalf ? ::fuselage::parts::from_f16(word) : ::fuselage::parts::from_bf16(word); }

  static narrow_float from_bits(uint16_t bits) { return ::fuselage::parts::bit_cast<narrow_float>(bits); }
  uint16_t bits() const { return word; }
  narrow_float operator+() const { return *this; }
  narrow_float operator-() const { return from_bits(word ^ 0x8000); }
};

#define FL_ARITHMETIC(symbol) \
  template <bool H> narrow_float<H> operator symbol(narrow_float<H> a, narrow_float<H> b) { return float(a) symbol float(b); } \
  template <bool H, integer T> narrow_float<H> operator symbol(narrow_float<H> a, T b) { return float(a) symbol b; } \
  template <bool H, integer T> narrow_float<H> operator symbol(T a, narrow_float<H> b) { return a symbol float(b); } \
  template <bool H, class T> narrow_float<H>& operator symbol##=(narrow_float<H>& a, T b) { return a = a symbol b; }
FL_ARITHMETIC(+) FL_ARITHMETIC(-) FL_ARITHMETIC(*) FL_ARITHMETIC(/)
#undef FL_ARITHMETIC

template <class... X> concept has_narrow = (std::is_one_of<X, narrow_float<true>, narrow_float<false>> || ...);
template <class... X> using sum_t = decltype((std::declval<X>() + ...));
#define FL_MATH(name) \
  template <class... X, class T = standard_math::real_t<X...>> requires has_narrow<X...> constexpr auto name(X... x) { \
    const auto wide = standard_math::name(x...); \
    return std::conditional_t<integer<decltype(+wide)>, decltype(+wide), sum_t<X...>>(wide); \
  }
FL_MATH_FUNCTIONS(FL_MATH)
#undef FL_MATH
template <bool H> narrow_float<H> abs(narrow_float<H> x) { return fabs(x); }

}  // namespace narrow

using half = narrow::narrow_float<true>;
using bfloat16 = narrow::narrow_float<false>;

#define FL_USE(name) using standard_math::name, narrow::name;
FL_MATH_FUNCTIONS(FL_USE) FL_USE(abs)
#undef FL_USE

}  // namespace user::fuselage

namespace user {

template <bool H>
struct std::numeric_limits<fl::narrow::narrow_float<H>> {
  using T = fl::narrow::narrow_float<H>;
  static constexpr bool is_specialized = true, is_integer = false, is_signed = true, has_infinity = true, has_quiet_NaN = true;
  static constexpr int digits = H ? 11 : 8;
  static T min() { return T::from_bits(1 << (digits - 1)); }
  static T denorm_min() { return T::from_bits(1); }
  static T max() { return T::from_bits(infinity().bits() - 1); }
  static T lowest() { return -max(); }
  static T epsilon() { return 1.0F / (1 << (digits - 1)); }
  static T infinity() { return T::from_bits(H ? 0x7c00 : 0x7f80); }
  static T quiet_NaN() { return T::from_bits(0x7fff); }
};

using __half = fl::half;
using __nv_bfloat16 = fl::bfloat16;
using nv_bfloat16 = fl::bfloat16;
inline float __half2float(fl::half x) { return x; }
inline fl::half __float2half(float x) { return x; }
inline fl::half __float2half_rn(float x) { return x; }
inline fl::half __double2half(double x) { return x; }
inline float __bfloat162float(fl::bfloat16 x) { return x; }
inline fl::bfloat16 __float2bfloat16(float x) { return x; }
inline fl::bfloat16 __float2bfloat16_rn(float x) { return x; }
inline fl::bfloat16 __double2bfloat16(double x) { return x; }
template <class T> T __hadd(T a, T b) requires fl::narrow::has_narrow<T> { return a + b; }
template <class T> T __hsub(T a, T b) { return a - b; }
template <class T> T __hmul(T a, T b) { return a * b; }
template <class T> T __hdiv(T a, T b) { return a / b; }
#ifdef __CUDACC_RTC__
using ::__hadd;
#endif

}  // namespace user
// clang-format on
