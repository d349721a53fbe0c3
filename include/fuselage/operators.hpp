// C++'s operators on traced values and on sequences, and the same as functors: `fl::plus` and its kin.
#pragma once

#include <fuselage/detail/operation.hpp>
#include <fuselage/expr.hpp>

namespace fuselage {

namespace detail {

/// What a compound assignment can change.
template <class X>
inline constexpr bool is_variable = is_val<X> || is_wide_val<X> || narrow<X> || is_complex<X>;
template <class T>
inline constexpr bool is_variable<vector<T>> = true;
template <class T>
inline constexpr bool is_variable<scalar<T>> = true;
template <class T, std::size_t N>
inline constexpr bool is_variable<tensor<T, N>> = true;

template <op Code, class A, class B>
constexpr void check_precedence() {
  static_assert(
      (Code != op::logical_and && Code != op::logical_or) ||
          !((has_axes<A> && single<B>) || (single<A> && has_axes<B>)),
      "fuselage: `|` binds tighter than && and ||, so this reduces only one side. Write (a && b) | fl::any(), "
      "or fl::logical_and(a, b) to broadcast on purpose.");
}

}  // namespace detail

// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are names and operator tokens
#define FUSELAGE_UNARY(symbol, name, code, rule)                                                            \
  namespace detail {                                                                                        \
  struct host_##name {                                                                                      \
    template <class A>                                                                                      \
    static constexpr bool is_overloaded = requires(A a) {                                                   \
      operator symbol(a);                                                                                   \
    };                                                                                                      \
    template <class A>                                                                                      \
    FUSELAGE_DETAIL_HD constexpr auto operator()(A a) const -> decltype(symbol a) {                         \
      return symbol a;                                                                                      \
    }                                                                                                       \
  };                                                                                                        \
  }                                                                                                         \
  inline constexpr detail::operation<detail::op::code, detail::conversion::rule, detail::host_##name> name; \
  template <detail::deferred A>                                                                             \
  auto operator symbol(const A& a) {                                                                        \
    return name(a);                                                                                         \
  }

#define FUSELAGE_BINARY(symbol, name, code, rule)                                                           \
  namespace detail {                                                                                        \
  struct host_##name {                                                                                      \
    template <class A, class B>                                                                             \
    static constexpr bool is_overloaded = requires(A a, B b) {                                              \
      operator symbol(a, b);                                                                                \
    };                                                                                                      \
    template <class A, class B>                                                                             \
    FUSELAGE_DETAIL_HD constexpr auto operator()(A a, B b) const -> decltype(a symbol b) {                  \
      return a symbol b;                                                                                    \
    }                                                                                                       \
  };                                                                                                        \
  }                                                                                                         \
  inline constexpr detail::operation<detail::op::code, detail::conversion::rule, detail::host_##name> name; \
  template <class A, class B>                                                                               \
  requires detail::deferred<A, B>                                                                           \
  auto operator symbol(const A& a, const B& b) {                                                            \
    detail::check_precedence<detail::op::code, A, B>();                                                     \
    return name(a, b);                                                                                      \
  }

#define FUSELAGE_ARITHMETIC(symbol, name, code, rule) \
  FUSELAGE_BINARY(symbol, name, code, rule)           \
  template <class A, detail::operand B>               \
  requires detail::is_variable<A> A& operator symbol##=(A& a, const B& b) { return a = name(a, b); }
// NOLINTEND(bugprone-macro-parentheses)

FUSELAGE_UNARY(-, negate, negate, to_result)
FUSELAGE_UNARY(~, bit_not, bit_not, to_result)
FUSELAGE_UNARY(!, logical_not, logical_not, to_result)
FUSELAGE_ARITHMETIC(+, plus, add, usual)
FUSELAGE_ARITHMETIC(-, minus, subtract, usual)
FUSELAGE_ARITHMETIC(*, multiplies, multiply, usual)
FUSELAGE_ARITHMETIC(/, divides, divide, usual)
FUSELAGE_ARITHMETIC(%, modulus, remainder, usual)
FUSELAGE_ARITHMETIC(&, bit_and, bit_and, usual)
FUSELAGE_ARITHMETIC(|, bit_or, bit_or, usual)
FUSELAGE_ARITHMETIC(^, bit_xor, bit_xor, usual)
FUSELAGE_ARITHMETIC(<<, shift_left, shift_left, with_count)
FUSELAGE_ARITHMETIC(>>, shift_right, shift_right, with_count)
FUSELAGE_BINARY(==, equal_to, equal, usual)
FUSELAGE_BINARY(!=, not_equal_to, not_equal, usual)
FUSELAGE_BINARY(<, less, less, usual)
FUSELAGE_BINARY(<=, less_equal, less_equal, usual)
FUSELAGE_BINARY(>, greater, greater, usual)
FUSELAGE_BINARY(>=, greater_equal, greater_equal, usual)
FUSELAGE_BINARY(&&, logical_and, logical_and, to_result)
FUSELAGE_BINARY(||, logical_or, logical_or, to_result)

#undef FUSELAGE_UNARY
#undef FUSELAGE_BINARY
#undef FUSELAGE_ARITHMETIC

template <detail::deferred A>
auto operator+(const A& a) {
  if constexpr (detail::lazy<A>) {
    return detail::lift(
        "promote", [](const auto& item) { return +item; }, a);
  } else if constexpr (!std::is_arithmetic_v<detail::plain_t<A>> && !std::is_enum_v<detail::plain_t<A>>) {
    return a;
  } else {
    return val<decltype(+detail::plain_t<A>{})>(a);
  }
}

template <class T>
val<T>& operator++(val<T>& x) {
  return x += literal(1);
}
template <class T>
val<T>& operator--(val<T>& x) {
  return x -= literal(1);
}
template <class T>
val<T> operator++(val<T>& x, int) {
  val<T> before = x;
  x = before + literal(1);
  return before;
}
template <class T>
val<T> operator--(val<T>& x, int) {
  val<T> before = x;
  x = before - literal(1);
  return before;
}

}  // namespace fuselage
