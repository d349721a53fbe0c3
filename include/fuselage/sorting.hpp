// Stages that put items in another order. Every sort is stable.
//
// `fl::less` and `fl::greater` stand for the natural order: member by member, with -0 equal to +0, and with NaN last in
// either direction. That order is sorted by radix. Any other comparator takes two whole items, and is sorted by
// merging.
#pragma once

#include <cstdint>
#include <fuselage/detail/ordering.hpp>
#include <fuselage/detail/stage.hpp>
#include <utility>

namespace fuselage {

template <class Compare = detail::ascending>
auto sort(Compare compare = {}) {
  using namespace detail;
  return sequence_stage([compare = std::move(compare)]<class X>(const X& x) {
    return access::wrap<expr<value_t<X>>>(make_sort(access::node(x), ordering_of<value_t<X>>(compare)));
  });
}

/// Sorts by what `key` gives for each item. `compare` takes two keys.
template <class Key, class Compare = detail::ascending>
auto sort_by(Key key, Compare compare = {}) {
  using namespace detail;
  return sequence_stage([key = std::move(key), compare = std::move(compare)]<class X>(const X& x) {
    using T = value_t<X>;
    using result = decltype(call_on(key, std::declval<traced_t<T>>()));
    if constexpr (check_element<result>()) {
      const auto trace_key = [&] {
        const trace recording;
        return finish_with(recording, call_on(key, assemble_from<T>(trace_parameters(*layout_of<T>()))));
      };
      return access::wrap<expr<T>>(make_sort(access::node(x), ordering_of<plain_t<result>>(compare, trace_key())));
    } else {
      return x;
    }
  });
}

/// The first `count` items that `sort(compare)` would give, or all if there are fewer: by default the greatest.
template <class Compare = detail::descending>
auto top_k(std::int64_t count, Compare compare = {}) {
  using namespace detail;
  return sequence_stage([count, compare = std::move(compare)]<class X>(const X& x) {
    return access::wrap<expr<value_t<X>>>(make_top(access::node(x), count, ordering_of<value_t<X>>(compare)));
  });
}

/// A random order, which depends on the seed and the length alone. It is a view, and takes no memory.
inline auto shuffle(std::uint64_t seed) {
  return detail::sequence_stage([seed]<class X>(const X& x) {
    return detail::access::wrap<expr<detail::value_t<X>>>(detail::make_shuffle(detail::access::node(x), seed));
  });
}

}  // namespace fuselage
