// FUSELAGE_STRUCT may list members in any order. Braces and structured bindings go by the order of declaration.
#pragma once

#include <array>
#include <cstddef>
#include <fuselage/detail/element_conversions.hpp>
#include <memory>
#include <tuple>

namespace fuselage::detail {

/// FUSELAGE_STRUCT specialises this with `visit(object, f)`, which calls `f` with the members as they are declared.
template <class S>
struct declared_members;

/// Has an S whose members have addresses at compile time, whatever its constructors are.
template <class S>
union unconstructed {
  constexpr unconstructed() : none() {}
  constexpr ~unconstructed() {}  // NOLINT(modernize-use-equals-default): S's destructor must not run
  char none;
  S object;
};

template <class S>
inline unconstructed<S> holder_of;

template <class S>
constexpr auto find_declared_order() {
  S& object = holder_of<S>.object;
  const auto listed = with_members(object, [](const auto&... member) {
    return std::array<const void*, sizeof...(member)>{std::addressof(member)...};
  });
  std::array<std::size_t, listed.size()> order{};
  for (std::size_t k = 0; k < order.size(); ++k) order[k] = k;
  // A struct with its own `get` is not bound member by member.
  if constexpr (
      requires { sizeof(declared_members<S>); } && !requires { std::tuple_size<S>::value; }) {
    declared_members<S>::visit(object, [&](const auto&... member) {
      const void* const declared[] = {std::addressof(member)...};
      for (std::size_t k = 0; k < order.size(); ++k) {
        for (std::size_t place = 0; place < order.size(); ++place) {
          if (declared[k] == listed[place]) order[k] = place;
        }
      }
    });
  }
  return order;
}

/// For each member as it is declared, its place in FUSELAGE_STRUCT's list.
template <class S>
inline constexpr auto declared_order = find_declared_order<S>();

template <class S>
constexpr bool is_listed_in_order() {
  for (std::size_t k = 0; k < declared_order<S>.size(); ++k) {
    if (declared_order<S>[k] != k) return false;
  }
  return true;
}

/// `object` is an S or its mirror.
template <class S, std::size_t I, class Object>
auto& declared_member(Object& object) {
  return std::get<declared_order<S>[I]>(with_members(object, [](auto&... member) { return std::tie(member...); }));
}

}  // namespace fuselage::detail
