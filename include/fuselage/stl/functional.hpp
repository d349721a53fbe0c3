// The standard functors. Each takes plain values and traced ones. With a type, it converts its operands to that type.
#pragma once

#include <functional>
#include <fuselage/math.hpp>
#include <fuselage/stl/detail/invoke.hpp>
#include <fuselage/stl/tuple.hpp>

namespace fuselage::stl {

namespace detail {

/// A traced struct may have a `tuple_size` too, for structured bindings.
template <class X>
concept tuple_like = requires {
  std::tuple_size<std::remove_cvref_t<X>>::value;
}
&&!requires { std::remove_cvref_t<X>::fuselage_name; };

/// Folds `step(a_part, b_part, so_far)` over the parts of two tuples, from the last.
template <std::size_t I = 0, class A, class B, class Step>
std::conditional_t<traced<A> || traced<B>, val<bool>, bool> over_parts(const A& a, const B& b, bool if_none,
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

template <class A>
constexpr bool check_comparable() {
  static_assert(!reflected<plain_t<A>>,
                "fuselage: a struct's own operators cannot be traced. Give the algorithm a generic comparator.");
  return !reflected<plain_t<A>>;
}

/// The standard library's operators on tuples branch on their verdicts, which a traced value cannot.
struct same {
  template <class A, class B>
  auto operator()(const A& a, const B& b) const {
    if constexpr (!traced<A> && !traced<B>) {
      return std::equal_to<>{}(a, b);
    } else if constexpr (tuple_like<A>) {
      return detail::over_parts(a, b, true, [&](auto& x, auto& y, auto rest) { return (*this)(x, y) && rest; });
    } else if constexpr (check_comparable<A>()) {
      return a == b;
    } else {
      return val<bool>();
    }
  }
};

struct before {
  template <class A, class B>
  auto operator()(const A& a, const B& b) const {
    if constexpr (by_parts<A, B>) {
      return detail::over_parts(a, b, false,
                                [&](auto& x, auto& y, auto rest) { return (*this)(x, y) || (!(*this)(y, x) && rest); });
    } else if constexpr (!traced<A> && !traced<B>) {
      return std::less<>{}(a, b);
    } else if constexpr (check_comparable<A>()) {
      return a < b;
    } else {
      return val<bool>();
    }
  }
};

struct differs {
  auto operator()(const auto& a, const auto& b) const { return !same{}(a, b); }
};

struct not_after {
  template <class A, class B>
  auto operator()(const A& a, const B& b) const {
    if constexpr (by_parts<A, B>) {
      return !before{}(b, a);
    } else {
      return std::less_equal<>{}(a, b);
    }
  }
};

template <class Op>
struct swapped {
  auto operator()(const auto& a, const auto& b) const { return Op{}(b, a); }
};

/// The greater or the lesser of two. `FirstOnTie` also decides if either is NaN.
template <bool Greatest, bool FirstOnTie>
struct winner {
  static auto takes_second(const auto& a, const auto& b) {
    if constexpr (FirstOnTie) return Greatest ? before{}(a, b) : before{}(b, a);
    if constexpr (!FirstOnTie) return !(Greatest ? before{}(b, a) : before{}(a, b));
  }

  template <class A, class B>
  auto operator()(const A& a, const B& b) const {
    if constexpr (!traced<A> && !traced<B>) {
      using T = typename std::conditional_t<number<A> && number<B>, common<A, B>, std::common_type<A, B>>::type;
      return takes_second(a, b) ? T(b) : T(a);
    } else if constexpr (!std::is_integral_v<common_t<A, B>>) {
      return fl::select(takes_second(a, b), b, a);
    } else {
      // The same value, in a form that is known to commute.
      return as<common_t<A, B>>(Greatest ? fl::maximum(a, b) : fl::minimum(a, b));
    }
  }
};

struct squared {
  auto operator()(const auto& x) const { return x * x; }
};

template <std::size_t Which>
struct projection {
  auto operator()(const auto&... x) const { return std::get<Which>(std::tie(x...)); }
};

template <class T, class X>
decltype(auto) operand_as(const X& x) {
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
  requires(sizeof...(X) == Arity) auto operator()(const X&... x) const {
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
  auto operator()(X&&... x) const {
    return !detail::verdict_of(f, std::forward<X>(x)...);
  }
};

}  // namespace detail

// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are names
#define FUSELAGE_STANDARD(name, ...)                      \
  template <class T = void>                               \
  struct name : detail::standard_functor<__VA_ARGS__> {}; \
  template <class T>                                      \
  struct detail::twin_of<std::name<T>> : std::type_identity<stl::name<T>> {}
// NOLINTEND(bugprone-macro-parentheses)

FUSELAGE_STANDARD(plus, std::plus<>, 2, T);
FUSELAGE_STANDARD(minus, std::minus<>, 2, T);
FUSELAGE_STANDARD(multiplies, std::multiplies<>, 2, T);
FUSELAGE_STANDARD(divides, std::divides<>, 2, T);
FUSELAGE_STANDARD(modulus, std::modulus<>, 2, T);
FUSELAGE_STANDARD(negate, std::negate<>, 1, T);
FUSELAGE_STANDARD(bit_and, std::bit_and<>, 2, T);
FUSELAGE_STANDARD(bit_or, std::bit_or<>, 2, T);
FUSELAGE_STANDARD(bit_xor, std::bit_xor<>, 2, T);
FUSELAGE_STANDARD(bit_not, std::bit_not<>, 1, T);
FUSELAGE_STANDARD(logical_and, std::logical_and<>, 2, T, bool);
FUSELAGE_STANDARD(logical_or, std::logical_or<>, 2, T, bool);
FUSELAGE_STANDARD(logical_not, std::logical_not<>, 1, T, bool);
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
auto min(const A& a, const B& b) {
  return detail::standard_functor<detail::winner<false, true>, 2, T>{}(a, b);
}
template <class T = void, class A, class B>
auto max(const A& a, const B& b) {
  return maximum<T>{}(a, b);
}

template <class T = void>
struct identity : detail::standard_functor<detail::projection<0>, 1, T> {};
template <class First = void, class Second = void>
struct project1st : detail::standard_functor<detail::projection<0>, 2, void, First> {};
template <class First = void, class Second = void>
struct project2nd : detail::standard_functor<detail::projection<1>, 2, void, Second> {};

template <class F>
auto not_fn(F f) {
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
  zip_function(F f) : f_(std::move(f)) {}

  template <class Tuple>
  decltype(auto) operator()(Tuple&& parts) const {
    const auto spread = [this]<class... X>(X&&... x) -> decltype(auto) {
      return detail::invoke(f_, std::forward<X>(x)...);
    };
    return std::apply(spread, std::forward<Tuple>(parts));
  }

  F& underlying_function() const { return f_; }

 private:
  mutable F f_;
};

template <class F>
zip_function<F> make_zip_function(F f) {
  return f;
}

}  // namespace fuselage::stl
