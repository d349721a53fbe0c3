// <cmath> for source functors, with C++'s rule for result types. CUDA's own overloads differ: pow(float, int) is a
// float.
#pragma once

#include "fusion/kernels/user/macros.hpp"

// clang-format off
namespace user::standard_math {

template <class T> constexpr bool is_real = false;
template <> constexpr bool is_real<float> = true;
template <> constexpr bool is_real<double> = true;

/// Integers are taken as doubles.
float as_real(float);
double as_real(double);
template <class T> requires requires(T x) { x % x; } double as_real(T);
#ifndef __CUDACC_RTC__
long double as_real(long double);
#endif
template <class... X> using real_t = decltype((as_real(*static_cast<X*>(nullptr)) + ...));

#define FL_MATH_FUNCTIONS(F) \
  F(acos) F(acosh) F(asin) F(asinh) F(atan) F(atan2) F(atanh) F(cbrt) F(ceil) F(copysign) F(cos) F(cosh) F(erf) F(erfc) F(exp) \
  F(exp2) F(expm1) F(fabs) F(fdim) F(floor) F(fma) F(fmax) F(fmin) F(fmod) F(hypot) F(ilogb) F(lgamma) F(llrint) F(llround) F(log) \
  F(log10) F(log1p) F(log2) F(logb) F(lrint) F(lround) F(nearbyint) F(nextafter) F(pow) F(remainder) F(rint) F(round) F(sin) \
  F(sinh) F(sqrt) F(tan) F(tanh) F(tgamma) F(trunc)
#define FL_MATH(name) \
  using ::name##f; \
  template <class... X, class T = real_t<X...>> constexpr auto name(X... x) { return ::name(T(x)...); }
FL_MATH_FUNCTIONS(FL_MATH)
#undef FL_MATH

using ::abs, ::labs, ::llabs, ::frexp, ::frexpf, ::ldexpf, ::modf, ::modff, ::remquo;
template <class X, class T = real_t<X>> constexpr T ldexp(X x, int exponent) { return ::ldexp(T(x), exponent); }
template <class X, class T = real_t<X>> constexpr T scalbn(X x, int exponent) { return ::scalbn(T(x), exponent); }
template <class X, class T = real_t<X>> constexpr bool isnan(X x) { return ::isnan(T(x)); }
template <class X, class T = real_t<X>> constexpr bool isinf(X x) { return ::isinf(T(x)); }
template <class X, class T = real_t<X>> constexpr bool isfinite(X x) { return ::isfinite(T(x)); }
template <class X, class T = real_t<X>> constexpr bool signbit(X x) { return ::signbit(T(x)); }
template <class X, class T = real_t<X>> constexpr bool isnormal(X x) { return ::isfinite(T(x)) && ::fabs(T(x)) >= T(sizeof(T) == 4 ? 0x1p-126 : 0x1p-1022); }

}  // namespace user::standard_math

namespace user {

#define FL_USE(name) using standard_math::name;
FL_MATH_FUNCTIONS(FL_USE) FL_USE(ldexp) FL_USE(scalbn) FL_USE(isnan) FL_USE(isinf) FL_USE(isfinite) FL_USE(signbit) FL_USE(isnormal)
#undef FL_USE

#ifdef __CUDACC__
// CUDA's own take fewer pairs of types than the host's stand-ins, and give an int for two shorts.
template <class A, class B> constexpr auto min(A a, B b) {
  using T = decltype(false ? A(a) : B(b));
  if constexpr (standard_math::is_real<T>) return ::fmin(T(a), T(b));
  else return b < a || a != a ? T(b) : T(a);
}
template <class A, class B> constexpr auto max(A a, B b) {
  using T = decltype(false ? A(a) : B(b));
  if constexpr (standard_math::is_real<T>) return ::fmax(T(a), T(b));
  else return a < b || a != a ? T(b) : T(a);
}
#endif

}  // namespace user
// clang-format on
