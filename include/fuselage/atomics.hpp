// Changes to an item of a span or a shared array that are one step. Each gives the value from before.
#pragma once

#include <fuselage/val.hpp>
#include <type_traits>

namespace fuselage {

namespace detail {

template <op Code>
struct atomic_operation {
  template <class T, leaf... X>
  requires(sizeof...(X) == (Code == op::atomic_compare_exchange ? 2 : 1)) val<T>
  operator()(val<T>& item, const X&... x) const {
    static_assert(sizeof(stored_t<T>) == 4 || sizeof(stored_t<T>) == 8,
                  "fuselage: an atomic operation needs items of 4 or 8 bytes. Use a span of int.");
    static_assert(!address<T> || Code != op::atomic_add,
                  "fuselage: pointers cannot be added atomically. Add to an offset.");
    static_assert(
        std::is_integral_v<stored_t<T>> || (Code != op::atomic_and && Code != op::atomic_or && Code != op::atomic_xor),
        "fuselage: a bitwise atomic operation needs integers. Use a span of unsigned.");
    const value_id operands[2] = {value_as<T>(x)...};
    return val<T>(from_id{leaf_access::update(item, Code, operands[0], sizeof...(X) == 2 ? operands[1] : no_value)});
  }
};

}  // namespace detail

/// `atomic_add(s[i], amount)`, and likewise the others. A NaN wins in `atomic_min` and `atomic_max`.
inline constexpr detail::atomic_operation<detail::op::atomic_add> atomic_add;
inline constexpr detail::atomic_operation<detail::op::atomic_min> atomic_min;
inline constexpr detail::atomic_operation<detail::op::atomic_max> atomic_max;
inline constexpr detail::atomic_operation<detail::op::atomic_and> atomic_and;
inline constexpr detail::atomic_operation<detail::op::atomic_or> atomic_or;
inline constexpr detail::atomic_operation<detail::op::atomic_xor> atomic_xor;
inline constexpr detail::atomic_operation<detail::op::atomic_exchange> atomic_exchange;

/// `atomic_compare_exchange(s[i], expected, desired)` stores `desired` if the item has the bits of `expected`.
inline constexpr detail::atomic_operation<detail::op::atomic_compare_exchange> atomic_compare_exchange;

}  // namespace fuselage
