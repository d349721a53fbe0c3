// Elements are numbers, complex numbers, and tuples, pairs, arrays and reflected structs of elements.
// This file maps between their plain and traced forms, and flattens both to leaves.
#pragma once

#include <array>
#include <boost/hana/accessors.hpp>
#include <boost/hana/pair.hpp>
#include <boost/hana/unpack.hpp>
#include <cstddef>
#include <fuselage/val.hpp>
#include <tuple>
#include <type_traits>
#include <utility>

namespace fuselage {

template <class T>
class complex;

}  // namespace fuselage

namespace fuselage::detail {

constexpr std::size_t max_element_bytes = 1024;

/// FUSELAGE_STRUCT specialises this as S with traced members.
template <class S, class Plain = S>
struct mirror {
  using not_reflected = void;
};

template <class S>
concept reflected = std::is_class_v<S> && !requires {
  typename mirror<S>::not_reflected;
};

/// For X, plain or traced or mixed: its `plain` and `traced` types, its number of `leaves`, and whether it `has_val`.
template <class X>
struct forms {};

template <class X>
using forms_of = forms<std::remove_cvref_t<X>>;
template <class X>
using plain_t = typename forms_of<X>::plain;
template <class X>
using traced_t = typename forms_of<X>::traced;

template <class X>
concept element = requires {
  typename plain_t<X>;
};

template <class T, bool HasVal>
struct leaf_forms {
  using plain = T;
  using traced = val<T>;
  static constexpr std::size_t leaves = 1;
  static constexpr bool has_val = HasVal;
};
template <number T>
struct forms<T> : leaf_forms<T, false> {};
template <class T>
struct forms<val<T>> : leaf_forms<T, true> {};
template <class T>
struct forms<literal_number<T>> : leaf_forms<T, false> {};
template <class X>
requires is_remote<X>
struct forms<X> : leaf_forms<typename X::value_type, false> {
};

template <template <class...> class Product, class... X>
struct product_forms {
  using plain = Product<plain_t<X>...>;
  using traced = Product<traced_t<X>...>;
  static constexpr std::size_t leaves = (forms_of<X>::leaves + ... + 0);
  static constexpr bool has_val = (forms_of<X>::has_val || ...);
};
template <element First, element... Rest>
struct forms<std::tuple<First, Rest...>> : product_forms<std::tuple, First, Rest...> {};
template <element A, element B>
struct forms<std::pair<A, B>> : product_forms<std::pair, A, B> {};

template <class X>
struct forms<complex<X>> : product_forms<complex, X> {
  static constexpr std::size_t leaves = 2;
};

template <class X>
inline constexpr bool is_complex = false;
template <class T>
inline constexpr bool is_complex<complex<T>> = true;

template <element X, std::size_t N>
struct forms<std::array<X, N>> {
  using plain = std::array<plain_t<X>, N>;
  using traced = std::array<traced_t<X>, N>;
  static constexpr std::size_t leaves = N * forms_of<X>::leaves;
  static constexpr bool has_val = forms_of<X>::has_val;
};
template <element X, std::size_t N>
struct forms<X[N]> : forms<std::array<X, N>> {};

/// Calls `visit` with all the members of a reflected struct or of its mirror.
template <class S, class Visit>
constexpr auto with_members(S& object, Visit visit) {
  return boost::hana::unpack(boost::hana::accessors<std::remove_const_t<S>>(),
                             [&](auto... accessor) { return visit(boost::hana::second(accessor)(object)...); });
}

struct count_leaves {
  template <class... Member>
  auto operator()(Member&...) const {
    return std::integral_constant<std::size_t, (forms_of<Member>::leaves + ...)>{};
  }
};

template <class S, bool HasVal>
struct struct_forms {
  using plain = S;
  using traced = mirror<S>;
  static constexpr std::size_t leaves = decltype(with_members(std::declval<S&>(), count_leaves{}))::value;
  static constexpr bool has_val = HasVal;
};
template <reflected S>
struct forms<S> : struct_forms<S, false> {};
template <class S>
struct forms<mirror<S>> : struct_forms<S, true> {};

/// Tuples and pairs: the elements that reach a functor as separate arguments.
template <class X>
inline constexpr bool is_product = false;
template <class... X>
inline constexpr bool is_product<std::tuple<X...>> = true;
template <class A, class B>
inline constexpr bool is_product<std::pair<A, B>> = true;

struct complex_access {
  template <class Complex>
  static auto& parts(Complex& z) {
    return z.parts_;
  }
};

template <class X, class Visit>
void each_leaf(X& x, const Visit& visit) {
  using bare = std::remove_const_t<X>;
  if constexpr (leaf<bare>) {
    visit(x);
  } else if constexpr (is_product<bare>) {
    std::apply([&](auto&... part) { (detail::each_leaf(part, visit), ...); }, x);
  } else if constexpr (is_complex<bare>) {
    detail::each_leaf(complex_access::parts(x), visit);
  } else if constexpr (reflected<plain_t<X>>) {
    with_members(x, [&](auto&... member) { (detail::each_leaf(member, visit), ...); });
  } else {
    for (auto& item : x) detail::each_leaf(item, visit);
  }
}

template <class T>
constexpr bool check_element() {
  static_assert(element<T>,
                "fuselage: an element is a number, a bool, or a tuple, pair, array or struct of these. For a struct, "
                "write FUSELAGE_STRUCT(Name, member, ...) at global scope.");
  return element<T>;
}

template <class T>
layout describe() {
  static_assert(sizeof(T) <= max_element_bytes,
                "fuselage: an element is at most 1 KiB. Split it over several vectors.");
  const T sample{};
  layout result{sizeof(T), alignof(T), {}};
  each_leaf(sample, [&]<class Leaf>(const Leaf& x) {
    const auto offset = reinterpret_cast<const char*>(&x) - reinterpret_cast<const char*>(&sample);
    result.fields.push_back({type_of<Leaf>(), static_cast<std::uint32_t>(offset)});
  });
  return result;
}

template <class T>
const layout* layout_of() {
  if constexpr (check_element<T>()) {
    static const layout* const interned = intern(describe<T>());
    return interned;
  } else {
    return nullptr;
  }
}

template <class X>
using leaf_ids = std::array<value_id, forms_of<X>::leaves>;

template <class X>
leaf_ids<X> flatten(const X& x) {
  leaf_ids<X> ids{};
  std::size_t next = 0;
  each_leaf(x, [&]<class Leaf>(const Leaf& part) { ids[next++] = value_as<plain_t<Leaf>>(part); });
  return ids;
}

/// A traced T whose leaves are `id_of(0)`, `id_of(1)` and so on, each converted to its type in T.
template <class T, class IdOf>
traced_t<T> assemble(const IdOf& id_of) {
  traced_t<T> result;
  std::uint32_t next = 0;
  each_leaf(result, [&](traced_value& part) { leaf_access::write(part, id_of(next++)); });
  return result;
}

template <class T>
traced_t<T> assemble_from(value_id first) {
  return assemble<T>([first](std::uint32_t leaf) { return first + leaf; });
}

/// The type that can hold both, taken leaf by leaf. Absent if their shapes differ.
template <class A, class B>
struct common {};
template <class A, class B>
using common_t = typename common<plain_t<A>, plain_t<B>>::type;

template <class A, class B>
concept same_shape = requires {
  typename common_t<A, B>;
};

template <number A, number B>
struct common<A, B> : std::common_type<A, B> {};
template <number A, number B>
requires narrow<A> || narrow<B>
struct common<A, B>
    : std::conditional<
          std::is_same_v<A, B> || std::is_integral_v<B>, A,
          std::conditional_t<std::is_integral_v<A>, B, std::conditional_t<sizeof(A) + sizeof(B) <= 6, float, double>>> {
};
template <class A, class B>
struct common<complex<A>, complex<B>> : std::type_identity<complex<common_t<A, B>>> {};
template <reflected S>
struct common<S, S> : std::type_identity<S> {};
template <class... A, class... B>
requires(sizeof...(A) == sizeof...(B) && (same_shape<A, B> && ...)) struct common<std::tuple<A...>, std::tuple<B...>>
    : std::type_identity<std::tuple<common_t<A, B>...>> {
};
template <class A, class B, class... C>
struct common<std::pair<A, B>, std::tuple<C...>> : common<std::tuple<A, B>, std::tuple<C...>> {};
template <class A, class B, class... C>
struct common<std::tuple<C...>, std::pair<A, B>> : common<std::tuple<A, B>, std::tuple<C...>> {};
template <class A, class B, same_shape<A> C, same_shape<B> D>
struct common<std::pair<A, B>, std::pair<C, D>> : std::type_identity<std::pair<common_t<A, C>, common_t<B, D>>> {};
template <class A, same_shape<A> B, std::size_t N>
struct common<std::array<A, N>, std::array<B, N>> : std::type_identity<std::array<common_t<A, B>, N>> {};

template <class T, class X>
traced_t<T> to_traced(const X& x) {
  const auto ids = flatten(x);
  return assemble<T>([&](std::uint32_t leaf) { return ids[leaf]; });
}

/// Copies `from`, which holds no traced value, into `to` leaf by leaf.
template <class T, class X>
void assign_plain(T& to, const X& from) {
  if constexpr (number<T>) {
    to = convert_number<T>(static_cast<plain_t<X>>(from));
  } else if constexpr (is_product<T>) {
    [&]<std::size_t... I>(std::index_sequence<I...>) { (assign_plain(std::get<I>(to), std::get<I>(from)), ...); }
    (std::make_index_sequence<std::tuple_size_v<T>>{});
  } else if constexpr (reflected<T> || is_complex<T>) {
    to = from;
  } else {
    for (std::size_t i = 0; i < std::size(to); ++i) assign_plain(to[i], from[i]);
  }
}

/// `x` as a T: traced if `Traced`, else plain.
template <class T, bool Traced, class X>
auto convert(const X& x) {
  if constexpr (Traced) {
    return to_traced<T>(x);
  } else {
    T result{};
    assign_plain(result, x);
    return result;
  }
}

}  // namespace fuselage::detail
