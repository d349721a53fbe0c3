// Binary searches, for one value or for each of a range.
#pragma once

#include <algorithm>
#include <fuselage/stl/algorithms/elementwise.hpp>

namespace fuselage::stl {

namespace detail::algorithms {

/// Its members take a plain value or a traced one.
template <class It, class Compare>
struct search {
  template <class X, class Passes>
  auto passed(const Passes& passes) const {
    if constexpr (traced<X>) {
      return first_failing(literal(0), last - first,
                           [&](const position& i) { return passes(dissolve::item(first, i)); });
    } else {
      return std::distance(first, std::partition_point(first, last, passes));
    }
  }

  template <class X>
  auto lower(const X& value) const {
    return passed<X>([&](auto&& item) { return detail::is_before(compare, item, value); });
  }

  template <class X>
  auto upper(const X& value) const {
    return passed<X>([&](auto&& item) { return !detail::is_before(compare, value, item); });
  }

  template <class X>
  auto has(const X& value) const {
    const auto found = lower(value);
    return fl::branch(
        found < std::distance(first, last),
        [&] { return !detail::is_before(compare, value, detail::at(first, found)); }, [] { return false; });
  }

  It first;
  It last;
  Compare& compare;
};

/// `f(value)`, computed where the range is.
template <venue On, class T, class F>
auto answer(const T& value, const F& f) {
  if constexpr (hosted<On>) return f(value);
  if constexpr (!hosted<On>)
    return lift(
               "search", [&](const T& given) { return f(to_traced<T>(given)); }, value)
        .get();
}

template <venue On, class It, class T, class Compare = stl::less<>>
It lower_bound(On, It first, It last, const T& value, Compare compare = {}) {
  const search<It, Compare> among{first, last, compare};
  return std::next(first, answer<On>(value, [&](const auto& x) { return among.lower(x); }));
}

template <venue On, class It, class T, class Compare = stl::less<>>
It upper_bound(On, It first, It last, const T& value, Compare compare = {}) {
  const search<It, Compare> among{first, last, compare};
  return std::next(first, answer<On>(value, [&](const auto& x) { return among.upper(x); }));
}

template <venue On, class It, class T, class Compare = stl::less<>>
bool binary_search(On, It first, It last, const T& value, Compare compare = {}) {
  const search<It, Compare> among{first, last, compare};
  return answer<On>(value, [&](const auto& x) { return among.has(x); });
}

template <venue On, class It, class T, class Compare = stl::less<>>
std::pair<It, It> equal_range(On, It first, It last, const T& value, Compare compare = {}) {
  const search<It, Compare> among{first, last, compare};
  const auto [low, high] = answer<On>(value, [&](const auto& x) { return std::pair{among.lower(x), among.upper(x)}; });
  return {std::next(first, low), std::next(first, high)};
}

template <venue On, class It, class In, class Out, class Compare = stl::less<>>
Out lower_bound(On on, It first, It last, In values, In values_last, Out out, Compare compare = {}) {
  const search<It, Compare> among{first, last, compare};
  return algorithms::transform(on, values, values_last, out, [&](const auto& x) { return among.lower(x); });
}

template <venue On, class It, class In, class Out, class Compare = stl::less<>>
Out upper_bound(On on, It first, It last, In values, In values_last, Out out, Compare compare = {}) {
  const search<It, Compare> among{first, last, compare};
  return algorithms::transform(on, values, values_last, out, [&](const auto& x) { return among.upper(x); });
}

template <venue On, class It, class In, class Out, class Compare = stl::less<>>
Out binary_search(On on, It first, It last, In values, In values_last, Out out, Compare compare = {}) {
  const search<It, Compare> among{first, last, compare};
  return algorithms::transform(on, values, values_last, out, [&](const auto& x) { return among.has(x); });
}

}  // namespace detail::algorithms

FUSELAGE_DETAIL_ALGORITHM(lower_bound, plain);
FUSELAGE_DETAIL_ALGORITHM(upper_bound, plain);
FUSELAGE_DETAIL_ALGORITHM(binary_search, plain);
FUSELAGE_DETAIL_ALGORITHM(equal_range, plain);

}  // namespace fuselage::stl
