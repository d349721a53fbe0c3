// <functional>'s operators for source functors, and those of the library's functions that differ from the standard's.
#pragma once

#include "fusion/kernels/common/convert.hpp"
#include "fusion/kernels/common/extremes.hpp"
#include "fusion/kernels/user/traits.hpp"

// clang-format off
namespace user::std {

#define FL_OPERATOR(name, symbol, Result) \
  template <class T = void> struct name { constexpr Result operator()(const T& a, const T& b) const { return a symbol b; } }; \
  template <> struct name<void> { template <class A, class B> constexpr auto operator()(const A& a, const B& b) const { return a symbol b; } };
FL_OPERATOR(plus, +, T) FL_OPERATOR(minus, -, T) FL_OPERATOR(multiplies, *, T) FL_OPERATOR(divides, /, T) FL_OPERATOR(modulus, %, T)
FL_OPERATOR(bit_and, &, T) FL_OPERATOR(bit_or, |, T) FL_OPERATOR(bit_xor, ^, T) FL_OPERATOR(logical_and, &&, bool) FL_OPERATOR(logical_or, ||, bool)
FL_OPERATOR(equal_to, ==, bool) FL_OPERATOR(not_equal_to, !=, bool) FL_OPERATOR(less, <, bool) FL_OPERATOR(less_equal, <=, bool)
FL_OPERATOR(greater, >, bool) FL_OPERATOR(greater_equal, >=, bool)
#undef FL_OPERATOR

}  // namespace user::std

namespace user::fuselage::stl {

template <class T, class A, class B> using operand_t = typename std::conditional_t<std::is_void_v<T>, std::common_type<A, B>, std::type_identity<T>>::type;
template <class T = void, class A, class B> constexpr auto min(const A& a, const B& b) { return operand_t<T, A, B>(std::min<operand_t<T, A, B>>(a, b)); }
template <class T = void, class A, class B> constexpr auto max(const A& a, const B& b) { return operand_t<T, A, B>(std::max<operand_t<T, A, B>>(a, b)); }
template <class T = void> struct minimum { template <class A, class B> constexpr auto operator()(const A& a, const B& b) const { return stl::min<T>(a, b); } };
template <class T = void> struct maximum { template <class A, class B> constexpr auto operator()(const A& a, const B& b) const { return stl::max<T>(a, b); } };

}  // namespace user::fuselage::stl

namespace user::fuselage::functions {

/// A NaN wins, and -0 is below +0. A 16-bit float, which is a class, is compared as a float.
template <bool Lowest, class A, class B> auto extreme(A a, B b) {
  using T = std::conditional_t<std::is_same_v<A, B>, A, decltype(a + b)>;
  if constexpr (std::is_floating_point_v<T> || std::is_class_v<T>) {
    using Real = std::conditional_t<std::is_class_v<T>, float, T>;
    return T(Lowest ? ::fuselage::parts::minimum(Real(a), Real(b)) : ::fuselage::parts::maximum(Real(a), Real(b)));
  } else {
    return (T(a) < T(b)) == Lowest ? T(a) : T(b);
  }
}
template <class A, class B> auto minimum(A a, B b) { return extreme<true>(a, b); }
template <class A, class B> auto maximum(A a, B b) { return extreme<false>(a, b); }
template <class A, class B> auto min(A a, B b) { return extreme<true>(a, b); }
template <class A, class B> auto max(A a, B b) { return extreme<false>(a, b); }
template <class X, class Low, class High> auto clamp(X x, Low low, High high) { return extreme<true>(extreme<false>(x, low), high); }
template <class A, class B> std::common_type_t<A, B> select(bool condition, A a, B b) { return condition ? a : b; }

template <class T, class X> T cast(X x) {
  if constexpr (std::is_integral_v<T> && !std::is_same_v<T, bool> && (std::is_floating_point_v<X> || std::is_class_v<X>)) {
    return ::fuselage::parts::convert<T>(std::conditional_t<std::is_class_v<X>, float, X>(x));
  } else {
    return static_cast<T>(x);
  }
}

}  // namespace user::fuselage::functions
// clang-format on
