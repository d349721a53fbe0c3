// Algorithms that keep some items. All of them keep the order.
#pragma once

#include <algorithm>
#include <fuselage/filters.hpp>
#include <fuselage/stl/algorithms/copying.hpp>
#include <fuselage/stl/detail/in_place.hpp>
#include <vector>

FUSELAGE_DETAIL_BEGIN_SHARED
namespace fuselage::stl {

namespace detail::algorithms {

/// In the place of a stencil: the items are judged themselves.
struct no_stencil {};

/// Calls `take(item, verdict)` on each item, in order.
template <class In, class Stencil, class Predicate, class Take>
FUSELAGE_DETAIL_HD void judge_each(In first, In last, Stencil stencil, Predicate& predicate, const Take& take) {
  const auto judge = [&](auto&& x, auto&&... flag) {
    take(x, detail::verdict_of(predicate, std::get<sizeof...(flag)>(std::tie(x, flag...))));
  };
  if constexpr (iterator<Stencil>) each(on_host{}, judge, first, last, stencil);
  if constexpr (!iterator<Stencil>) each(on_host{}, judge, first, last);
}

template <class X, class Stencil, class Predicate>
expr<bool> verdicts(const X& x, const Stencil& stencil, Predicate& predicate) {
  if constexpr (iterator<Stencil>) return tested(predicate, beside(x, stencil));
  if constexpr (!iterator<Stencil>) return tested(predicate, x);
}

/// The value of an item that may be overwritten next.
template <class It, class X>
FUSELAGE_DETAIL_HD value_of<It> taken(X& x) {
  return std::move(x);
}

template <venue On, class In, class Stencil, class Out, class Predicate>
FUSELAGE_DETAIL_HD Out copy_if(On, In first, In last, Stencil stencil, Out out, Predicate predicate) {
  if constexpr (hosted<On>) {
    judge_each(first, last, stencil, predicate, [&](auto& x, bool kept) { kept ? append(out, x) : void(); });
    return out;
  } else {
    const auto x = items(first, last);
    return out + written(keep("filter", x, verdicts(x, stencil, predicate)), out).get();
  }
}

template <venue On, class In, class Out, class Predicate>
FUSELAGE_DETAIL_HD Out copy_if(On on, In first, In last, Out out, Predicate predicate) {
  return algorithms::copy_if(on, first, last, no_stencil{}, out, std::move(predicate));
}

template <venue On, class In, class Stencil, class Out, class Predicate>
FUSELAGE_DETAIL_HD Out remove_copy_if(On on, In first, In last, Stencil stencil, Out out, Predicate predicate) {
  return algorithms::copy_if(on, first, last, stencil, out, stl::not_fn(std::move(predicate)));
}

template <venue On, class In, class Out, class Predicate>
FUSELAGE_DETAIL_HD Out remove_copy_if(On on, In first, In last, Out out, Predicate predicate) {
  return algorithms::remove_copy_if(on, first, last, no_stencil{}, out, std::move(predicate));
}

template <venue On, class In, class Out, class T>
FUSELAGE_DETAIL_HD Out remove_copy(On on, In first, In last, Out out, const T& value) {
  return algorithms::remove_copy_if(on, first, last, out, equal_to_value(value));
}

template <venue On, class It, class Stencil, class Predicate>
FUSELAGE_DETAIL_HD It remove_if(On on, It first, It last, Stencil stencil, Predicate predicate) {
  if constexpr (hosted<On>) {
    It out = first;
    judge_each(first, last, stencil, predicate, [&](auto& x, bool drop) { drop ? void() : append(out, taken<It>(x)); });
    return out;
  } else {
    const auto x = items(first, last);
    return compact_over(on, keep("filter", x, !verdicts(x, stencil, predicate)), first);
  }
}

template <venue On, class It, class Predicate>
FUSELAGE_DETAIL_HD It remove_if(On on, It first, It last, Predicate predicate) {
  return algorithms::remove_if(on, first, last, no_stencil{}, std::move(predicate));
}

/// The value is copied, as it may be an item of the range.
template <venue On, class It, class T>
FUSELAGE_DETAIL_HD It remove(On on, It first, It last, T value) {
  return algorithms::remove_if(on, first, last, equal_to_value(value));
}

template <venue On, class In, class Stencil, class Yes, class No, class Predicate>
FUSELAGE_DETAIL_HD std::pair<Yes, No> stable_partition_copy(On, In first, In last, Stencil stencil, Yes yes, No no,
                                                            Predicate predicate) {
  if constexpr (hosted<On>) {
    judge_each(first, last, stencil, predicate, [&](auto& x, bool holds) { holds ? append(yes, x) : append(no, x); });
    return {yes, no};
  } else {
    const auto x = items(first, last);
    const auto holds = verdicts(x, stencil, predicate);
    // Two outputs with unknown ends are taken to overlap, and get a kernel each.
    const bool are_whole = has_room(yes, last - first) && has_room(no, last - first);
    const view_extent extent = are_whole ? view_extent::exact : view_extent::open;
    const auto [front, back] =
        fl::zip(written(keep("filter", x, holds), yes, extent), written(keep("filter", x, !holds), no, extent)).get();
    return {yes + front, no + back};
  }
}

template <venue On, class In, class Yes, class No, class Predicate>
FUSELAGE_DETAIL_HD std::pair<Yes, No> stable_partition_copy(On on, In first, In last, Yes yes, No no,
                                                            Predicate predicate) {
  return algorithms::stable_partition_copy(on, first, last, no_stencil{}, yes, no, std::move(predicate));
}

FUSELAGE_DETAIL_UNCHECKED
template <venue On, class It, class Stencil, class Predicate>
FUSELAGE_DETAIL_HD It stable_partition(On on, It first, It last, Stencil stencil, Predicate predicate) {
  if constexpr (hosted<On> && FUSELAGE_DETAIL_ON_GPU) {
    std::ptrdiff_t front = 0;
    std::ptrdiff_t judged = 0;
    judge_each(first, last, stencil, predicate, [&](auto&, bool holds) {
      if (holds) algorithms::rotate_items(first, front++, judged, judged + 1);
      ++judged;
    });
    return detail::moved_by(first, front);
  } else if constexpr (hosted<On>) {
    It middle = first;
    std::vector<value_of<It>> rest;
    judge_each(first, last, stencil, predicate,
               [&](auto& x, bool holds) { holds ? append(middle, taken<It>(x)) : rest.push_back(taken<It>(x)); });
    std::move(rest.begin(), rest.end(), middle);
    return middle;
  } else {
    const auto x = items(first, last);
    const auto holds = verdicts(x, stencil, predicate);
    const auto [front, back] = fl::eval(keep("filter", x, holds), keep("filter", x, !holds));
    write(on, fl::concat(fl::span(front), fl::span(back)), first);
    return first + front.size();
  }
}

template <venue On, class It, class Predicate>
FUSELAGE_DETAIL_HD It stable_partition(On on, It first, It last, Predicate predicate) {
  return algorithms::stable_partition(on, first, last, no_stencil{}, std::move(predicate));
}

template <venue On, class... X>
FUSELAGE_DETAIL_HD auto partition_copy(On on, X&&... x) {
  return algorithms::stable_partition_copy(on, std::forward<X>(x)...);
}

template <venue On, class... X>
FUSELAGE_DETAIL_HD auto partition(On on, X&&... x) {
  return algorithms::stable_partition(on, std::forward<X>(x)...);
}

template <class It, class Equal>
auto firsts_of_runs(const It& first, const It& last, Equal& equal) {
  return items(first, last) | fl::unique(as_equality<value_of<It>>(equal));
}

template <venue On, class In, class Out, class Equal = stl::equal_to<>>
FUSELAGE_DETAIL_HD Out unique_copy(On on, In first, In last, Out out, Equal equal = {}) {
  if constexpr (hosted<On>) return algorithms::copy_if(on, first, last, out, run_starts<value_of<In>>(equal));
  if constexpr (!hosted<On>) return out + written(firsts_of_runs(first, last, equal), out).get();
}

template <venue On, class It, class Equal = stl::equal_to<>>
FUSELAGE_DETAIL_HD It unique(On on, It first, It last, Equal equal = {}) {
  if constexpr (hosted<On>) {
    // Unlike std::unique, it compares each item with its neighbour, and so must do that before it moves the item.
    It out = first;
    for (bool starts_run = true; first != last; ++first) {
      const It next = detail::moved_by(first, 1);
      if (!std::exchange(starts_run, next == last || !detail::verdict_of(equal, *first, *next))) continue;
      auto&& item = *first;
      if (out != first) detail::assign(*out, taken<It>(item));
      ++out;
    }
    return out;
  } else {
    return write_over(on, firsts_of_runs(first, last, equal), first);
  }
}

template <venue On, class It, class Equal = stl::equal_to<>>
FUSELAGE_DETAIL_HD std::ptrdiff_t unique_count(On on, It first, It last, Equal equal = {}) {
  return algorithms::unique_copy(on, first, last, discard_iterator<>(), std::move(equal)).base();
}

template <venue On, class Keys, class In, class KeysOut, class Out, class Equal = stl::equal_to<>>
FUSELAGE_DETAIL_HD std::pair<KeysOut, Out> unique_by_key_copy(On on, Keys first, Keys last, In values, KeysOut keys_out,
                                                              Out out, Equal equal = {}) {
  return unzipped(algorithms::unique_copy(on, zip_iterator(first, values), zip_iterator(last, values),
                                          zip_iterator(keys_out, out), on_keys(as_relation(equal))));
}

template <venue On, class Keys, class It, class Equal = stl::equal_to<>>
FUSELAGE_DETAIL_HD std::pair<Keys, It> unique_by_key(On on, Keys first, Keys last, It values, Equal equal = {}) {
  const zip_iterator both(first, values);
  return unzipped(algorithms::unique(on, both, detail::moved_by(both, detail::steps_between(first, last)),
                                     on_keys(as_relation(equal))));
}

}  // namespace detail::algorithms

FUSELAGE_DETAIL_ALGORITHM(copy_if, plain);
FUSELAGE_DETAIL_ALGORITHM(remove, plain);
FUSELAGE_DETAIL_ALGORITHM(remove_if, plain);
FUSELAGE_DETAIL_ALGORITHM(remove_copy, plain);
FUSELAGE_DETAIL_ALGORITHM(remove_copy_if, plain);
FUSELAGE_DETAIL_ALGORITHM(partition, plain);
FUSELAGE_DETAIL_ALGORITHM(partition_copy, plain);
FUSELAGE_DETAIL_ALGORITHM(stable_partition, plain);
FUSELAGE_DETAIL_ALGORITHM(stable_partition_copy, plain);
FUSELAGE_DETAIL_ALGORITHM(unique, plain);
FUSELAGE_DETAIL_ALGORITHM(unique_copy, plain);
FUSELAGE_DETAIL_ALGORITHM(unique_count, plain);
FUSELAGE_DETAIL_ALGORITHM(unique_by_key, plain);
FUSELAGE_DETAIL_ALGORITHM(unique_by_key_copy, plain);

}  // namespace fuselage::stl
FUSELAGE_DETAIL_END_SHARED
