// The standard functors. Each takes plain values and traced ones. With a type, it converts its operands to that type.
#pragma once

#include <functional>
#include <fuselage/math.hpp>
#include <fuselage/stl/detail/invoke.hpp>
#include <fuselage/stl/tuple.hpp>

FUSELAGE_DETAIL_BEGIN_SHARED
namespace fuselage::stl {

namespace detail {

/// A traced struct may have a `tuple_size` too, for structured bindings.
template <class X>
concept tuple_like = requires {
  std::tuple_size<std::remove_cvref_t<X>>::value;
}
&&!requires { std::remove_cvref_t<X>::fuselage_name; }
&&requires(X x) { std::get<0>(x); };

/// Folds `step(a_part, b_part, so_far)` over the parts of two tuples, from the last.
FUSELAGE_DETAIL_UNCHECKED
template <std::size_t I = 0, class A, class B, class Step>
FUSELAGE_DETAIL_HD std::conditional_t<traced<A> || traced<B>, val<bool>, bool> over_parts(const A& a, const B& b,
                                                                                          bool if_none,
                                                                                          const Step& step) {
  if constexpr (I == std::tuple_size_v<A>) {
    return literal(if_none);
  } else {
    return step(std::get<I>(a), std::get<I>(b), detail::over_parts<I + 1>(a, b, if_none, step));
  }
}

/// Whether to order two tuples part by part. As in Thrust, a part that is NaN leaves the verdict to the next, where the
/// standard library stops.
template <class A, class B>
concept by_parts = tuple_like<A> &&(traced<A> || traced<B> || (of_scalars<A> && of_scalars<B>));

#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wsign-compare"

// C++'s operators as functors. A traced struct that has none gets those of the struct itself, through a linked call.
// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are names and operator tokens
#define FUSELAGE_OPERATOR(name, parameters, expression, ...)            \
  struct plain_##name {                                                 \
    FUSELAGE_DETAIL_HD auto operator() parameters const {               \
      if constexpr (traced<decltype(a)> && !requires { expression; }) { \
        return linked_operator(host_##name{}, __VA_ARGS__);             \
      } else {                                                          \
        return expression;                                              \
      }                                                                 \
    }                                                                   \
  };
#define FUSELAGE_UNARY(name, symbol) FUSELAGE_OPERATOR(name, (const auto& a), symbol a, a)
#define FUSELAGE_BINARY(name, symbol) FUSELAGE_OPERATOR(name, (const auto& a, const auto& b), a symbol b, a, b)
// NOLINTEND(bugprone-macro-parentheses)
FUSELAGE_UNARY(negate, -)
FUSELAGE_UNARY(bit_not, ~)
FUSELAGE_UNARY(logical_not, !)
FUSELAGE_BINARY(plus, +)
FUSELAGE_BINARY(minus, -)
FUSELAGE_BINARY(multiplies, *)
FUSELAGE_BINARY(divides, /)
FUSELAGE_BINARY(modulus, %)
FUSELAGE_BINARY(bit_and, &)
FUSELAGE_BINARY(bit_or, |)
FUSELAGE_BINARY(bit_xor, ^)
FUSELAGE_BINARY(logical_and, &&)
FUSELAGE_BINARY(logical_or, ||)
FUSELAGE_BINARY(equal_to, ==)
FUSELAGE_BINARY(less, <)
FUSELAGE_BINARY(less_equal, <=)
#undef FUSELAGE_OPERATOR
#undef FUSELAGE_UNARY
#undef FUSELAGE_BINARY

#pragma GCC diagnostic pop

/// A struct's own comparison, or else that of numbers.
template <class Plain, class Host, class A, class B>
FUSELAGE_DETAIL_HD auto compared_whole(const A& a, const B& b) {
  if constexpr ((traced<A> || traced<B>)&&requires { requires reflected<plain_t<A>>; }) {
    return linked_operator(Host{}, a, b);
  } else {
    return Plain{}(a, b);
  }
}

/// The standard library's operators on tuples branch on their verdicts, which a traced value cannot.
struct same {
  template <class A, class B>
  FUSELAGE_DETAIL_HD auto operator()(const A& a, const B& b) const {
    if constexpr (tuple_like<A> && (traced<A> || traced<B>)) {
      return detail::over_parts(a, b, true, [&](auto& x, auto& y, auto rest) { return (*this)(x, y) && rest; });
    } else {
      return compared_whole<plain_equal_to, host_equal_to>(a, b);
    }
  }
};

struct before {
  template <class A, class B>
  FUSELAGE_DETAIL_HD auto operator()(const A& a, const B& b) const {
    if constexpr (by_parts<A, B>) {
      return detail::over_parts(a, b, false,
                                [&](auto& x, auto& y, auto rest) { return (*this)(x, y) || (!(*this)(y, x) && rest); });
    } else {
      return compared_whole<plain_less, host_less>(a, b);
    }
  }
};

struct differs {
  FUSELAGE_DETAIL_HD auto operator()(const auto& a, const auto& b) const { return !same{}(a, b); }
};

struct not_after {
  template <class A, class B>
  FUSELAGE_DETAIL_HD auto operator()(const A& a, const B& b) const {
    if constexpr (by_parts<A, B>) {
      return !before{}(b, a);
    } else {
      return plain_less_equal{}(a, b);
    }
  }
};

template <class Op>
struct swapped {
  FUSELAGE_DETAIL_HD auto operator()(const auto& a, const auto& b) const { return Op{}(b, a); }
};

/// The greater or the lesser of two. `FirstOnTie` also decides if either is NaN.
template <bool Greatest, bool FirstOnTie>
struct winner {
  FUSELAGE_DETAIL_HD static auto takes_second(const auto& a, const auto& b) {
    if constexpr (FirstOnTie) return Greatest ? before{}(a, b) : before{}(b, a);
    if constexpr (!FirstOnTie) return !(Greatest ? before{}(b, a) : before{}(a, b));
  }

