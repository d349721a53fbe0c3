// As much of the standard library as a source functor gets. A GPU has none, and the CPU's kernels keep to the same.
#pragma once

#include "fusion/kernels/common/types.hpp"

#ifndef __CUDA_ARCH__
#include <assert.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#endif

#ifndef __CUDACC__
#define __host__
#define __device__
#define __forceinline__ inline
#define __shared__ static thread_local
#endif

// clang-format off
#ifdef __CUDACC_RTC__
// What the host's INFINITY, HUGE_VAL and NAN expand to.
#define __builtin_inff() __builtin_bit_cast(float, 0x7f800000)
#define __builtin_huge_valf() __builtin_inff()
#define __builtin_huge_val() double(__builtin_inff())
#define __builtin_nanf(payload) __builtin_bit_cast(float, 0x7fc00000)

// Integers and mixed operands are taken as doubles.
#define FL_PROMOTED(name) \
  template <class... X> auto name(X... x) -> decltype((double(x), ...)) requires(sizeof...(X) > 1 || requires { ((x % x), ...); }) { \
    return name(double(x)...); \
  }
FL_PROMOTED(acos) FL_PROMOTED(asin) FL_PROMOTED(atan) FL_PROMOTED(atan2) FL_PROMOTED(cbrt) FL_PROMOTED(ceil) FL_PROMOTED(copysign)
FL_PROMOTED(cos) FL_PROMOTED(cosh) FL_PROMOTED(erf) FL_PROMOTED(erfc) FL_PROMOTED(exp) FL_PROMOTED(exp2) FL_PROMOTED(fabs)
FL_PROMOTED(floor) FL_PROMOTED(fma) FL_PROMOTED(fmax) FL_PROMOTED(fmin) FL_PROMOTED(fmod) FL_PROMOTED(hypot) FL_PROMOTED(lgamma)
FL_PROMOTED(log) FL_PROMOTED(log10) FL_PROMOTED(log1p) FL_PROMOTED(log2) FL_PROMOTED(pow) FL_PROMOTED(round) FL_PROMOTED(sin)
FL_PROMOTED(sinh) FL_PROMOTED(sqrt) FL_PROMOTED(tan) FL_PROMOTED(tanh) FL_PROMOTED(tgamma) FL_PROMOTED(trunc)
#undef FL_PROMOTED
#endif

namespace user {

inline namespace integers {
using int8_t = signed char; using uint8_t = unsigned char; using int16_t = short; using uint16_t = unsigned short;
using int32_t = int; using uint32_t = unsigned; using int64_t = long; using uint64_t = unsigned long;
using size_t = unsigned long; using ptrdiff_t = long; using uintptr_t = unsigned long; using uint = unsigned;
}

namespace std {

using namespace integers;
using ::abs, ::acos, ::acosh, ::asin, ::asinh, ::atan, ::atan2, ::atanh, ::cbrt, ::ceil, ::copysign, ::cos, ::cosh,
    ::erf, ::erfc, ::exp, ::exp2, ::expm1, ::fabs, ::fdim, ::floor, ::fma, ::fmax, ::fmin, ::fmod, ::frexp, ::hypot,
    ::isfinite, ::isinf, ::isnan, ::ldexp, ::lgamma, ::llround, ::log, ::log10, ::log1p, ::log2, ::logb, ::lround,
    ::memcpy, ::modf, ::nearbyint, ::nextafter, ::pow, ::printf, ::remainder, ::rint, ::round, ::signbit, ::sin, ::sinh,
    ::sqrt, ::tan, ::tanh, ::tgamma, ::trunc;

template <class T> constexpr const T& min(const T& a, const T& b) { return b < a ? b : a; }
template <class T> constexpr const T& max(const T& a, const T& b) { return a < b ? b : a; }
template <class T> constexpr const T& clamp(const T& x, const T& low, const T& high) { return std::min(std::max(x, low), high); }
template <class T> constexpr void swap(T& a, T& b) { const T first = a; a = b; b = first; }

template <class T>
struct numeric_limits {
  static constexpr T lowest() { return T(-1) < T(0) ? T(1ULL << (8 * sizeof(T) - 1)) : T(0); }
  static constexpr T min() { return lowest(); }
  static constexpr T max() { return T(~lowest()); }
};

template <class T>
struct float_limits {
  static constexpr bool is_double = sizeof(T) == 8;
  static constexpr T min() { return is_double ? 0x1p-1022 : 0x1p-126; }
  static constexpr T max() { return is_double ? 0x1.fffffffffffffp1023 : 0x1.fffffep127; }
  static constexpr T lowest() { return -max(); }
  static constexpr T epsilon() { return is_double ? 0x1p-52 : 0x1p-23; }
  static constexpr T infinity() { return __builtin_huge_valf(); }
  static constexpr T quiet_NaN() { return __builtin_nanf(""); }
};
template <> struct numeric_limits<float> : float_limits<float> {};
template <> struct numeric_limits<double> : float_limits<double> {};

}  // namespace std

namespace cuda { namespace std = user::std; }

namespace fuselage {

using namespace std;
namespace stl { using namespace std; }

struct thread {
  int number, local, count, size;

  int64_t index() const { return int64_t(number) * size + local; }
  int local_index() const { return local; }
  int block_index() const { return number; }
  int block_size() const { return size; }
  int block_count() const { return count; }
};

}  // namespace fuselage

namespace fl = fuselage;
namespace stl = fuselage::stl;
namespace thrust = fuselage::stl;

}  // namespace user
// clang-format on
