// What makes the traced form of a reflected struct behave as the struct does: its members' initial values, its
// constructors, and the order of its members in braces and in structured bindings.
#pragma once

#include <array>
#include <cstddef>
#include <fuselage/detail/element_conversions.hpp>
#include <fuselage/detail/type_tree.hpp>
#include <tuple>
#include <utility>

namespace fuselage::detail {

/// Whether braces mean the same for the struct and for an aggregate of the members that FUSELAGE_STRUCT lists.
template <class S>
concept plain_aggregate = std::is_aggregate_v<S> && is_listed_in_order<S>();

/// What `S{}` has in a member. A zero costs no statement.
template <class S, auto Member>
auto initial_value() {
  using T = std::remove_cvref_t<decltype(std::declval<S&>().*Member)>;
  if constexpr (!std::is_trivially_default_constructible_v<S>) {
    static const S sample{};
    static const bool is_zero = [] {
      std::uint64_t bits = 0;
      each_leaf(sample.*Member, [&](const auto& part) { bits |= bits_of(part); });
      return bits == 0;
    }();
    if (!is_zero) {
      const number_rule constants(true);
      return to_traced<T>(sample.*Member);
    }
  }
  return traced_t<T>();
}

/// Throws unless the struct's constructor with so many arguments only stores them in its first members.
void require_memberwise(const type_tree& record, std::size_t arguments);

template <class S, class... X>
concept member_values = sizeof...(X) > 0 && (element<X> && ...) && (!std::is_same_v<plain_t<X>, S> && ...);

template <class S, class... X>
void construct_mirror(mirror<S>& made, const X&... x) {
  static_assert(sizeof...(X) <= declared_order<S>.size(),
                "fuselage: a struct's own constructor cannot be traced. Give fl::make the value of each member.");
  if constexpr (!std::is_aggregate_v<S>) require_memberwise(*tree_of<S>(), sizeof...(X));
  [&]<std::size_t... I>(std::index_sequence<I...>) {
    ((declared_member<S, I>(made) = to_traced<decltype(declared_member<S, I>(made))>(x)), ...);
  }
  (std::index_sequence_for<X...>{});
}

template <class S>
concept reordered = reflected<S> && !is_listed_in_order<S>();

template <std::size_t I, reordered S>
auto& get(mirror<S>& x) {
  return declared_member<S, I>(x);
}
template <std::size_t I, reordered S>
const auto& get(const mirror<S>& x) {
  return declared_member<S, I>(x);
}
template <std::size_t I, reordered S>
auto&& get(mirror<S>&& x) {
  return std::move(declared_member<S, I>(x));
}

}  // namespace fuselage::detail

template <fuselage::detail::reordered S>
struct std::tuple_size<fuselage::detail::mirror<S>>
    : std::integral_constant<std::size_t, fuselage::detail::declared_order<S>.size()> {};
template <std::size_t I, fuselage::detail::reordered S>
struct std::tuple_element<I, fuselage::detail::mirror<S>>
    : std::remove_reference<decltype(fuselage::detail::declared_member<S, I>(
          std::declval<fuselage::detail::mirror<S>&>()))> {};
