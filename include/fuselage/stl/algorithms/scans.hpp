// Scans, differences, and folds over runs of equal keys. A scan works in the type of its start value, or else of its
// items. Each may write over its input.
#pragma once

#include <fuselage/keys.hpp>
#include <fuselage/stl/algorithms/elementwise.hpp>
#include <fuselage/stl/detail/folds.hpp>
#include <fuselage/stl/detail/one_of.hpp>
#include <fuselage/stl/iterators/transforms.hpp>
#include <optional>

FUSELAGE_DETAIL_BEGIN_SHARED
namespace fuselage::stl {

namespace detail::algorithms {

/// On the host, adds an item to a total, or starts one with it.
template <class T, class Op, class X>
FUSELAGE_DETAIL_HD void add_or_start(std::optional<running_total<T, Op>>& total, Op& op, X&& x) {
  if (total) {
    total->add(std::forward<X>(x));
  } else {
    total.emplace(std::forward<X>(x), op);
  }
}

/// On the host, writes a total and then adds an item to it. The item may be what is written over.
template <class T, class Op, class X, class Place>
FUSELAGE_DETAIL_HD void write_and_add(running_total<T, Op>& total, X& x, Place& to) {
  T before = total.value();
  total.add(item_as<T>(x));
  detail::assign(to, std::move(before));
}

template <venue On, class In, class Out, class Op = stl::plus<>>
FUSELAGE_DETAIL_HD Out inclusive_scan(On on, In first, In last, Out out, Op op = {}) {
  using T = value_of<In>;
  if constexpr (hosted<On>) {
    std::optional<running_total<T, Op>> total;
    const auto put = [&](auto&& x, auto&& to) {
      add_or_start(total, op, x);
      detail::assign(to, total->value());
    };
    return each(on, put, first, last, out);
  } else {
    const device_fold<T, Op> fold{op};
    return write(on, fold.results(fold.states(items(first, last)) | fl::scan(fold)), out);
  }
}

/// This one works in the type that the operator gives.
template <venue On, class In, class Out, class Start, class Op>
FUSELAGE_DETAIL_HD Out inclusive_scan(On on, In first, In last, Out out, Start start, Op op) {
  if constexpr (hosted<On>) {
    using T = decltype(detail::result_of(op, start, std::declval<value_of<In>>()));
    running_total<T, Op> total(detail::as<T>(start), op);
    const auto put = [&](auto&& x, auto&& to) {
      total.add(x);
      detail::assign(to, total.value());
    };
    return each(on, put, first, last, out);
  } else {
    using T = result_or<Start, Op, Start, value_of<In>>;
    const device_fold<T, Op> fold{op};
    return write(on, fold.results(fold.states(items(first, last)) | fl::scan(fold.state(detail::as<T>(start)), fold)),
                 out);
  }
}

template <venue On, class In, class Out, class T = value_of<In>, class Op = stl::plus<>>
FUSELAGE_DETAIL_HD Out exclusive_scan(On on, In first, In last, Out out, T start = T(), Op op = {}) {
  if constexpr (hosted<On>) {
    running_total<T, Op> total(std::move(start), op);
    return each(
        on, [&](auto&& x, auto&& to) { write_and_add(total, x, to); }, first, last, out);
  } else {
    const device_fold<T, Op> fold{op};
    return write(on, fold.results(fold.states(items(first, last)) | fl::exclusive_scan(fold.state(start), fold)), out);
  }
}

/// `it` with `f` applied to its items. A kernel takes it for a device's, so that `f` is only traced.
template <venue On, class It, class F>
FUSELAGE_DETAIL_HD auto through(const It& it, F& f) {
  const auto call = [&f](auto&& x) { return detail::result_of(f, x); };
  if constexpr (hosted<On>) {
    return transform_iterator<decltype(call), It>(it, call);
  } else {
    using T = plain_t<decltype(call(traced_t<value_of<It>>()))>;
    return transform_iterator<decltype(call), It, T>(it, call);
  }
}

template <venue On, class In, class Out, class F, class... StartAndOp>
FUSELAGE_DETAIL_HD Out transform_inclusive_scan(On on, In first, In last, Out out, F f, StartAndOp... rest) {
  return algorithms::inclusive_scan(on, through<On>(first, f), through<On>(last, f), out, std::move(rest)...);
}

template <venue On, class In, class Out, class F, class T, class Op>
FUSELAGE_DETAIL_HD Out transform_exclusive_scan(On on, In first, In last, Out out, F f, T start, Op op) {
  return algorithms::exclusive_scan(on, through<On>(first, f), through<On>(last, f), out, std::move(start),
                                    std::move(op));
}

template <venue On, class In, class Out, class Op = stl::minus<value_of<In>>>
FUSELAGE_DETAIL_HD Out adjacent_difference(On on, In first, In last, Out out, Op op = {}) {
  using T = value_of<In>;
  if constexpr (hosted<On>) {
    std::optional<T> previous;
    const auto put = [&](T x, auto&& to) {
      previous ? detail::assign(to, detail::result_of(op, x, std::move(*previous))) : detail::assign(to, x);
      previous = std::move(x);
    };
    return each(on, put, first, last, out);
  } else {
    using result = result_or<T, Op, T, T>;
    const auto x = items(first, last);
    const auto difference = [&](const auto& is_later, const auto& before, const auto& item) {
      const auto of_both = [&] { return detail::result_of<result>(op, item, before); };
      if constexpr (std::is_same_v<result, T>) {
        return fl::branch(is_later, of_both, [&] { return item; });
      } else {
        return std::make_tuple(is_later, fl::branch(is_later, of_both, [] { return traced_t<result>(); }), item);
      }
    };
    const auto all = record_checked(last - first, [&] { return with_previous("adjacent_difference", x, difference); });
    if constexpr (std::is_same_v<result, T>) return write(on, all, out);
    if constexpr (!std::is_same_v<result, T>) return write(on, all, one_of_output(out)).base();
  }
}

template <venue On, class Keys, class In, class Out, class Equal = stl::equal_to<>, class Op = stl::plus<>>
FUSELAGE_DETAIL_HD Out inclusive_scan_by_key(On on, Keys first, Keys last, In values, Out out, Equal equal = {},
                                             Op op = {}) {
  using T = value_of<In>;
  if constexpr (hosted<On>) {
    auto starts_run = run_starts<value_of<Keys>>(equal);
    std::optional<running_total<T, Op>> total;
    const auto put = [&](auto&& key, const T& x, auto&& to) {
      if (starts_run(key)) total.reset();
      add_or_start(total, op, x);
      detail::assign(to, total->value());
    };
    return each(on, put, first, last, values, out);
  } else {
    const device_fold<T, Op> fold{op};
    const auto scan = fl::scan_by_key(items(first, last), fold, as_equality<value_of<Keys>>(equal));
    return write(on, fold.results(fold.states(dissolve::range(values, last - first)) | scan), out);
  }
}

template <venue On, class Keys, class In, class Out, class T = value_of<In>, class Equal = stl::equal_to<>,
          class Op = stl::plus<>>
FUSELAGE_DETAIL_HD Out exclusive_scan_by_key(On on, Keys first, Keys last, In values, Out out, T start = T(),
                                             Equal equal = {}, Op op = {}) {
  if constexpr (hosted<On>) {
    auto starts_run = run_starts<value_of<Keys>>(equal);
    std::optional<running_total<T, Op>> total;
    const auto put = [&](auto&& key, auto&& x, auto&& to) {
      if (starts_run(key)) total.emplace(start, op);
      write_and_add(*total, x, to);
    };
    return each(on, put, first, last, values, out);
  } else {
    const device_fold<T, Op> fold{op};
    const auto scan =
        fl::exclusive_scan_by_key(items(first, last), fold.state(start), fold, as_equality<value_of<Keys>>(equal));
    return write(on, fold.results(fold.states(dissolve::range(values, last - first)) | scan), out);
  }
}

/// Thrust's default operator adds in the output's type. That changes the totals, and not only their rounding, where
/// floats go to integers or numbers go to bools.
template <class T, class Out>
using plus_for =
    std::conditional_t<(floating<T> && std::is_integral_v<Out>) || (number<T> && std::is_same_v<Out, bool>),
                       stl::plus<Out>, stl::plus<>>;

template <venue On, class Keys, class In, class KeysOut, class Out, class Equal = stl::equal_to<>,
          class Op = plus_for<value_of<In>, value_of<Out>>>
FUSELAGE_DETAIL_HD std::pair<KeysOut, Out> reduce_by_key(On on, Keys first, Keys last, In values, KeysOut keys_out,
                                                         Out out, Equal equal = {}, Op op = {}) {
  using T = value_of<In>;
  if constexpr (hosted<On>) {
    auto starts_run = run_starts<value_of<Keys>>(equal);
    std::optional<value_of<Keys>> first_key;
    std::optional<running_total<T, Op>> total;
    const auto end_run = [&] {
      if (total) append(keys_out, *first_key), append(out, total->value());
      total.reset();
    };
    const auto take = [&](auto&& key, const T& x) {
      if (starts_run(key)) end_run(), first_key.emplace(key);
      add_or_start(total, op, x);
    };
    each(on, take, first, last, values);
    end_run();
    return {keys_out, out};
  } else {
    const device_fold<T, Op> fold{op};
    const auto by_run = fl::reduce_by_key(items(first, last), fold, as_equality<value_of<Keys>>(equal));
    const auto runs = fold.results_by_key(fold.states(dissolve::range(values, last - first)) | by_run);
    const zip_iterator both(keys_out, out);
    return unzipped(both + written(runs, both).get());
  }
}

}  // namespace detail::algorithms

FUSELAGE_DETAIL_ALGORITHM(inclusive_scan, plain);
FUSELAGE_DETAIL_ALGORITHM(exclusive_scan, plain);
FUSELAGE_DETAIL_ALGORITHM(transform_inclusive_scan, plain);
FUSELAGE_DETAIL_ALGORITHM(transform_exclusive_scan, plain);
FUSELAGE_DETAIL_ALGORITHM(adjacent_difference, plain);
FUSELAGE_DETAIL_ALGORITHM(inclusive_scan_by_key, plain);
FUSELAGE_DETAIL_ALGORITHM(exclusive_scan_by_key, plain);
FUSELAGE_DETAIL_ALGORITHM(reduce_by_key, plain);

}  // namespace fuselage::stl
FUSELAGE_DETAIL_END_SHARED
