// Sorts. All of them are stable.
#pragma once

#include <algorithm>
#include <fuselage/sorting.hpp>
#include <fuselage/stl/detail/in_place.hpp>
#include <fuselage/stl/detail/ranges.hpp>
#include <vector>

FUSELAGE_DETAIL_BEGIN_SHARED
namespace fuselage::stl {

namespace detail::algorithms {

template <venue On, class It, class Compare = stl::less<>>
FUSELAGE_DETAIL_HD void stable_sort(On on, It first, It last, Compare compare = {}) {
  if constexpr (!hosted<On>) {
    write(on, items(first, last) | fl::sort(as_order<value_of<It>>(compare)), first);
  } else if constexpr (FUSELAGE_DETAIL_ON_GPU) {
    sort_in_place(first, detail::steps_between(first, last), as_strict_order(compare));
  } else if constexpr (std::is_lvalue_reference_v<reference_of<It>>) {
    std::stable_sort(first, last, as_strict_order(compare));
  } else {
    // The standard library cannot swap through proxies.
    std::vector<value_of<It>> all(first, last);
    std::stable_sort(all.begin(), all.end(), as_strict_order(compare));
    std::move(all.begin(), all.end(), first);
  }
}

template <venue On, class Keys, class It, class Compare = stl::less<>>
FUSELAGE_DETAIL_HD void stable_sort_by_key(On on, Keys first, Keys last, It values, Compare compare = {}) {
  const zip_iterator both(first, values);
  if constexpr (hosted<On>) {
    algorithms::stable_sort(on, both, both + (last - first), on_keys(as_strict_order(compare)));
  } else {
    const auto key = [](const auto& own, const auto&) { return own; };
    write(on, dissolve::range(both, last - first) | fl::sort_by(key, as_order<value_of<Keys>>(compare)), both);
  }
}

template <venue On, class... X>
FUSELAGE_DETAIL_HD void sort(On on, X&&... x) {
  algorithms::stable_sort(on, std::forward<X>(x)...);
}

template <venue On, class... X>
FUSELAGE_DETAIL_HD void sort_by_key(On on, X&&... x) {
  algorithms::stable_sort_by_key(on, std::forward<X>(x)...);
}

}  // namespace detail::algorithms

FUSELAGE_DETAIL_ALGORITHM(sort, plain);
FUSELAGE_DETAIL_ALGORITHM(sort_by_key, plain);
FUSELAGE_DETAIL_ALGORITHM(stable_sort, plain);
FUSELAGE_DETAIL_ALGORITHM(stable_sort_by_key, plain);

}  // namespace fuselage::stl
FUSELAGE_DETAIL_END_SHARED
