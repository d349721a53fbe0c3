// Algorithms on two sorted ranges.
#pragma once

#include <fuselage/sorted.hpp>
#include <fuselage/stl/detail/one_of.hpp>
#include <fuselage/stl/detail/ranges.hpp>

FUSELAGE_DETAIL_BEGIN_SHARED
namespace fuselage::stl {

namespace detail::algorithms {

template <combination How, class A, class B, class Out, class Before>
FUSELAGE_DETAIL_HD Out combine_on_host(A a, A a_last, B b, B b_last, Out out, const Before& before) {
  using enum combination;
  constexpr bool keeps_a = How != in_both;
  constexpr bool keeps_b = How != in_both && How != in_first_only;
  while (a != a_last && b != b_last) {
    if (before(*b, *a)) {
      if constexpr (keeps_b) append(out, *b);
      ++b;
    } else if constexpr (How == merge) {
      append(out, *a);
      ++a;
    } else {
      const bool is_matched = !before(*a, *b);
      if (is_matched ? How == in_either || How == in_both : keeps_a) append(out, *a);
      if (is_matched) ++b;
      ++a;
    }
  }
  if constexpr (keeps_a) {
    for (; a != a_last; ++a) append(out, *a);
  }
  if constexpr (keeps_b) {
    for (; b != b_last; ++b) append(out, *b);
  }
  return out;
}

template <combination How, class T, class Out, class Before>
Out combine_sequences(const on_device& on, const expr<T>& a, const expr<T>& b, const Out& out, const Before& before) {
  const auto both = combine_sorted<How>{}(a, b, before);
  if constexpr (How == combination::merge) return write(on, both, out);
  if constexpr (How != combination::merge) return out + written(both, out).get();
}

/// `before` is given items of either range, each in its own type.
template <combination How, venue On, class A, class B, class Out, class Before>
FUSELAGE_DETAIL_HD Out combine_by(On on, A a, A a_last, B b, B b_last, Out out, const Before& before) {
  using X = value_of<A>;
  using Y = value_of<B>;
  if constexpr (hosted<On>) {
    return combine_on_host<How>(a, a_last, b, b_last, out, before);
  } else if constexpr (std::is_same_v<X, Y>) {
    return combine_sequences<How>(on, items(a, a_last), items(b, b_last), out, before);
  } else {
    using item = traced_t<one_of<X, Y>>;
    const auto firsts = lift(
        "first", [](const auto& x) { return item(literal(true), x, traced_t<Y>()); }, items(a, a_last));
    const auto seconds = lift(
        "second", [](const auto& y) { return item(literal(false), traced_t<X>(), y); }, items(b, b_last));
    const auto held_before = [&](const auto& left, const auto& right) {
      return visit_held(left,
                        [&](const auto& x) { return visit_held(right, [&](const auto& y) { return before(x, y); }); });
    };
    return combine_sequences<How>(on, firsts, seconds, one_of_output(out), held_before).base();
  }
}

template <combination How, venue On, class A, class B, class Out, class Compare = stl::less<>>
FUSELAGE_DETAIL_HD Out combine(On on, A a, A a_last, B b, B b_last, Out out, Compare compare = {}) {
  if constexpr (!hosted<On> && std::is_same_v<value_of<A>, value_of<B>>) {
    return combine_by<How>(on, a, a_last, b, b_last, out, as_order<value_of<A>>(compare));
  } else {
    return combine_by<How>(on, a, a_last, b, b_last, out, as_joint_order<value_of<A>, value_of<B>>(compare));
  }
}

template <combination How, venue On, class A, class B, class ValuesA, class ValuesB, class KeysOut, class Out,
          class Compare = stl::less<>>
FUSELAGE_DETAIL_HD std::pair<KeysOut, Out> combine_by_key(On on, A a, A a_last, B b, B b_last, ValuesA a_values,
                                                          ValuesB b_values, KeysOut keys_out, Out out,
                                                          Compare compare = {}) {
  const zip_iterator first(a, a_values);
  const zip_iterator second(b, b_values);
  return unzipped(combine_by<How>(on, first, detail::moved_by(first, detail::steps_between(a, a_last)), second,
                                  detail::moved_by(second, detail::steps_between(b, b_last)),
                                  zip_iterator(keys_out, out),
                                  on_keys(as_joint_order<value_of<A>, value_of<B>>(compare))));
}

// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are names
#define FUSELAGE_COMBINATION(name, form, how)                 \
  template <venue On, class... X>                             \
  FUSELAGE_DETAIL_HD auto name(On on, X&&... x) {             \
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
FUSELAGE_DETAIL_HD auto set_intersection_by_key(On on, A a, A a_last, B b, B b_last, Values values, Rest... rest) {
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
FUSELAGE_DETAIL_END_SHARED
