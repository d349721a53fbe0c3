// The members of a tuple, pair, array or struct, by their positions.
#pragma once

#include <array>
#include <cstddef>
#include <fuselage/detail/element_conversions.hpp>
#include <fuselage/detail/member_order.hpp>
#include <tuple>
#include <utility>

namespace fuselage::detail {

/// Tuples, pairs and arrays: the elements whose members may change their types.
template <class X>
inline constexpr bool is_member_list = is_product<X>;
template <class X, std::size_t N>
inline constexpr bool is_member_list<std::array<X, N>> = true;

/// 0 for an element that has none.
template <class X>
constexpr std::size_t count_members() {
  if constexpr (is_member_list<X>) {
    return std::tuple_size_v<X>;
  } else if constexpr (reflected<plain_t<X>>) {
    return declared_order<plain_t<X>>.size();
  } else {
    return 0;
  }
}

/// A struct's members count in the order of their declaration.
template <std::size_t I, class X>
auto& member_at(X& x) {
  if constexpr (is_member_list<std::remove_const_t<X>>) {
    return std::get<I>(x);
  } else {
    return declared_member<plain_t<X>, I>(x);
  }
}

/// An element of the same kind as `model`, with these members.
template <class X, class First, class... Rest>
auto with_new_members(const X& model, const First& first, const Rest&... rest) {
  if constexpr (!is_member_list<X>) {
    X made = model;
    [&]<std::size_t... I>(std::index_sequence<I...>) { std::tie(member_at<I>(made)...) = std::tie(first, rest...); }
    (std::index_sequence_for<First, Rest...>{});
    return made;
  } else if constexpr (requires { model.first; }) {
    return std::pair<First, Rest...>(first, rest...);
  } else if constexpr (is_product<X> || !(std::is_same_v<First, Rest> && ...)) {
    return std::tuple<First, Rest...>(first, rest...);
  } else {
    return std::array<First, 1 + sizeof...(Rest)>{first, rest...};
  }
}

/// Member I of the result is `f(I, that of a, that of b)`, where I comes as a std::integral_constant.
template <class A, class B, class F>
auto join_members(const A& a, const B& b, const F& f) {
  return [&]<std::size_t... I>(std::index_sequence<I...>) {
    // Braces trace the members in order, with any compiler.
    const std::tuple<decltype(f(std::integral_constant<std::size_t, I>{}, member_at<I>(a), member_at<I>(b)))...> all{
        f(std::integral_constant<std::size_t, I>{}, member_at<I>(a), member_at<I>(b))...};
    return detail::with_new_members(a, std::get<I>(all)...);
  }
  (std::make_index_sequence<count_members<A>()>{});
}

}  // namespace fuselage::detail
