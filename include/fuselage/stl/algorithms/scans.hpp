// Scans, differences, and folds over runs of equal keys. A scan works in the type of its start value, or else of its
// items. Each may write over its input.
#pragma once

#include <fuselage/keys.hpp>
#include <fuselage/stl/algorithms/elementwise.hpp>
#include <fuselage/stl/iterators/transforms.hpp>
#include <numeric>
#include <optional>

namespace fuselage::stl {

namespace detail::algorithms {

template <venue On, class In, class Out, class Op = stl::plus<>>
Out inclusive_scan(On on, In first, In last, Out out, Op op = {}) {
  if constexpr (hosted<On>) return std::partial_sum(first, last, out, std::ref(op));
  if constexpr (!hosted<On>) return write(on, items(first, last) | fl::scan(closed<value_of<In>>(op)), out);
}

/// This one works in the type that the operator gives.
template <venue On, class In, class Out, class Start, class Op>
Out inclusive_scan(On on, In first, In last, Out out, Start start, Op op) {
  if constexpr (hosted<On>) {
    using T = decltype(detail::result_of(op, start, std::declval<value_of<In>>()));
    return std::inclusive_scan(first, last, out, std::ref(op), T(std::move(start)));
  } else {
    using T = plain_t<decltype(detail::result_of(op, traced_t<Start>(), traced_t<value_of<In>>()))>;
    return write(on, converted<T>(items(first, last)) | fl::scan(T(start), closed<T>(op)), out);
  }
}

template <venue On, class In, class Out, class T = value_of<In>, class Op = stl::plus<>>
Out exclusive_scan(On on, In first, In last, Out out, T start = T(), Op op = {}) {
  if constexpr (hosted<On>) {
    const auto put = [&](auto&& x, auto&& to) { detail::assign(to, std::exchange(start, T(op(start, x)))); };
    return each(on, put, first, last, out);
  } else {
    return write(on, converted<T>(items(first, last)) | fl::exclusive_scan(start, closed<T>(op)), out);
  }
}

/// `it` with `f` applied to its items. A kernel takes it for a device's, so that `f` is only traced.
template <venue On, class It, class F>
auto through(const It& it, F& f) {
  const auto call = [&f](auto&& x) { return detail::result_of(f, x); };
  if constexpr (hosted<On>) {
    return transform_iterator<decltype(call), It>(it, call);
  } else {
    using T = plain_t<decltype(call(traced_t<value_of<It>>()))>;
    return transform_iterator<decltype(call), It, T>(it, call);
  }
}

template <venue On, class In, class Out, class F, class... StartAndOp>
Out transform_inclusive_scan(On on, In first, In last, Out out, F f, StartAndOp... rest) {
  return algorithms::inclusive_scan(on, through<On>(first, f), through<On>(last, f), out, std::move(rest)...);
}

template <venue On, class In, class Out, class F, class T, class Op>
Out transform_exclusive_scan(On on, In first, In last, Out out, F f, T start, Op op) {
  return algorithms::exclusive_scan(on, through<On>(first, f), through<On>(last, f), out, std::move(start),
                                    std::move(op));
}

template <venue On, class In, class Out, class Op = stl::minus<value_of<In>>>
Out adjacent_difference(On on, In first, In last, Out out, Op op = {}) {
  if constexpr (hosted<On>) {
    return std::adjacent_difference(first, last, out, std::ref(op));
  } else {
    const auto x = items(first, last);
    const auto [has_previous, previous] = previous_of(x);
    const auto difference = [&](const auto& is_later, const auto& item, const auto& before) {
      return fl::branch(
          is_later, [&] { return detail::result_of(op, item, before); }, [&] { return item; });
    };
    return write(on, lift("adjacent_difference", difference, has_previous, x, previous), out);
  }
}

template <venue On, class Keys, class In, class Out, class Equal = stl::equal_to<>, class Op = stl::plus<>>
Out inclusive_scan_by_key(On on, Keys first, Keys last, In values, Out out, Equal equal = {}, Op op = {}) {
  using T = value_of<In>;
  if constexpr (hosted<On>) {
    auto starts_run = run_starts<value_of<Keys>>(equal);
    std::optional<T> total;
    const auto put = [&](auto&& key, const T& x, auto&& to) {
      detail::assign(to, *(total = starts_run(key) ? x : T(op(*total, x))));
    };
    return each(on, put, first, last, values, out);
  } else {
    const auto scan = fl::scan_by_key(items(first, last), closed<T>(op), as_equality<value_of<Keys>>(equal));
    return write(on, dissolve::range(values, last - first) | scan, out);
  }
}

template <venue On, class Keys, class In, class Out, class T = value_of<In>, class Equal = stl::equal_to<>,
          class Op = stl::plus<>>
Out exclusive_scan_by_key(On on, Keys first, Keys last, In values, Out out, T start = T(), Equal equal = {},
                          Op op = {}) {
  if constexpr (hosted<On>) {
    auto starts_run = run_starts<value_of<Keys>>(equal);
    T total = start;
    const auto put = [&](auto&& key, auto&& x, auto&& to) {
      if (starts_run(key)) total = start;
      detail::assign(to, std::exchange(total, T(op(total, x))));
    };
    return each(on, put, first, last, values, out);
  } else {
    const auto scan =
        fl::exclusive_scan_by_key(items(first, last), start, closed<T>(op), as_equality<value_of<Keys>>(equal));
    return write(on, converted<T>(dissolve::range(values, last - first)) | scan, out);
  }
}

template <venue On, class Keys, class In, class KeysOut, class Out, class Equal = stl::equal_to<>,
          class Op = stl::plus<>>
std::pair<KeysOut, Out> reduce_by_key(On on, Keys first, Keys last, In values, KeysOut keys_out, Out out,
                                      Equal equal = {}, Op op = {}) {
  using T = value_of<In>;
  auto both = stl::make_zip_iterator(keys_out, out);
  if constexpr (hosted<On>) {
    auto starts_run = run_starts<value_of<Keys>>(equal);
    std::optional<std::tuple<value_of<Keys>, T>> run;
    const auto end_run = [&] {
      if (run) detail::assign(*both, *run), ++both;
    };
    const auto take = [&](auto&& key, const T& x) {
      if (!starts_run(key)) return void(std::get<1>(*run) = op(std::get<1>(*run), x));
      end_run();
      run.emplace(key, x);
    };
    each(on, take, first, last, values);
    end_run();
    return unzipped(both);
  } else {
    const auto fold = fl::reduce_by_key(items(first, last), closed<T>(op), as_equality<value_of<Keys>>(equal));
    return unzipped(both + written(dissolve::range(values, last - first) | fold, both).get());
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
