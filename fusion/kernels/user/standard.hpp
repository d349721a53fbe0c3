// What every source functor gets of the standard library. A GPU has none, and the CPU's kernels keep to the same.
#pragma once

#include "fusion/kernels/common/types.hpp"
#include "fusion/kernels/user/math.hpp"

// clang-format off
namespace user {

inline namespace integers {
using int8_t = signed char; using uint8_t = unsigned char; using int16_t = short; using uint16_t = unsigned short;
using int32_t = int; using uint32_t = unsigned; using int64_t = long; using uint64_t = unsigned long;
using int_least8_t = int8_t; using uint_least8_t = uint8_t; using int_least16_t = short; using uint_least16_t = uint16_t;
using int_least32_t = int; using uint_least32_t = unsigned; using int_least64_t = long; using uint_least64_t = uint64_t;
using int_fast8_t = int8_t; using uint_fast8_t = uint8_t; using int_fast16_t = long; using uint_fast16_t = uint64_t;
using int_fast32_t = long; using uint_fast32_t = uint64_t; using int_fast64_t = long; using uint_fast64_t = uint64_t;
using size_t = uint64_t; using ptrdiff_t = long; using intptr_t = long; using uintptr_t = uint64_t; using intmax_t = long;
using uintmax_t = uint64_t; using ssize_t = long; using uint = unsigned; using ushort = uint16_t; using ulong = uint64_t;
}

/// What a pointer points at, if that is no element.
struct unknown;
/// Asks a struct for no constructor of its own, as its members are about to be set.
struct blank {};

namespace std {

using namespace integers;
using namespace standard_math;
using ::memcpy, ::memset, ::printf, ::std::initializer_list;
using nullptr_t = decltype(nullptr);

template <class T> struct remove_reference { using type = T; };
template <class T> struct remove_reference<T&> { using type = T; };
template <class T> struct remove_reference<T&&> { using type = T; };
template <class T> using remove_reference_t = typename remove_reference<T>::type;
template <class T> constexpr remove_reference_t<T>&& move(T&& x) { return static_cast<remove_reference_t<T>&&>(x); }
template <class T> constexpr T&& forward(remove_reference_t<T>& x) { return static_cast<T&&>(x); }
template <class T> constexpr void swap(T& a, T& b) { const T first = a; a = b; b = first; }
template <class T, size_t N> constexpr void swap(T (&a)[N], T (&b)[N]) { for (size_t i = 0; i < N; ++i) std::swap(a[i], b[i]); }

struct by_less { template <class A, class B> constexpr bool operator()(const A& a, const B& b) const { return a < b; } };
template <class T, class Less = by_less> constexpr const T& min(const T& a, const T& b, Less less = {}) { return less(b, a) ? b : a; }
template <class T, class Less = by_less> constexpr const T& max(const T& a, const T& b, Less less = {}) { return less(a, b) ? b : a; }
template <class T> constexpr T min(initializer_list<T> all) { T best = *all.begin(); for (const T& x : all) best = std::min(best, x); return best; }
template <class T> constexpr T max(initializer_list<T> all) { T best = *all.begin(); for (const T& x : all) best = std::max(best, x); return best; }
template <class T> constexpr const T& clamp(const T& x, const T& low, const T& high) { return std::min(std::max(x, low), high); }

template <class T>
struct numeric_limits {
  static constexpr bool is_specialized = true, is_integer = true, is_exact = true, is_signed = T(-1) < T(0);
  static constexpr bool has_infinity = false, has_quiet_NaN = false, is_iec559 = false;
  static constexpr int radix = 2, digits = T(2) == T(1) ? 1 : 8 * int(sizeof(T)) - is_signed, digits10 = digits * 30103 / 100000;
  static constexpr T max() { return T(((T(1) << (digits - 1)) - 1) * 2 + 1); }
  static constexpr T lowest() { return is_signed ? T(-1 - max()) : T(0); }
  static constexpr T min() { return lowest(); }
  static constexpr T epsilon() { return 0; }
  static constexpr T infinity() { return 0; }
  static constexpr T quiet_NaN() { return 0; }
  static_assert(!__is_class(T) && !__is_enum(T), "fuselage: a kernel has std::numeric_limits only of numbers. Write the value out.");
};

template <class T>
struct float_limits {
  static constexpr bool is_specialized = true, is_integer = false, is_exact = false, is_signed = true;
  static constexpr bool has_infinity = true, has_quiet_NaN = true, is_iec559 = true, is_double = sizeof(T) == 8;
  static constexpr int radix = 2, digits = is_double ? 53 : 24, digits10 = is_double ? 15 : 6, max_digits10 = is_double ? 17 : 9;
  static constexpr int max_exponent = is_double ? 1024 : 128, min_exponent = 3 - max_exponent;
  static constexpr T min() { return is_double ? 0x1p-1022 : 0x1p-126; }
  static constexpr T denorm_min() { return min() * epsilon(); }
  static constexpr T max() { return is_double ? 0x1.fffffffffffffp1023 : 0x1.fffffep127; }
  static constexpr T lowest() { return -max(); }
  static constexpr T epsilon() { return is_double ? 0x1p-52 : 0x1p-23; }
  static constexpr T infinity() { return __builtin_inff(); }
  static constexpr T quiet_NaN() { return __builtin_nanf(""); }
};
template <> struct numeric_limits<float> : float_limits<float> {};
template <> struct numeric_limits<double> : float_limits<double> {};
template <class T> struct numeric_limits<const T> : numeric_limits<T> {};

}  // namespace std

namespace cuda { namespace std = user::std; }

namespace fuselage {

// Argument-dependent lookup does not look in these, so an unqualified `min` is CUDA's, as it is on the host.
namespace functions { using namespace std; }
using namespace functions;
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
