// Functors written as formulas: `2.5F * _1 + _2`.
#pragma once

#include <fuselage/stl/detail/proxy.hpp>

FUSELAGE_DETAIL_BEGIN_SHARED
namespace fuselage::stl {

namespace detail {

template <class Formula>
class actor;

template <class X>
inline constexpr bool is_actor = false;
template <class Formula>
inline constexpr bool is_actor<actor<Formula>> = true;

/// What stands in a formula, as a function of the functor's arguments.
template <class X>
FUSELAGE_DETAIL_HD constexpr auto term(const X& x) {
  if constexpr (is_actor<X>) {
    return x.formula_;
  } else {
    return [value = detail::loaded(x)](auto&...) { return value; };
  }
}

template <class Formula>
class actor {
 public:
  FUSELAGE_DETAIL_HD constexpr explicit actor(Formula formula) : formula_(std::move(formula)) {}

  template <class... X>
  FUSELAGE_DETAIL_HD auto operator()(X&&... x) const {
    return formula_(x...);
  }

  template <class B>
  FUSELAGE_DETAIL_HD auto operator=(
      const B& b) const {  // NOLINT(misc-unconventional-assign-operator): it builds a functor
    const auto assigns = [a = formula_, b = detail::term(b)](auto&... x) -> decltype(auto) {
      return a(x...) = b(x...);
    };
    return actor<std::remove_const_t<decltype(assigns)>>(assigns);
  }

 private:
  template <class X>
  friend FUSELAGE_DETAIL_HD constexpr auto term(const X&);

  Formula formula_;
};

template <std::size_t Which>
struct nth_argument {
  FUSELAGE_DETAIL_HD auto& operator()(auto&... x) const { return std::get<Which>(std::tie(x...)); }
};

// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are operator tokens
#define FUSELAGE_PREFIX(symbol)                                                                   \
  template <class Formula>                                                                        \
  FUSELAGE_DETAIL_HD auto operator symbol(const actor<Formula>& a) {                              \
    return actor([a = detail::term(a)](auto&... x) -> decltype(auto) { return symbol a(x...); }); \
  }
#define FUSELAGE_POSTFIX(symbol)                                                \
  FUSELAGE_PREFIX(symbol)                                                       \
  template <class Formula>                                                      \
  FUSELAGE_DETAIL_HD auto operator symbol(const actor<Formula>& a, int) {       \
    return actor([a = detail::term(a)](auto&... x) { return a(x...) symbol; }); \
  }
#define FUSELAGE_INFIX(symbol)                                                                                        \
  template <class A, class B>                                                                                         \
  requires(is_actor<A> || is_actor<B>) FUSELAGE_DETAIL_HD auto operator symbol(const A& a, const B& b) {              \
    return actor(                                                                                                     \
        [a = detail::term(a), b = detail::term(b)](auto&... x) -> decltype(auto) { return a(x...) symbol b(x...); }); \
  }
#define FUSELAGE_COMPOUND(symbol) FUSELAGE_INFIX(symbol) FUSELAGE_INFIX(symbol## =)
// NOLINTEND(bugprone-macro-parentheses)

FUSELAGE_PREFIX(+)
FUSELAGE_PREFIX(-)
FUSELAGE_PREFIX(~)
FUSELAGE_PREFIX(!)
FUSELAGE_POSTFIX(++)
FUSELAGE_POSTFIX(--)
FUSELAGE_INFIX(&&)
FUSELAGE_INFIX(||)
FUSELAGE_DETAIL_COMPARISONS(FUSELAGE_INFIX)
FUSELAGE_DETAIL_ARITHMETIC(FUSELAGE_COMPOUND)
#undef FUSELAGE_PREFIX
#undef FUSELAGE_POSTFIX
#undef FUSELAGE_INFIX
#undef FUSELAGE_COMPOUND

}  // namespace detail

namespace placeholders {

FUSELAGE_DETAIL_GLOBAL detail::actor _1(detail::nth_argument<0>{});
FUSELAGE_DETAIL_GLOBAL detail::actor _2(detail::nth_argument<1>{});
FUSELAGE_DETAIL_GLOBAL detail::actor _3(detail::nth_argument<2>{});
FUSELAGE_DETAIL_GLOBAL detail::actor _4(detail::nth_argument<3>{});
FUSELAGE_DETAIL_GLOBAL detail::actor _5(detail::nth_argument<4>{});
FUSELAGE_DETAIL_GLOBAL detail::actor _6(detail::nth_argument<5>{});
FUSELAGE_DETAIL_GLOBAL detail::actor _7(detail::nth_argument<6>{});
FUSELAGE_DETAIL_GLOBAL detail::actor _8(detail::nth_argument<7>{});
FUSELAGE_DETAIL_GLOBAL detail::actor _9(detail::nth_argument<8>{});
FUSELAGE_DETAIL_GLOBAL detail::actor _10(detail::nth_argument<9>{});

}  // namespace placeholders
}  // namespace fuselage::stl
FUSELAGE_DETAIL_END_SHARED
