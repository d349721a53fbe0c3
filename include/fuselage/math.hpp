// Conversions, <cmath> and <bit>. Each takes host numbers, traced values or sequences, and is itself a functor.
#pragma once

#include <bit>
#include <cmath>
#include <concepts>
#include <fuselage/detail/operation.hpp>
#include <fuselage/expr.hpp>

namespace fuselage {

namespace detail::host {

template <class T>
concept word = std::is_integral_v<T> && !std::is_same_v<T, bool> && !wide_integer<T>;

template <word T>
constexpr auto as_unsigned(T x) {
  return static_cast<std::make_unsigned_t<T>>(x);
}

template <class A, class B, class T = std::common_type_t<A, B>>
T extreme(A first, B second, bool lowest) {
  const auto a = static_cast<T>(first);
  const auto b = static_cast<T>(second);
  if constexpr (std::is_floating_point_v<T>) {
    if (std::isnan(a) || std::isnan(b)) return a + b;
    if (a == b) return std::signbit(a) == lowest ? a : b;
  }
  return (a < b) == lowest ? a : b;
}

template <class A, class B>
auto minimum(A a, B b) {
  return extreme(a, b, true);
}
template <class A, class B>
auto maximum(A a, B b) {
  return extreme(a, b, false);
}

template <class T>
auto abs(T x) {
  using result = decltype(+x);
  if constexpr (std::is_floating_point_v<T>) {
    return std::fabs(x);
  } else if constexpr (wide_integer<T>) {
    return x > 0 ? x : static_cast<T>(-static_cast<__uint128_t>(x));
  } else if constexpr (std::is_unsigned_v<T>) {
    return result{x};
  } else {
    return x > T{} ? result{x} : static_cast<result>(0U - as_unsigned(result{x}));
  }
}

template <class T>
auto rsqrt(T x) {
  return 1 / std::sqrt(x);
}

template <class A, class B>
auto hypot(A a, B b) {
  return std::hypot(a, b);
}

template <word T>
int popcount(T x) {
  return std::popcount(as_unsigned(x));
}
template <word T>
int countl_zero(T x) {
  return std::countl_zero(as_unsigned(x));
}
template <word T>
int countr_zero(T x) {
  return std::countr_zero(as_unsigned(x));
}
template <word T, std::integral Count>
T rotl(T x, Count count) {
  return static_cast<T>(std::rotl(as_unsigned(x), static_cast<int>(count & 63)));
}
template <word T, std::integral Count>
T rotr(T x, Count count) {
  return static_cast<T>(std::rotr(as_unsigned(x), static_cast<int>(count & 63)));
}

/// Reverses the order of the groups of `Width` bits.
template <unsigned Width, word T>
T reverse_groups(T x) {
  std::uint64_t result = 0;
  for (unsigned at = 0; at < 8 * sizeof(T); at += Width)
    result = result << Width | (bits_of(x) >> at & ((1U << Width) - 1));
  return static_cast<T>(result);
}

}  // namespace detail::host

// The function in `detail` lets argument-dependent lookup find `sqrt(v)`, as generic code writes it.
// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are names
#define FUSELAGE_FUNCTION(name, code, rule, on_host)                                                        \
  namespace detail {                                                                                        \
  struct host_##name {                                                                                      \
    template <class... X>                                                                                   \
    auto operator()(X... x) const -> decltype(on_host(x...)) {                                              \
      return on_host(x...);                                                                                 \
    }                                                                                                       \
  };                                                                                                        \
  }                                                                                                         \
  inline constexpr detail::operation<detail::op::code, detail::conversion::rule, detail::host_##name> name; \
  namespace detail {                                                                                        \
  template <class... X>                                                                                     \
  requires deferred<X...>                                                                                   \
  auto name(const X&... x) { return fuselage::name(x...); }                                                 \
  }
#define FUSELAGE_CMATH(name) FUSELAGE_FUNCTION(name, name, to_result, std::name)
// NOLINTEND(bugprone-macro-parentheses)