  template <class A, class B>
  FUSELAGE_DETAIL_HD auto operator()(const A& a, const B& b) const {
    if constexpr (!traced<A> && !traced<B>) {
      using T = typename std::conditional_t<number<A> && number<B>, common<A, B>, std::common_type<A, B>>::type;
      return takes_second(a, b) ? T(b) : T(a);
    } else {
      return of_traced(a, b);
    }
  }

  template <class A, class B>
  static auto of_traced(const A& a, const B& b) {
    if constexpr (!std::is_integral_v<common_t<A, B>>) {
      return fl::select(takes_second(a, b), b, a);
    } else {
      // The same value, in a form that is known to commute.
      return as<common_t<A, B>>(Greatest ? fl::maximum(a, b) : fl::minimum(a, b));
    }
  }
};

struct squared {
  FUSELAGE_DETAIL_HD auto operator()(const auto& x) const { return x * x; }
};

template <std::size_t Which>
struct projection {
  FUSELAGE_DETAIL_HD auto operator()(const auto&... x) const { return std::get<Which>(std::tie(x...)); }
};

template <class T, class X>
FUSELAGE_DETAIL_HD decltype(auto) operand_as(const X& x) {
  if constexpr (std::is_void_v<T> || std::is_same_v<T, X>) {
    return detail::loaded(x);
  } else {
    return detail::as<T>(detail::loaded(x));
  }
}

/// With void for a type, nothing is converted.
template <class Op, std::size_t Arity, class T, class Result = T>
struct standard_functor {
  template <class... X>
  requires(sizeof...(X) == Arity) FUSELAGE_DETAIL_HD auto operator()(const X&... x) const {
    if constexpr (std::is_void_v<Result>) {
      return Op{}(detail::operand_as<T>(x)...);
    } else {
      return detail::as<Result>(Op{}(detail::operand_as<T>(x)...));
    }
  }
};

struct not_standard {};

template <class Op, std::size_t Arity, class T, class Result>
std::type_identity<T> operand_in(const standard_functor<Op, Arity, T, Result>*);
std::type_identity<not_standard> operand_in(const void*);

/// The type that a standard functor converts its operands to, or `not_standard`.
template <class F>
using operand_of =
    typename decltype(detail::operand_in(std::declval<typename twin_of<std::remove_const_t<F>>::type*>()))::type;

/// Whether F is `Standard` of any type, or the standard library's functor of that name.
template <template <class> class Standard, class F>
concept is_a = std::is_same_v<typename twin_of<std::remove_const_t<F>>::type, Standard<operand_of<F>>>;

template <class F>
struct negation {
  mutable F f;

  template <class... X>
  FUSELAGE_DETAIL_HD auto operator()(X&&... x) const {
    return !detail::verdict_of(f, std::forward<X>(x)...);
  }

