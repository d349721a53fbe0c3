// An item's neighbours, and the runs of equal keys that they mark out.
#pragma once

#include <fuselage/reductions.hpp>
#include <fuselage/sources.hpp>
#include <tuple>
#include <utility>

namespace fuselage::detail {

/// The default equality: `==` on each number of an element.
struct same_leaves {
  template <class X>
  val<bool> operator()(const X& a, const X& b) const {
    const auto left = flatten(a);
    const auto right = flatten(b);
    val<bool> same = literal(true);
    for (std::size_t i = 0; i < left.size(); ++i)
      same = same &&
             val<bool>(from_id{trace_op(op::equal, type::boolean, trace_widened(left[i]), trace_widened(right[i]))});
    return same;
  }
};

inline val<std::int64_t> own_position() { return val<std::int64_t>(from_id{trace_op(op::index, type::i64)}); }

template <class X>
expr<value_t<X>> keep(const char* name, const X& x, const expr<bool>& flags) {
  return access::wrap<expr<value_t<X>>>(make_filter(name, access::node(x), access::node(flags)));
}

/// Whether each item has one before it, and that item.
template <class X>
std::pair<expr<bool>, expr<value_t<X>>> previous_of(const X& x) {
  using T = value_t<X>;
  if (is_addressable(*access::node(x))) {
    return {lift(
                "has_previous", [](const auto&) { return own_position() > literal(0); }, x),
            access::wrap<expr<T>>(make_neighbour(access::node(x), -1))};
  }
  // The last survivor so far is a scan whose operator keeps its right side.
  using marked = std::tuple<bool, T>;
  const auto last = access::wrap<expr<marked>>(
      make_scan("previous", scan_form::exclusive, access::node(zip(literal(true), x)), nullptr, nullptr,
                trace_operator<marked>([](const auto&, const auto& b) { return b; })));
  return {lift(
              "has_previous", [](const auto& both) { return std::get<0>(both); }, last),
          lift(
              "previous", [](const auto& both) { return std::get<1>(both); }, last)};
}

/// True unless `has_both` and the two keys are equal.
template <class Equal, class Key>
val<bool> parts_runs(const Equal& equal, const val<bool>& has_both, const Key& a, const Key& b) {
  const auto compare = [&] {
    const auto verdict = detail::call(equal, a, b);
    static_assert(leaf<std::remove_const_t<decltype(verdict)>>,
                  "fuselage: an equality takes two keys and returns one bool.");
    return val<bool>(verdict);
  };
  if constexpr (std::is_same_v<Equal, same_leaves>) {
    return !(has_both && compare());
  } else {
    return !fuselage::branch(has_both, compare, [] { return literal(false); });
  }
}

/// Whether each key is the first of its run.
template <class Keys, class Equal>
expr<bool> run_heads(const Keys& keys, const Equal& equal) {
  const auto [has_previous, before] = previous_of(keys);
  return lift(
      "heads", [&](const auto&... part) { return parts_runs(equal, part...); }, has_previous, before, keys);
}

/// Whether each key is the last of its run. The keys must not be filtered.
template <class Key, class Equal>
expr<bool> run_tails(const expr<Key>& keys, const Equal& equal) {
  const auto is_tail = [&](const auto& key, const auto& next) {
    const val<std::int64_t> size(from_id{trace_table_size(trace_table(access::node(keys)))});
    return parts_runs(equal, own_position() < size - literal(1), key, next);
  };
  return lift("tails", is_tail, keys, access::wrap<expr<Key>>(make_neighbour(access::node(keys), 1)));
}

}  // namespace fuselage::detail
