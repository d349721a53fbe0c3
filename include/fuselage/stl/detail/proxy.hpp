// Objects that stand for an item which no C++ reference can reach.
#pragma once

#include <array>
#include <functional>
#include <fuselage/complex.hpp>
#include <fuselage/control.hpp>
#include <fuselage/operators.hpp>
#include <iosfwd>
#include <tuple>
#include <type_traits>
#include <utility>

#define FUSELAGE_DETAIL_ARITHMETIC(X) X(+) X(-) X(*) X(/) X(%) X(&) X(|) X(^) X(<<) X(>>)
#define FUSELAGE_DETAIL_COMPARISONS(X) X(==) X(!=) X(<) X(<=) X(>) X(>=)

FUSELAGE_DETAIL_BEGIN_SHARED
namespace fuselage::stl::detail {

namespace fl = ::fuselage;
using namespace fl::detail;

/// A position in a range, inside a functor.
using position = val<std::int64_t>;

/// `Value` is what reading it gives: a traced value or a plain one, or void if it can only be written.
template <class Value, bool Traced>
struct proxy_base {
  using value_type = Value;
  using fuselage_reference = void;
};

template <class Value, bool Traced>
std::bool_constant<Traced> is_traced_proxy(const proxy_base<Value, Traced>*);

template <class X>
concept proxy = requires(std::remove_cvref_t<X>* x) {
  detail::is_traced_proxy(x);
};

template <class X>
inline constexpr bool holds_proxy = proxy<X>;
template <class... X>
inline constexpr bool holds_proxy<std::tuple<X...>> = (holds_proxy<std::remove_cvref_t<X>> || ...);

template <class X>
inline constexpr bool holds_val = requires {
  requires is_traced<X>;
};
template <proxy X>
inline constexpr bool holds_val<X> = decltype(detail::is_traced_proxy(std::declval<X*>()))::value;
template <class... X>
inline constexpr bool holds_val<std::tuple<X...>> = (holds_val<std::remove_cvref_t<X>> || ...);

/// A value or a reference that exists only inside a traced functor.
template <class X>
concept traced = holds_val<std::remove_cvref_t<X>>;

// On a GPU, nvcc lets no function of the standard library take or give a class that has no constexpr constructor. So
// the code that linked functors share with the host has these three, and loops of its own.

template <class F, class Tuple, std::size_t... I>
FUSELAGE_DETAIL_HD decltype(auto) apply_parts(F&& f, Tuple&& parts, std::index_sequence<I...>) {
  return f(std::get<I>(std::forward<Tuple>(parts))...);
}
template <class F, class Tuple>
FUSELAGE_DETAIL_HD decltype(auto) apply_parts(F&& f, Tuple&& parts) {
  return detail::apply_parts(f, std::forward<Tuple>(parts),
                             std::make_index_sequence<std::tuple_size_v<std::remove_cvref_t<Tuple>>>{});
}

template <class... X>
FUSELAGE_DETAIL_HD auto tuple_of(X&&... x) {
  return std::tuple<std::unwrap_ref_decay_t<X>...>(std::forward<X>(x)...);
}

FUSELAGE_DETAIL_UNCHECKED
template <class F, class... X>
FUSELAGE_DETAIL_HD decltype(auto) call_plainly(F& f, X&&... x) {
  if constexpr (std::is_member_pointer_v<F>) return std::invoke(f, std::forward<X>(x)...);
  if constexpr (!std::is_member_pointer_v<F>) return f(std::forward<X>(x)...);
}

/// `fl::branch`, or for a plain verdict `if`.
template <class Verdict, class Then>
FUSELAGE_DETAIL_HD void when(const Verdict& holds, const Then& then) {
  if constexpr (traced<Verdict>) {
    fl::branch(holds, then);
  } else if (holds) {
    then();
  }
}

/// The value that a proxy or a traced reference stands for. Anything else stays as it is.
template <class X>
FUSELAGE_DETAIL_HD decltype(auto) loaded(X&& x) {
  using bare = std::remove_cvref_t<X>;
  if constexpr (proxy<X>) {
    const typename bare::value_type value = x;
    return typename bare::value_type(value);
  } else if constexpr (holds_proxy<bare>) {
    return detail::apply_parts([](auto&... part) { return detail::tuple_of(detail::loaded(part)...); }, x);
  } else if constexpr (traced<X>) {
    return to_traced<plain_t<X>>(x);
  } else {
    return std::forward<X>(x);
  }
}

/// Whether X is a `Leaf`, or tuples, pairs and arrays of them.
template <template <class> class Leaf, class X>
inline constexpr bool holds_only = Leaf<X>::value;
template <template <class> class Leaf, template <class...> class Product, class... X>
requires is_product<Product<X...>>
inline constexpr bool holds_only<Leaf, Product<X...>> = (holds_only<Leaf, std::remove_cvref_t<X>> && ...);
template <template <class> class Leaf, class X, std::size_t N>
inline constexpr bool holds_only<Leaf, std::array<X, N>> = holds_only<Leaf, X>;

template <class X>
struct is_number : std::bool_constant<number<X> || wide_integer<X>> {};
template <class X>
struct is_scalar : std::bool_constant<primitive<X> || wide_integer<X> || is_val<X> || is_wide_val<X>> {};

template <class X>
concept of_numbers = holds_only<is_number, std::remove_cvref_t<X>>;

/// Also of enums and pointers, plain or traced, but of no struct.
template <class X>
concept of_scalars = holds_only<is_scalar, std::remove_cvref_t<X>>;

/// Whether numbers change their type on the way from a `From` to a `To`. The host then converts as a device does, so a
/// float saturates on its way to an integer.
template <class From, class To>
concept converts_numbers = of_numbers<From> &&
                           (of_numbers<To> || is_remote<std::remove_cvref_t<To>>)&&same_shape<From, To> &&
                           !std::is_same_v<plain_t<From>, plain_t<To>>;

/// `x` as a T, traced if it was.
template <class T, class X>
FUSELAGE_DETAIL_HD auto as(const X& x) {
  if constexpr (!traced<X> && converts_numbers<X, T>) {
    return convert<plain_t<T>, false>(x);
  } else if constexpr (!traced<X> && requires { static_cast<T>(x); }) {
    return static_cast<T>(x);
  } else if constexpr (!traced<X>) {
    return converted_to<T>(x);
  } else if constexpr (same_shape<T, X>) {
    return to_traced<T>(x);
  } else if constexpr (can_link && !(is_complex<T> && leaf<X>)) {
    return trace_linked_on<T>(conversion_to<T>{}, x);
  } else {
    static_assert(is_complex<T>, "fuselage: a traced item converts only to a type of the same shape. Transform it.");
    return traced_t<T>(x);
  }
}

template <class Place, class X>
FUSELAGE_DETAIL_HD void assign(Place&& place, X&& x) {
  if constexpr (traced<Place> && element<Place>) {
    place = detail::as<plain_t<Place>>(to_traced<plain_t<decltype(detail::loaded(x))>>(detail::loaded(x)));
  } else if constexpr (!traced<X> && converts_numbers<decltype(detail::loaded(x)), Place>) {
    std::forward<Place>(place) = detail::as<plain_t<Place>>(detail::loaded(x));
  } else {
    std::forward<Place>(place) = detail::loaded(std::forward<X>(x));
  }
}

/// What C++'s own operators cannot take through a conversion. A number on the host is also a leaf, for ours.
template <class X>
concept opaque_proxy = proxy<X> &&(is_val<typename X::value_type> || !std::is_arithmetic_v<typename X::value_type>);

template <class A, class B>
concept proxy_operands = (opaque_proxy<A> || opaque_proxy<B>)&&(proxy<A> || element<A>)&&(proxy<B> ||
                                                                                          element<B>)&&!deferred<A, B>;

// NOLINTBEGIN(bugprone-macro-parentheses): the argument is an operator token
#define FUSELAGE_BINARY(symbol)                                                                   \
  template <class A, class B>                                                                     \
  requires proxy_operands<A, B> FUSELAGE_DETAIL_HD auto operator symbol(const A& a, const B& b) { \
    return detail::loaded(a) symbol detail::loaded(b);                                            \
  }
#define FUSELAGE_COMPOUND(symbol)                            \
  FUSELAGE_BINARY(symbol)                                    \
  template <proxy A, class B>                                \
  FUSELAGE_DETAIL_HD A operator symbol##=(A a, const B& b) { \
    if constexpr (traced<B>) {                               \
      a = detail::loaded(a) symbol detail::loaded(b);        \
    } else {                                                 \
      auto value = detail::loaded(a);                        \
      a = value symbol## = detail::loaded(b);                \
    }                                                        \
    return a;                                                \
  }
// NOLINTEND(bugprone-macro-parentheses)
FUSELAGE_DETAIL_ARITHMETIC(FUSELAGE_COMPOUND)
FUSELAGE_DETAIL_COMPARISONS(FUSELAGE_BINARY)
#undef FUSELAGE_BINARY
#undef FUSELAGE_COMPOUND

template <proxy A>
FUSELAGE_DETAIL_HD A operator++(A a) {
  return a += 1;
}
template <proxy A>
FUSELAGE_DETAIL_HD A operator--(A a) {
  return a -= 1;
}
template <proxy A>
FUSELAGE_DETAIL_HD auto operator++(A a, int) {
  const auto before = detail::loaded(a);
  a = before + 1;
  return before;
}
template <proxy A>
FUSELAGE_DETAIL_HD auto operator--(A a, int) {
  const auto before = detail::loaded(a);
  a = before - 1;
  return before;
}

template <proxy A>
auto operator<<(std::ostream& out, const A& a) -> decltype(out << std::declval<typename A::value_type>()) {
  return out << detail::loaded(a);
}

}  // namespace fuselage::stl::detail
FUSELAGE_DETAIL_END_SHARED
