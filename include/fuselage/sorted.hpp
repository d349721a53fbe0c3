// Work on sequences that are sorted by `compare`, which means what it does for `fl::sort`.
// Equal items are treated as <algorithm> treats them. For a payload, zip it in and compare the keys only.
#pragma once

#include <cstdint>
#include <fuselage/detail/ordering.hpp>
#include <fuselage/detail/stage.hpp>
#include <fuselage/sources.hpp>
#include <utility>

namespace fuselage {

namespace detail {

template <combination How>
struct combine_sorted {
  template <sequence A, sequence B, class Compare = ascending>
  auto operator()(const A& a, const B& b, const Compare& compare = {}) const {
    refuse_row(name_of(How), *access::node(a));
    refuse_row(name_of(How), *access::node(b));
    const expr<value_t<A>> first(a);
    const auto both = fuselage::concat(first, b);
    using T = value_t<decltype(both)>;
    return access::wrap<expr<T>>(make_merge(How, access::node(both), access::node(first), ordering_of<T>(compare)));
  }
};

/// `passes` is given an item of `sorted`, and then the one that is looked for.
template <class Sorted, class Passes>
auto search_stage(const char* name, const Sorted& sorted, Passes passes) {
  static_assert(sequence<Sorted>,
                "fuselage: a search is given the sorted sequence: needles | fl::lower_bound(sorted).");
  if constexpr (sequence<Sorted>) {
    return stage{[name, among = access::node(sorted), passes = std::move(passes)]<class X>(const X& x) {
      const trace recording;
      const auto met = assemble_from<value_t<Sorted>>(trace_parameters(*layout_of<value_t<Sorted>>()));
      const auto needle = assemble_from<value_t<X>>(trace_parameters(*layout_of<value_t<X>>()));
      return access::wrap<expr_like<std::int64_t, X>>(
          make_search(name, access::node(x), among, finish_with(recording, passes(met, needle))));
    }};
  } else {
    return stage{[](const auto& x) { return x; }};
  }
}

}  // namespace detail

/// Each is called as `merge(a, b)` or `merge(a, b, compare)`.
inline constexpr detail::combine_sorted<detail::combination::merge> merge;
inline constexpr detail::combine_sorted<detail::combination::in_either> set_union;
inline constexpr detail::combine_sorted<detail::combination::in_both> set_intersection;
inline constexpr detail::combine_sorted<detail::combination::in_first_only> set_difference;
inline constexpr detail::combine_sorted<detail::combination::in_one> set_symmetric_difference;

/// For each item, or for a single value: how many of `sorted` go before it.
template <class Sorted, class Compare = detail::ascending>
auto lower_bound(const Sorted& sorted, Compare compare = {}) {
  return detail::search_stage("lower_bound", sorted, [compare = std::move(compare)](const auto& met, const auto& item) {
    return detail::goes_before(compare, met, item);
  });
}

/// Likewise, how many do not go after it.
template <class Sorted, class Compare = detail::ascending>
auto upper_bound(const Sorted& sorted, Compare compare = {}) {
  return detail::search_stage("upper_bound", sorted, [compare = std::move(compare)](const auto& met, const auto& item) {
    return !detail::goes_before(compare, item, met);
  });
}

}  // namespace fuselage
