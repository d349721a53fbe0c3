// Algorithms on two sorted ranges.
#pragma once

#include <algorithm>
#include <fuselage/sorted.hpp>
#include <fuselage/stl/detail/ranges.hpp>

namespace fuselage::stl {

namespace detail::algorithms {

template <combination How, venue On, class A, class B, class Out, class Compare = stl::less<>>
Out combine(On on, A a, A a_last, B b, B b_last, Out out, Compare compare = {}) {
  using enum combination;
  if constexpr (hosted<On>) {
    const auto by = std::ref(compare);
    if constexpr (How == merge) return std::merge(a, a_last, b, b_last, out, by);
    if constexpr (How == in_either) return std::set_union(a, a_last, b, b_last, out, by);
    if constexpr (How == in_both) return std::set_intersection(a, a_last, b, b_last, out, by);
    if constexpr (How == in_first_only) return std::set_difference(a, a_last, b, b_last, out, by);
    if constexpr (How == in_one) return std::set_symmetric_difference(a, a_last, b, b_last, out, by);
  } else {
    const auto order = as_order<common_t<value_of<A>, value_of<B>>>(compare);
    const auto both = combine_sorted<How>{}(items(a, a_last), items(b, b_last), order);
    return How == merge ? write(on, both, out) : out + written(both, out).get();
  }
}

template <combination How, venue On, class A, class B, class ValuesA, class ValuesB, class KeysOut, class Out,
          class Compare = stl::less<>>
std::pair<KeysOut, Out> combine_by_key(On on, A a, A a_last, B b, B b_last, ValuesA a_values, ValuesB b_values,
                                       KeysOut keys_out, Out out, Compare compare = {}) {
  const zip_iterator first(a, a_values);
  const zip_iterator second(b, b_values);
  return unzipped(combine<How>(on, first, std::next(first, std::distance(a, a_last)), second,
                               std::next(second, std::distance(b, b_last)), zip_iterator(keys_out, out),
                               on_keys(compare)));
}

// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are names
#define FUSELAGE_COMBINATION(name, form, how)                 \
  template <venue On, class... X>                             \
  auto name(On on, X&&... x) {                                \
    return form<combination::how>(on, std::forward<X>(x)...); \
  }
// NOLINTEND(bugprone-macro-parentheses)
FUSELAGE_COMBINATION(merge, combine, merge)
FUSELAGE_COMBINATION(set_union, combine, in_either)
FUSELAGE_COMBINATION(set_intersection, combine, in_both)
FUSELAGE_COMBINATION(set_difference, combine, in_first_only)
FUSELAGE_COMBINATION(set_symmetric_difference, combine, in_one)
FUSELAGE_COMBINATION(merge_by_key, combine_by_key, merge)
FUSELAGE_COMBINATION(set_union_by_key, combine_by_key, in_either)
FUSELAGE_COMBINATION(set_difference_by_key, combine_by_key, in_first_only)
FUSELAGE_COMBINATION(set_symmetric_difference_by_key, combine_by_key, in_one)
#undef FUSELAGE_COMBINATION

/// No item comes from the second range, so that has no values.
template <venue On, class A, class B, class Values, class... Rest>
auto set_intersection_by_key(On on, A a, A a_last, B b, B b_last, Values values, Rest... rest) {
  return combine_by_key<combination::in_both>(on, a, a_last, b, b_last, values, constant_iterator<value_of<Values>>(),
                                              std::move(rest)...);
}

}  // namespace detail::algorithms

FUSELAGE_DETAIL_ALGORITHM(merge, plain);
FUSELAGE_DETAIL_ALGORITHM(merge_by_key, plain);
FUSELAGE_DETAIL_ALGORITHM(set_union, plain);
FUSELAGE_DETAIL_ALGORITHM(set_union_by_key, plain);
FUSELAGE_DETAIL_ALGORITHM(set_intersection, plain);
FUSELAGE_DETAIL_ALGORITHM(set_intersection_by_key, plain);
FUSELAGE_DETAIL_ALGORITHM(set_difference, plain);
FUSELAGE_DETAIL_ALGORITHM(set_difference_by_key, plain);
FUSELAGE_DETAIL_ALGORITHM(set_symmetric_difference, plain);
FUSELAGE_DETAIL_ALGORITHM(set_symmetric_difference_by_key, plain);

}  // namespace fuselage::stl