// `minimum` and `maximum` propagate NaN, and order -0 before +0. `fmin` and `fmax` skip NaN.
FUSELAGE_FUNCTION(minimum, minimum, to_result, host::minimum)
FUSELAGE_FUNCTION(maximum, maximum, to_result, host::maximum)
FUSELAGE_FUNCTION(abs, abs, to_result, host::abs)
FUSELAGE_FUNCTION(fabs, abs, to_result, std::fabs)
FUSELAGE_FUNCTION(rsqrt, rsqrt, to_result, host::rsqrt)
FUSELAGE_FUNCTION(remainder, ieee_remainder, to_result, std::remainder)
FUSELAGE_FUNCTION(ldexp, ldexp, with_count, std::ldexp)
FUSELAGE_FUNCTION(isnan, isnan, to_floating, std::isnan)
FUSELAGE_FUNCTION(isinf, isinf, to_floating, std::isinf)
FUSELAGE_FUNCTION(isfinite, isfinite, to_floating, std::isfinite)
FUSELAGE_FUNCTION(signbit, signbit, to_floating, std::signbit)
FUSELAGE_FUNCTION(popcount, popcount, none, host::popcount)
FUSELAGE_FUNCTION(countl_zero, countl_zero, none, host::countl_zero)
FUSELAGE_FUNCTION(countr_zero, countr_zero, none, host::countr_zero)
FUSELAGE_FUNCTION(rotl, rotl, with_count, host::rotl)
FUSELAGE_FUNCTION(rotr, rotr, with_count, host::rotr)
FUSELAGE_FUNCTION(byteswap, byteswap, none, host::reverse_groups<8>)
FUSELAGE_FUNCTION(bit_reverse, bit_reverse, none, host::reverse_groups<1>)
FUSELAGE_CMATH(sqrt)
FUSELAGE_CMATH(cbrt)
FUSELAGE_CMATH(exp)
FUSELAGE_CMATH(exp2)
FUSELAGE_CMATH(expm1)
FUSELAGE_CMATH(log)
FUSELAGE_CMATH(log2)
FUSELAGE_CMATH(log10)
FUSELAGE_CMATH(log1p)
FUSELAGE_CMATH(logb)
FUSELAGE_CMATH(sin)
FUSELAGE_CMATH(cos)
FUSELAGE_CMATH(tan)
FUSELAGE_CMATH(asin)
FUSELAGE_CMATH(acos)
FUSELAGE_CMATH(atan)
FUSELAGE_CMATH(sinh)
FUSELAGE_CMATH(cosh)
FUSELAGE_CMATH(tanh)
FUSELAGE_CMATH(asinh)
FUSELAGE_CMATH(acosh)
FUSELAGE_CMATH(atanh)
FUSELAGE_CMATH(erf)
FUSELAGE_CMATH(erfc)
FUSELAGE_CMATH(tgamma)
FUSELAGE_CMATH(lgamma)
FUSELAGE_CMATH(floor)
FUSELAGE_CMATH(ceil)
FUSELAGE_CMATH(trunc)
FUSELAGE_CMATH(round)
FUSELAGE_CMATH(rint)
FUSELAGE_CMATH(nearbyint)
FUSELAGE_CMATH(pow)
FUSELAGE_CMATH(atan2)
FUSELAGE_CMATH(fmod)
FUSELAGE_CMATH(fmin)
FUSELAGE_CMATH(fmax)
FUSELAGE_CMATH(fdim)
FUSELAGE_CMATH(copysign)
FUSELAGE_CMATH(nextafter)
FUSELAGE_CMATH(fma)
FUSELAGE_FUNCTION(hypot, hypot, to_result, host::hypot)

#undef FUSELAGE_CMATH
#undef FUSELAGE_FUNCTION

template <class A, class B>
auto min(const A& a, const B& b) {
  return minimum(a, b);
}

template <class A, class B>
auto max(const A& a, const B& b) {
  return maximum(a, b);
}

template <class X, class Low, class High>
auto clamp(const X& x, const Low& low, const High& high) {
  return minimum(maximum(x, low), high);
}

namespace detail {

template <class T>
struct cast_to {
  template <class X>
  auto operator()(const X& x) const {
    if constexpr (lazy<X>) {
      return lift("cast", *this, x);
    } else {
      static_assert(same_shape<T, X>,
                    "fuselage: fl::cast keeps an element's shape. Reshape it with fl::map or fl::make.");
      return convert<T, forms_of<X>::has_val>(x);
    }
  }
};

template <primitive T>
struct bit_cast_to {
  template <class X>
  auto operator()(const X& x) const {
    if constexpr (lazy<X>) {
      return lift("bit_cast", *this, x);
    } else {
      static_assert(leaf<X> && sizeof(plain_t<X>) == sizeof(T) && !std::is_same_v<T, bool>,
                    "fuselage: fl::bit_cast joins numbers of one size, and cannot make a bool. Use fl::cast.");
      if constexpr (is_val<X>) {
        return val<T>(from_id{trace_op(op::bit_cast, type_of<T>(), leaf_access::read(x))});
      } else {
        return std::bit_cast<T>(static_cast<plain_t<X>>(x));
      }
    }
  }
};

}  // namespace detail

/// Converts like static_cast, leaf by leaf. A float saturates on its way to an integer, with NaN as 0.
template <class T>
inline constexpr detail::cast_to<T> cast{};

template <class T>
inline constexpr detail::bit_cast_to<T> bit_cast{};

}  // namespace fuselage
