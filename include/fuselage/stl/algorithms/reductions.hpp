// Algorithms that give one value or one position.
#pragma once

#include <algorithm>
#include <fuselage/filters.hpp>
#include <fuselage/stl/algorithms/copying.hpp>
#include <fuselage/stl/detail/folds.hpp>

FUSELAGE_DETAIL_BEGIN_SHARED
namespace fuselage::stl {

namespace detail::algorithms {

template <class T, class X, class Op>
T folded(const X& x, const T& start, Op& op) {
  const device_fold<T, Op> fold{op};
  return fold.results(fold.states(x) | fl::reduce(fold.state(start), fold)).get();
}

template <venue On, class In, class T = value_of<In>, class Op = stl::plus<T>>
FUSELAGE_DETAIL_HD T reduce(On, In first, In last, T start = T(), Op op = {}) {
  if constexpr (hosted<On>) {
    running_total<T, Op> total(std::move(start), op);
    for (; first != last; ++first) total.add(*first);
    return std::move(total).value();
  } else {
    return folded(items(first, last), start, op);
  }
}

template <venue On, class In, class F, class T, class Op>
FUSELAGE_DETAIL_HD T transform_reduce(On, In first, In last, F f, T start, Op op) {
  if constexpr (hosted<On>) {
    running_total<T, Op> total(std::move(start), op);
    for (; first != last; ++first) total.add(item_as<T>(detail::result_of(f, *first)));
    return std::move(total).value();
  } else {
    return folded(dissolve::mapped<T>(f, last - first, first), start, op);
  }
}

template <venue On, class In, class Other, class T, class Op = stl::plus<T>, class F = stl::multiplies<T>>
FUSELAGE_DETAIL_HD T inner_product(On, In first, In last, Other other, T start, Op op = {}, F f = {}) {
  if constexpr (hosted<On>) {
    running_total<T, Op> total(std::move(start), op);
    for (; first != last; ++first, ++other) total.add(item_as<T>(detail::result_of(f, *first, *other)));
    return std::move(total).value();
  } else {
    return folded(dissolve::mapped<T>(f, last - first, first, other), start, op);
  }
}

template <venue On, class In, class Predicate>
FUSELAGE_DETAIL_HD std::ptrdiff_t count_if(On, In first, In last, Predicate predicate) {
  if constexpr (hosted<On>) {
    std::ptrdiff_t count = 0;
    for (; first != last; ++first) count += detail::call_plainly(predicate, *first) ? 1 : 0;
    return count;
  } else {
    return (tested_in(predicate, last - first, first) | fl::sum()).get();
  }
}

template <venue On, class In, class T>
FUSELAGE_DETAIL_HD std::ptrdiff_t count(On on, In first, In last, const T& value) {
  return algorithms::count_if(on, first, last, equal_to_value(value));
}

/// The position that a loop finds, which takes an item only if it is strictly better than the best so far. So a NaN
/// wins in the first place, and nowhere else. It is replaced by the infinity that does the same.
template <bool Greatest, class T>
scalar_expr<std::int64_t> extreme_float(const expr<T>& x) {
  using found = std::tuple<std::int64_t, T>;
  const auto enter = [](const auto& item) {
    const auto above = literal(std::numeric_limits<T>::infinity());
    const auto below = literal<T>(-above.value);
    const position at = own_position();
    const auto stand_in = fl::select(at == literal(0), Greatest ? above : below, Greatest ? below : above);
    return std::tuple{at, fl::select(fl::isnan(item), stand_in, item)};
  };
  const auto beats = [](const auto& a, const auto& b) {
    return Greatest ? std::get<1>(a) > std::get<1>(b) : std::get<1>(a) < std::get<1>(b);
  };
  const auto in_order = [&](const auto& a, const auto& b) { return fl::select(beats(b, a), b, a); };
  const auto in_any_order = [&](const auto& a, const auto& b) {
    return fl::select(beats(b, a) || (std::get<0>(b) < std::get<0>(a) && !beats(a, b)), b, a);
  };
  const auto best = access::wrap<scalar_expr<found>>(
      make_reduction(Greatest ? "argmax" : "argmin", access::node(lift("enumerate", enter, x)), nullptr,
                     trace_operator<found>(in_order), trace_operator<found>(in_any_order)));
  return lift(
      "position", [](const auto& both) { return std::get<0>(both); }, best);
}

/// Whether `a` is a better least item than `b`, or with `Last`, a better greatest one. `<` on tuples with NaN is not
/// even transitive, so they are taken in the natural order.
template <bool Last, class T, class Compare>
FUSELAGE_DETAIL_HD auto as_preference(Compare& compare) {
  return [&](auto&& a, auto&& b) {
    if constexpr (orders_naturally<Compare, T, T> && !number<T>) {
      using U = operand_of<Compare>;
      return naturally_before<Last != is_a<stl::greater, Compare>>(operand_as<U>(a), operand_as<U>(b));
    } else {
      return Last ? detail::verdict_of(compare, b, a) : detail::verdict_of(compare, a, b);
    }
  };
}

/// The position of the first item that nothing goes before, or with `Last`, after.
template <bool Last, class T, class Compare>
scalar_expr<std::int64_t> extreme(const expr<T>& x, Compare& compare) {
  if constexpr (number<T> && orders_naturally<Compare, T, T>) {
    using U = std::conditional_t<std::is_void_v<operand_of<Compare>>, T, operand_of<Compare>>;
    constexpr bool greatest = Last == is_a<stl::less, Compare>;
    if constexpr (floating<U>) return extreme_float<greatest>(converted<U>(x));
    if constexpr (!floating<U> && greatest) return converted<U>(x) | fl::argmax();
    if constexpr (!floating<U> && !greatest) return converted<U>(x) | fl::argmin();
  } else {
    const auto better = [prefers = as_preference<Last, T>(compare)](const auto& a, const auto& b) {
      return fl::select(prefers(std::get<1>(b), std::get<1>(a)), b, a);
    };
    return x | fl::enumerate() | fl::reduce(better) | fl::map([](const auto& at, const auto&) { return at; });
  }
}

template <bool Last, venue On, class It, class Compare>
FUSELAGE_DETAIL_HD It extreme_element(On, It first, It last, Compare& compare) {
  if constexpr (!hosted<On>) {
    return first == last ? last : first + extreme<Last>(items(first, last), compare).get();
  } else {
    const auto prefers = as_preference<Last, value_of<It>>(compare);
    It best = first;
    while (first != last && ++first != last) {
      if (prefers(*first, *best)) best = first;
    }
    return best;
  }
}

template <venue On, class It, class Compare = stl::less<>>
FUSELAGE_DETAIL_HD It min_element(On on, It first, It last, Compare compare = {}) {
  return extreme_element<false>(on, first, last, compare);
}

template <venue On, class It, class Compare = stl::less<>>
FUSELAGE_DETAIL_HD It max_element(On on, It first, It last, Compare compare = {}) {
  return extreme_element<true>(on, first, last, compare);
}

/// Unlike std::minmax_element, it gives the first of the greatest.
template <venue On, class It, class Compare = stl::less<>>
FUSELAGE_DETAIL_HD std::pair<It, It> minmax_element(On on, It first, It last, Compare compare = {}) {
  if constexpr (hosted<On>) {
    return {extreme_element<false>(on, first, last, compare), extreme_element<true>(on, first, last, compare)};
  } else {
    if (first == last) return {last, last};
    const auto x = items(first, last);
    const auto [least, greatest] = fl::zip(extreme<false>(x, compare), extreme<true>(x, compare)).get();
    return {first + least, first + greatest};
  }
}

template <venue On, class It, class Predicate>
FUSELAGE_DETAIL_HD It find_if(On, It first, It last, Predicate predicate) {
  if constexpr (hosted<On>) {
    while (first != last && !detail::call_plainly(predicate, *first)) ++first;
    return first;
  } else {
    return first + (tested_in(predicate, last - first, first) | fl::find_first()).get();
  }
}

template <venue On, class It, class Predicate>
FUSELAGE_DETAIL_HD It find_if_not(On on, It first, It last, Predicate predicate) {
  return algorithms::find_if(on, first, last, stl::not_fn(std::move(predicate)));
}

template <venue On, class It, class T>
FUSELAGE_DETAIL_HD It find(On on, It first, It last, const T& value) {
  return algorithms::find_if(on, first, last, equal_to_value(value));
}

template <venue On, class In, class Predicate>
FUSELAGE_DETAIL_HD bool any_of(On on, In first, In last, Predicate predicate) {
  if constexpr (hosted<On>) return algorithms::find_if(on, first, last, std::move(predicate)) != last;
  if constexpr (!hosted<On>) return (tested_in(predicate, last - first, first) | fl::any()).get();
}

template <venue On, class In, class Predicate>
FUSELAGE_DETAIL_HD bool none_of(On on, In first, In last, Predicate predicate) {
  return !algorithms::any_of(on, first, last, std::move(predicate));
}

template <venue On, class In, class Predicate>
FUSELAGE_DETAIL_HD bool all_of(On on, In first, In last, Predicate predicate) {
  return !algorithms::any_of(on, first, last, stl::not_fn(std::move(predicate)));
}

template <venue On, class A, class B, class Equal = stl::equal_to<>>
FUSELAGE_DETAIL_HD std::pair<A, B> mismatch(On, A first, A last, B other, Equal equal = {}) {
  if constexpr (hosted<On>) {
    while (first != last && detail::call_plainly(equal, *first, *other)) ++first, ++other;
    return {first, other};
  } else {
    const auto agree = tested(equal, items(first, last), dissolve::range(other, last - first));
    const std::int64_t at = ((!agree) | fl::find_first()).get();
    return {first + at, other + at};
  }
}

template <venue On, class A, class B, class Equal = stl::equal_to<>>
FUSELAGE_DETAIL_HD bool equal(On on, A first, A last, B other, Equal equal = {}) {
  return algorithms::mismatch(on, first, last, other, std::move(equal)).first == last;
}

template <venue On, class It, class Compare = stl::less<>>
FUSELAGE_DETAIL_HD It is_sorted_until(On, It first, It last, Compare compare = {}) {
  const auto before = as_strict_order(compare);
  if constexpr (hosted<On>) {
    for (It previous = first; first != last && ++first != last && !before(*first, *previous);) previous = first;
    return first;
  } else {
    if (last - first < 2) return last;
    return first + 1 + (tested(before, items(first + 1, last), items(first, last - 1)) | fl::find_first()).get();
  }
}

template <venue On, class It, class Compare = stl::less<>>
FUSELAGE_DETAIL_HD bool is_sorted(On on, It first, It last, Compare compare = {}) {
  return algorithms::is_sorted_until(on, first, last, std::move(compare)) == last;
}

template <venue On, class In, class Predicate>
FUSELAGE_DETAIL_HD bool is_partitioned(On, In first, In last, Predicate predicate) {
  if constexpr (hosted<On>) {
    bool has_failed = false;
    for (; first != last; ++first) {
      const bool holds = detail::verdict_of(predicate, *first);
      if (holds && has_failed) return false;
      has_failed |= !holds;
    }
    return true;
  } else {
    return !(tested(predicate, items(first, last)) | fl::adjacent(fl::less) | fl::any()).get();
  }
}

template <venue On, class It, class Predicate>
FUSELAGE_DETAIL_HD It partition_point(On on, It first, It last, Predicate predicate) {
  return algorithms::find_if_not(on, first, last, std::move(predicate));
}

}  // namespace detail::algorithms

FUSELAGE_DETAIL_ALGORITHM(reduce, plain);
FUSELAGE_DETAIL_ALGORITHM(transform_reduce, plain);
FUSELAGE_DETAIL_ALGORITHM(inner_product, plain);
FUSELAGE_DETAIL_ALGORITHM(count, plain);
FUSELAGE_DETAIL_ALGORITHM(count_if, plain);
FUSELAGE_DETAIL_ALGORITHM(min_element, plain);
FUSELAGE_DETAIL_ALGORITHM(max_element, plain);
FUSELAGE_DETAIL_ALGORITHM(minmax_element, plain);
FUSELAGE_DETAIL_ALGORITHM(find, plain);
FUSELAGE_DETAIL_ALGORITHM(find_if, plain);
FUSELAGE_DETAIL_ALGORITHM(find_if_not, plain);
FUSELAGE_DETAIL_ALGORITHM(all_of, plain);
FUSELAGE_DETAIL_ALGORITHM(any_of, plain);
FUSELAGE_DETAIL_ALGORITHM(none_of, plain);
FUSELAGE_DETAIL_ALGORITHM(mismatch, plain);
FUSELAGE_DETAIL_ALGORITHM(equal, plain);
FUSELAGE_DETAIL_ALGORITHM(is_sorted, plain);
FUSELAGE_DETAIL_ALGORITHM(is_sorted_until, plain);
FUSELAGE_DETAIL_ALGORITHM(is_partitioned, plain);
FUSELAGE_DETAIL_ALGORITHM(partition_point, plain);

}  // namespace fuselage::stl
FUSELAGE_DETAIL_END_SHARED
