// Sequences made from nothing, or from other sequences side by side or end to end. None takes any memory.
#pragma once

#include <cstdint>
#include <fuselage/control.hpp>
#include <fuselage/detail/lazy.hpp>
#include <fuselage/expr.hpp>
#include <fuselage/operators.hpp>
#include <tuple>

namespace fuselage {

/// 0, 1, ..., size - 1.
template <detail::number T = std::int64_t>
expr<T> iota(std::int64_t size) {
  return detail::tabulate<T>("iota", size, [](const auto& position) { return position; });
}

/// `size` copies of `item`.
template <class X>
auto full(std::int64_t size, const X& item) {
  if constexpr (detail::single<X>) {
    return detail::tabulate<detail::value_t<X>>("full", size, [&](const auto&) { return detail::trace_input(item); });
  } else if constexpr (detail::check_element<X>()) {
    return detail::tabulate<detail::plain_t<X>>("full", size, [&](const auto&) { return item; });
  }
}

/// Tuples of the items at each position. Scalars and host values are broadcast.
template <class... X>
requires(detail::lazy<X> || ...) auto zip(const X&... x) {
  return detail::lift(
      "zip", []<class... Item>(const Item&... item) { return std::tuple<Item...>(item...); }, x...);
}

/// The sequences one after another, in their common element type. An item that it cannot hold is an error.
template <detail::sequence A, detail::sequence B, detail::sequence... Rest>
auto concat(const A& a, const B& b, const Rest&... rest) {
  using namespace detail;
  if constexpr (sizeof...(Rest) > 0) {
    return fuselage::concat(fuselage::concat(a, b), rest...);
  } else if constexpr (!same_shape<value_t<A>, value_t<B>>) {
    static_assert(never<A>, "fuselage: fl::concat joins elements of the same shape. Reshape them with fl::map.");
    return a;
  } else {
    using T = common_t<value_t<A>, value_t<B>>;
    const auto in_common = [](const auto& item) { return convert_checked<T, true>(narrowing::common_type, item); };
    const trace recording;
    const val<std::int64_t> position(from_id{trace_op(op::index, type::i64)});
    const table_id front = trace_table(access::node(a));
    const table_id back = trace_table(access::node(b));
    const val<std::int64_t> split_point(from_id{trace_table_size(front)});
    const auto item = fuselage::branch(
        position < split_point, [&] { return in_common(load<value_t<A>>(front, position, false)); },
        [&] { return in_common(load<value_t<B>>(back, position - split_point, false)); });
    return access::wrap<expr<T>>(make_concat(layout_of<T>(), finish_with(recording, to_traced<T>(item))));
  }
}

}  // namespace fuselage
