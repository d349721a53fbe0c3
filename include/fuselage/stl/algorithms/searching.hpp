// Binary searches, for one value or for each of a range.
#pragma once

#include <algorithm>
#include <fuselage/stl/algorithms/elementwise.hpp>

FUSELAGE_DETAIL_BEGIN_SHARED
namespace fuselage::stl {

namespace detail::algorithms {

/// Its members take a plain value or a traced one.
template <class It, class Compare>
struct search {
  FUSELAGE_DETAIL_UNCHECKED
  template <class X, class Passes>
  FUSELAGE_DETAIL_HD auto passed(const Passes& passes) const {
    if constexpr (traced<X>) {
      return first_failing(literal(0), last - first,
                           [&](const position& i) { return passes(dissolve::item(first, i)); });
    } else {
      std::ptrdiff_t low = 0;
      It from = first;
      for (std::ptrdiff_t left = detail::steps_between(first, last); left > 0;) {
        const std::ptrdiff_t half = left / 2;
        It probe = detail::moved_by(from, half);
        const bool is_passed = passes(*probe);
        if (is_passed) from = ++probe, low += half + 1;
        left = is_passed ? left - half - 1 : half;
      }
      return low;
    }
  }

  template <class X>
  FUSELAGE_DETAIL_HD auto lower(const X& value) const {
    return passed<X>([&](auto&& item) { return detail::is_before(compare, item, value); });
  }

  template <class X>
  FUSELAGE_DETAIL_HD auto upper(const X& value) const {
    return passed<X>([&](auto&& item) { return !detail::is_before(compare, value, item); });
  }

  FUSELAGE_DETAIL_UNCHECKED
  template <class X>
  FUSELAGE_DETAIL_HD auto has(const X& value) const {
    const auto found = lower(value);
    const auto is_inside = found < detail::steps_between(first, last);
    const auto matches = [&] { return !detail::is_before(compare, value, detail::at(first, found)); };
    if constexpr (traced<X>) return fl::branch(is_inside, matches, [] { return false; });
    if constexpr (!traced<X>) return is_inside && matches();
  }

  It first;
  It last;
  Compare& compare;
};

/// `f(value)`, computed where the range is.
template <venue On, class T, class F>
FUSELAGE_DETAIL_HD auto answer(const T& value, const F& f) {
  if constexpr (hosted<On>) return f(value);
  if constexpr (!hosted<On>)
    return lift(
               "search", [&](const T& given) { return f(to_traced<T>(given)); }, value)
        .get();
}

template <venue On, class It, class T, class Compare = stl::less<>>
FUSELAGE_DETAIL_HD It lower_bound(On, It first, It last, const T& value, Compare compare = {}) {
  const search<It, Compare> among{first, last, compare};
  return detail::moved_by(first, answer<On>(value, [&](const auto& x) { return among.lower(x); }));
}

template <venue On, class It, class T, class Compare = stl::less<>>
FUSELAGE_DETAIL_HD It upper_bound(On, It first, It last, const T& value, Compare compare = {}) {
  const search<It, Compare> among{first, last, compare};
  return detail::moved_by(first, answer<On>(value, [&](const auto& x) { return among.upper(x); }));
}

template <venue On, class It, class T, class Compare = stl::less<>>
FUSELAGE_DETAIL_HD bool binary_search(On, It first, It last, const T& value, Compare compare = {}) {
  const search<It, Compare> among{first, last, compare};
  return answer<On>(value, [&](const auto& x) { return among.has(x); });
}

template <venue On, class It, class T, class Compare = stl::less<>>
FUSELAGE_DETAIL_HD std::pair<It, It> equal_range(On, It first, It last, const T& value, Compare compare = {}) {
  const search<It, Compare> among{first, last, compare};
  const auto [low, high] = answer<On>(value, [&](const auto& x) { return std::pair{among.lower(x), among.upper(x)}; });
  return {detail::moved_by(first, low), detail::moved_by(first, high)};
}

template <venue On, class It, class In, class Out, class Compare = stl::less<>>
FUSELAGE_DETAIL_HD Out lower_bound(On on, It first, It last, In values, In values_last, Out out, Compare compare = {}) {
  const search<It, Compare> among{first, last, compare};
  return algorithms::transform(on, values, values_last, out, [&](const auto& x) { return among.lower(x); });
}

template <venue On, class It, class In, class Out, class Compare = stl::less<>>
FUSELAGE_DETAIL_HD Out upper_bound(On on, It first, It last, In values, In values_last, Out out, Compare compare = {}) {
  const search<It, Compare> among{first, last, compare};
  return algorithms::transform(on, values, values_last, out, [&](const auto& x) { return among.upper(x); });
}

template <venue On, class It, class In, class Out, class Compare = stl::less<>>
FUSELAGE_DETAIL_HD Out binary_search(On on, It first, It last, In values, In values_last, Out out,
                                     Compare compare = {}) {
  const search<It, Compare> among{first, last, compare};
  return algorithms::transform(on, values, values_last, out, [&](const auto& x) { return among.has(x); });
}

}  // namespace detail::algorithms

FUSELAGE_DETAIL_ALGORITHM(lower_bound, plain);
FUSELAGE_DETAIL_ALGORITHM(upper_bound, plain);
FUSELAGE_DETAIL_ALGORITHM(binary_search, plain);
FUSELAGE_DETAIL_ALGORITHM(equal_range, plain);

}  // namespace fuselage::stl
FUSELAGE_DETAIL_END_SHARED