  template <class, class... X>
  auto invoke_linked(X&&... x) const {
    return (*this)(std::forward<X>(x)...);
  }
};

template <class F>
inline constexpr bool links<negation<F>> = links<F>;

}  // namespace detail

// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are names
#define FUSELAGE_STANDARD(name, ...)                      \
  template <class T = void>                               \
  struct name : detail::standard_functor<__VA_ARGS__> {}; \
  template <class T>                                      \
  struct detail::twin_of<std::name<T>> : std::type_identity<stl::name<T>> {}
// NOLINTEND(bugprone-macro-parentheses)

FUSELAGE_STANDARD(plus, detail::plain_plus, 2, T);
FUSELAGE_STANDARD(minus, detail::plain_minus, 2, T);
FUSELAGE_STANDARD(multiplies, detail::plain_multiplies, 2, T);
FUSELAGE_STANDARD(divides, detail::plain_divides, 2, T);
FUSELAGE_STANDARD(modulus, detail::plain_modulus, 2, T);
FUSELAGE_STANDARD(negate, detail::plain_negate, 1, T);
FUSELAGE_STANDARD(bit_and, detail::plain_bit_and, 2, T);
FUSELAGE_STANDARD(bit_or, detail::plain_bit_or, 2, T);
FUSELAGE_STANDARD(bit_xor, detail::plain_bit_xor, 2, T);
FUSELAGE_STANDARD(bit_not, detail::plain_bit_not, 1, T);
FUSELAGE_STANDARD(logical_and, detail::plain_logical_and, 2, T, bool);
FUSELAGE_STANDARD(logical_or, detail::plain_logical_or, 2, T, bool);
FUSELAGE_STANDARD(logical_not, detail::plain_logical_not, 1, T, bool);
FUSELAGE_STANDARD(equal_to, detail::same, 2, T, bool);
FUSELAGE_STANDARD(not_equal_to, detail::differs, 2, T, bool);
FUSELAGE_STANDARD(less, detail::before, 2, T, bool);
FUSELAGE_STANDARD(greater, detail::swapped<detail::before>, 2, T, bool);
FUSELAGE_STANDARD(less_equal, detail::not_after, 2, T, bool);
FUSELAGE_STANDARD(greater_equal, detail::swapped<detail::not_after>, 2, T, bool);
#undef FUSELAGE_STANDARD

template <class T = void>
struct square : detail::standard_functor<detail::squared, 1, T> {};

/// As in Thrust, these are `a < b ? a : b` and `a < b ? b : a`. Unlike `fl::minimum` and `fl::maximum`, they may pass
/// over a NaN.
template <class T = void>
struct minimum : detail::standard_functor<detail::winner<false, false>, 2, T> {};
template <class T = void>
struct maximum : detail::standard_functor<detail::winner<true, true>, 2, T> {};

/// These give their first operand unless the second is strictly better.
template <class T = void, class A, class B>
FUSELAGE_DETAIL_HD auto min(const A& a, const B& b) {
  return detail::standard_functor<detail::winner<false, true>, 2, T>{}(a, b);
}
template <class T = void, class A, class B>
FUSELAGE_DETAIL_HD auto max(const A& a, const B& b) {
  return maximum<T>{}(a, b);
}

template <class T, class Compare>
FUSELAGE_DETAIL_HD T min(const T& a, const T& b, Compare compare) {
  return compare(b, a) ? b : a;
}
template <class T, class Compare>
FUSELAGE_DETAIL_HD T max(const T& a, const T& b, Compare compare) {
  return compare(a, b) ? b : a;
}

template <class T = void>
struct identity : detail::standard_functor<detail::projection<0>, 1, T> {};
template <class First = void, class Second = void>
struct project1st : detail::standard_functor<detail::projection<0>, 2, void, First> {};
template <class First = void, class Second = void>
struct project2nd : detail::standard_functor<detail::projection<1>, 2, void, Second> {};

template <class F>
FUSELAGE_DETAIL_HD auto not_fn(F f) {
  return detail::negation<F>{std::move(f)};
}

template <class Argument, class Result>
struct unary_function {
  using argument_type = Argument;
  using result_type = Result;
};

template <class First, class Second, class Result>
struct binary_function {
  using first_argument_type = First;
  using second_argument_type = Second;
  using result_type = Result;
};

/// Takes a tuple, and gives its parts to F as separate arguments.
template <class F>
class zip_function {
 public:
  zip_function() = default;
  FUSELAGE_DETAIL_HD zip_function(F f) : f_(std::move(f)) {}

  template <class Tuple>
  FUSELAGE_DETAIL_HD decltype(auto) operator()(Tuple&& parts) const {
    const auto spread = [this]<class... X>(X&&... x) -> decltype(auto) {
      return detail::invoke(f_, std::forward<X>(x)...);
    };
    return detail::apply_parts(spread, std::forward<Tuple>(parts));
  }

  FUSELAGE_DETAIL_HD F& underlying_function() const { return f_; }

 private:
  template <class Result, class Outer, class... X>
  friend auto detail::invoke_linked(Outer&, X&&...);

  template <class Result, class Tuple>
  auto invoke_linked(Tuple&& parts) const {
    return std::apply([this](auto&... part) { return detail::invoke_linked<Result>(f_, part...); }, parts);
  }

  mutable F f_;
};

template <class F>
inline constexpr bool detail::links<zip_function<F>> = detail::links<F>;

template <class F>
FUSELAGE_DETAIL_HD zip_function<F> make_zip_function(F f) {
  return f;
}

}  // namespace fuselage::stl
FUSELAGE_DETAIL_END_SHARED
