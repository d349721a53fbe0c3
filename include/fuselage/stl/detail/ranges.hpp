// Between iterators and pipelines: a range becomes a sequence, and a sequence is written through an iterator.
#pragma once

#include <fuselage/detail/neighbours.hpp>
#include <fuselage/detail/ordering.hpp>
#include <fuselage/effects.hpp>
#include <fuselage/eval.hpp>
#include <fuselage/stl/detail/dispatch.hpp>
#include <fuselage/stl/detail/order.hpp>
#include <fuselage/stl/iterators/zip.hpp>
#include <fuselage/stl/memory.hpp>

FUSELAGE_DETAIL_BEGIN_SHARED
namespace fuselage::stl::detail::algorithms {

template <class It>
concept contiguous = std::contiguous_iterator<It> ||(own_iterator<It>&& requires { typename It::element_type; });

template <class It>
auto* address_of(const It& it) {
  if constexpr (std::contiguous_iterator<It>) {
    return address_to_wrap(std::to_address(it));
  } else {
    return address_to_wrap(it);
  }
}

template <class It>
auto items(const It& first, const It& last) {
  return dissolve::range(first, last - first);
}

/// As many items from `first` as `x` has.
template <class It, class X>
auto beside(const X& x, const It& first) {
  return dissolve::range(first, length_of(*access::node(x)));
}

/// `lift`, for a functor that calls a user's.
template <class F, class First, class... X>
auto checked_lift(const char* name, const F& f, const First& first, const X&... x) {
  return record_checked(length_of(*access::node(first)), [&] { return lift(name, f, first, x...); });
}

template <class Predicate, class... X>
expr<bool> tested(Predicate& predicate, const X&... x) {
  return checked_lift(
      "test", [&](const auto&... item) { return detail::verdict_of(predicate, item...); }, x...);
}

/// The same for ranges, whose items a linked predicate may be given by reference.
template <class Predicate, class... It>
expr<bool> tested_in(Predicate& predicate, std::int64_t size, const It&... first) {
  if constexpr (links<Predicate>) return dissolve::mapped<bool>(predicate, size, first...);
  if constexpr (!links<Predicate>) return tested(predicate, dissolve::range(first, size)...);
}

template <class T, class X>
expr<T> converted(const X& x) {
  if constexpr (std::is_same_v<T, value_t<X>>) {
    return x;
  } else {
    return lift(
        "cast", [](const auto& item) { return detail::as<T>(item); }, x);
  }
}

template <class Predicate>
FUSELAGE_DETAIL_HD auto as_relation(Predicate& predicate) {
  return [&predicate](const auto& a, const auto& b) { return detail::verdict_of(predicate, a, b); };
}

/// Applies a relation to the first parts of two tuples.
template <class Relation>
FUSELAGE_DETAIL_HD auto on_keys(Relation relation) {
  return [relation](const auto& a, const auto& b) { return relation(std::get<0>(a), std::get<0>(b)); };
}

/// Whether each key that it is shown starts a run.
template <class Key, class Equal>
FUSELAGE_DETAIL_HD auto run_starts(Equal& equal) {
  return [&equal, previous = std::optional<Key>()](const Key& key) mutable {
    const bool starts = !previous || !equal(*previous, key);
    previous = key;
    return starts;
  };
}

/// On the host, writes an item and moves on.
template <class Out, class X>
FUSELAGE_DETAIL_HD void append(Out& out, X&& x) {
  detail::assign(*out, std::forward<X>(x));
  ++out;
}

template <class T, class Equal>
auto as_equality(Equal& equal) {
  if constexpr (is_standard<stl::equal_to, Equal, T>) {
    return same_leaves{};
  } else {
    return as_relation(equal);
  }
}

/// Whether what is written through `Out` can be stored in whole packets.
template <class Out>
constexpr bool has_sinks() {
  if constexpr ((nature_of<Out>() & (indirect | in_host)) == 0) {
    return std::tuple_size_v<decltype(dissolve::sinks(std::declval<Out>(), 0, {}))> > 0;
  }
  return false;
}

/// Gives `x`, in the shape that the output's spans take, to the stage that `store` makes of those.
template <class X, class Out, class Store>
auto into_sinks(const X& x, const Out& out, view_extent extent, const Store& store) {
  const auto to = dissolve::sinks(out, length_of(*access::node(x)), extent);
  if constexpr (contiguous<Out>) {
    return converted<value_of<Out>>(x) | std::apply(store, to);
  } else {
    const auto reshape = [&](const auto& item) {
      const auto parts = dissolve::for_sinks(out, item);
      return std::apply([]<class... Part>(const Part&... part) { return zipped_t<Part...>(part...); }, parts);
    };
    return checked_lift("output", reshape, x) | std::apply(store, to);
  }
}

inline void run_on(const on_device& on, const effect& work) {
  const node_ptr root = access::node(work);
  run(&root, 1, {.where = {}, .waits = on.waits}, nullptr);
}

/// Writes a sequence whose length the host knows.
template <class X, class Out>
Out write(const on_device& on, const X& x, const Out& out) {
  const std::int64_t size = length_of(*access::node(x));
  if (size == 0) return out;
  if constexpr (has_sinks<Out>()) {
    run_on(on, into_sinks(x, out, view_extent::exact, [](const auto&... to) { return fl::store(to...); }));
  } else if constexpr (foreign_iterator<Out> && !can_link) {
    Out next = out;
    for (const value_t<X>& item : x.to_host()) append(next, item);
  } else {
    const auto put = [&](const auto& item) { detail::assign(dissolve::place(out, own_position()), item); };
    run_on(on, record_checked(size, [&] { return run_each("output", put, x); }));
  }
  return out + size;
}

/// Whether an output is known to go on for `size` items.
template <class Out>
bool has_room(const Out& out, std::int64_t size) {
  if constexpr (contiguous<Out>) return lies_in_one_vector(address_of(out), size * sizeof(value_of<Out>));
  return false;
}

/// Writes any sequence, when its length is read. The output has room for that many, and overlaps no input. It may be
/// called `exact` if it has room for the most that there can be.
template <class X, class Out>
scalar_expr<std::int64_t> written(const X& x, const Out& out, view_extent extent = view_extent::open) {
  if constexpr (has_sinks<Out>()) {
    return into_sinks(x, out, extent, [](const auto&... to) { return fl::store_prefix(to...); });
  } else if constexpr (foreign_iterator<Out> && !can_link) {
    const fl::vector<value_t<X>> all = x;
    write({}, fl::span(all), out);
    return fl::span(all) | fl::count();
  } else {
    const auto put = [&](const auto& item) {
      detail::assign(dissolve::place(out, own_position()), item);
      return literal(true);
    };
    return checked_lift("output", put, x) | fl::sum();
  }
}

/// Writes any sequence over the range that it is made from.
template <class X, class Out>
Out write_over(const on_device& on, const X& x, const Out& out) {
  const fl::vector<value_t<X>> kept = x;
  return write(on, fl::span(kept), out);
}

/// The same for the items that a filter keeps. Small ones are compacted where they lie, unless the filter might look
/// at other items than its own.
template <class X, class Out>
Out compact_over(const on_device& on, const X& x, const Out& out) {
  if constexpr (has_sinks<Out>() && sizeof(value_t<X>) <= 64) {
    const auto to_front = [](const auto&... to) { return fl::store_prefix(to...); };
    if (!may_read_any_memory(*access::node(x))) return out + into_sinks(x, out, view_extent::exact, to_front).get();
  }
  return write_over(on, x, out);
}

/// The ends of two outputs, from the end of their zip.
template <class A, class B>
FUSELAGE_DETAIL_HD std::pair<A, B> unzipped(const zip_iterator<std::tuple<A, B>>& end) {
  return {std::get<0>(end.get_iterator_tuple()), std::get<1>(end.get_iterator_tuple())};
}

}  // namespace fuselage::stl::detail::algorithms
FUSELAGE_DETAIL_END_SHARED
