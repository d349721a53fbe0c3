// Maps and views: stages from one sequence to another that fuse into whatever follows.
#pragma once

#include <cstdint>
#include <fuselage/detail/call.hpp>
#include <fuselage/detail/members.hpp>
#include <fuselage/detail/stage.hpp>
#include <fuselage/expr.hpp>
#include <string>
#include <tuple>
#include <utility>

namespace fuselage {

/// Applies `f` to each item, or to a single value.
template <class F>
auto map(F f) {
  return detail::stage{[f = std::move(f)](const auto& x) {
    const auto apply = [&](const auto& item) { return detail::call_on(f, item); };
    return detail::record_repeatable([&] { return detail::lift("map", apply, x); });
  }};
}

/// Member I of each tuple, pair, array or struct, or of a single one.
template <std::size_t I>
auto member() {
  return detail::stage{[]<class X>(const X& x) {
    if constexpr (I < detail::count_members<detail::value_t<X>>()) {
      return detail::lift(
          "member", [](const auto& item) { return detail::member_at<I>(item); }, x);
    } else {
      static_assert(detail::never<X>, "fuselage: the element has no such member. fl::member counts from 0.");
      return x;
    }
  }};
}

/// Pairs each item with its position: a tuple of a std::int64_t and the item.
inline auto enumerate() {
  return detail::sequence_stage([](const auto& x) {
    const auto with_position = []<class Item>(const Item& item) {
      const val<std::int64_t> position(detail::from_id{detail::trace_op(detail::op::index, detail::type::i64)});
      return std::tuple<val<std::int64_t>, Item>(position, item);
    };
    return detail::lift("enumerate", with_position, x);
  });
}

/// The items at `first`, `first + step` and so on, before `last`.
inline auto slice(std::int64_t first, std::int64_t last, std::int64_t step = 1) {
  return detail::sequence_stage([=]<class X>(const X& x) {
    return detail::access::wrap<expr<detail::value_t<X>>>(
        detail::make_slice(detail::access::node(x), first, last, step));
  });
}

inline auto reverse() {
  return detail::sequence_stage([]<class X>(const X& x) {
    return detail::access::wrap<expr<detail::value_t<X>>>(detail::make_reverse(detail::access::node(x)));
  });
}

/// The items at the given positions. Only those are computed.
template <class Indices>
auto gather(const Indices& indices) {
  if constexpr (detail::check_indices<Indices>()) {
    return detail::sequence_stage([at = expr<detail::value_t<Indices>>(indices)]<class X>(const X& x) {
      const auto fetch = [&](const auto& position) {
        return detail::load<detail::value_t<X>>(detail::trace_table(detail::access::node(x)), position, true);
      };
      return detail::lift("gather", fetch, at);
    });
  } else {
    return reverse();
  }
}

/// Names a value in plans and in generated source.
inline auto label(std::string text) {
  return detail::stage{[text = std::move(text)]<class X>(const X& x) {
    return detail::access::wrap<detail::expr_like<detail::value_t<X>, X>>(
        detail::make_label(detail::access::node(x), text));
  }};
}

}  // namespace fuselage
