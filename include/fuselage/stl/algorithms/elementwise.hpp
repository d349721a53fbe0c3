// Algorithms that do one thing at each position.
#pragma once

#include <algorithm>
#include <fuselage/stl/detail/ranges.hpp>

FUSELAGE_DETAIL_BEGIN_SHARED
namespace fuselage::stl {

namespace detail::algorithms {

/// Calls `f` with a reference into each range, at each position. Gives the end of the last range.
template <venue On, class F, class It, class... More>
FUSELAGE_DETAIL_HD auto each(On on, F f, It first, It last, More... more) {
  if constexpr (is_intercepted<On>) {
    const auto size = detail::steps_between(first, last);
    const auto all = stl::make_zip_iterator(first, more...);
    const auto end = detail::moved_by(all, size);
    overloads::own_for_each(*on.policy, all, end, zip_function<F>(std::move(f)));
    return std::get<sizeof...(More)>(end.get_iterator_tuple());
  } else if constexpr (hosted<On>) {
    for (; first != last; ++first, (++more, ...)) f(*first, *more...);
    return std::get<sizeof...(More)>(std::tie(first, more...));
  } else {
    const auto at = [&](const position& i) { f(dissolve::place(first, i), dissolve::place(more, i)...); };
    const auto record = [&] { return run_each("for_each", at, fl::iota(last - first)); };
    if (first != last) run_on(on, record_checked(last - first, record));
    return std::get<sizeof...(More)>(std::tie(first, more...)) + (last - first);
  }
}

/// Whether the results go out as one sequence, and not item by item.
template <class On, class Out>
concept streams = !hosted<On> && !is_intercepted<On> && (has_sinks<Out>() || (foreign_iterator<Out> && !can_link));

/// A functor that does nothing on the device is there for what it does on the host, such as counting its calls. So it
/// is traced `count` times, many to a trace.
template <class It, class F>
void call_on_host(const It& first, std::int64_t count, F& f) {
  constexpr std::int64_t calls_in_a_trace = 256;
  for (; count > 0; count -= calls_in_a_trace) {
    const auto some = [&](const position& i) {
      auto&& item = dissolve::place(first, i);
      for (std::int64_t k = std::min(count, calls_in_a_trace); k > 0; --k)
        static_cast<void>(detail::invoke(f, static_cast<decltype(item)>(item)));
    };
    if (has_effects(*access::node(run_each("for_each", some, fl::iota(1))))) refuse_host_state();
  }
}

template <venue On, class It, class F>
FUSELAGE_DETAIL_HD It for_each(On on, It first, It last, F f) {
  const auto call = [&]<class X>(X&& item) { detail::invoke_for_effect(f, std::forward<X>(item)); };
  if constexpr (hosted<On> || is_intercepted<On> || links<F> || is_source_functor<F> || names_its_text<F>) {
    return each(on, call, first, last);
  } else {
    if (first == last) return last;
    const auto at = [&](const position& i) { call(dissolve::place(first, i)); };
    const auto record = [&] { return run_each("for_each", at, fl::iota(last - first)); };
    const effect work = record();
    if (has_effects(*access::node(work))) {
      check_repeats(last - first, work, record);
    } else {
      call_on_host(first, last - first - 1, f);
    }
    run_on(on, work);
    return last;
  }
}

template <venue On, class It, class Size, class F>
FUSELAGE_DETAIL_HD It for_each_n(On on, It first, Size size, F f) {
  if constexpr (hosted<On> && !is_intercepted<On>) {
    for (auto left = static_cast<std::int64_t>(size); left > 0; --left, ++first) detail::invoke_for_effect(f, *first);
    return first;
  } else {
    return algorithms::for_each(on, first, detail::moved_by(first, std::max<Size>(size, 0)), std::move(f));
  }
}

/// `to = f(x...)`, for a reference into `Out`.
template <class Out, class F, class Place, class... X>
FUSELAGE_DETAIL_HD void assign_result(Place&& to, F& f, X&&... x) {
  detail::assign(to, detail::result_of<value_of<Out>>(f, std::forward<X>(x)...));
}

template <venue On, class Out, class F, class In, class... Other>
FUSELAGE_DETAIL_HD Out transform_each(On on, F& f, Out out, In first, In last, Other... other) {
  if constexpr (streams<On, Out>) {
    if (first == last) return out;
    const auto results = dissolve::mapped_copies<value_of<Out>>(f, last - first, first, other...);
    if (!links<F> || !needs_references(*access::node(results))) return write(on, results, out);
  }
  if constexpr ((!streams<On, Out> || links<F>)&&sizeof...(Other) == 0) {
    return each(
        on, [&]<class X>(X&& x, auto&& to) { assign_result<Out>(to, f, std::forward<X>(x)); }, first, last, out);
  } else if constexpr (!streams<On, Out> || links<F>) {
    return each(
        on, [&](auto&& a, auto&& b, auto&& to) { assign_result<Out>(to, f, a, b); }, first, last, other..., out);
  } else {
    return out;
  }
}

template <venue On, class In, class Out, class F>
FUSELAGE_DETAIL_HD Out transform(On on, In first, In last, Out out, F f) {
  return transform_each(on, f, out, first, last);
}

template <venue On, class In, class Other, class Out, class F>
FUSELAGE_DETAIL_HD Out transform(On on, In first, In last, Other other, Out out, F f) {
  return transform_each(on, f, out, first, last, other);
}

template <venue On, class In, class Out, class F, class Predicate>
FUSELAGE_DETAIL_HD Out transform_if(On on, In first, In last, Out out, F f, Predicate predicate) {
  const auto put = [&](auto&& x, auto&& to) {
    detail::when(detail::verdict_of(predicate, x), [&] { assign_result<Out>(to, f, x); });
  };
  return each(on, put, first, last, out);
}

template <venue On, class In, class Stencil, class Out, class F, class Predicate>
FUSELAGE_DETAIL_HD Out transform_if(On on, In first, In last, Stencil stencil, Out out, F f, Predicate predicate) {
  const auto put = [&](auto&& x, auto&& flag, auto&& to) {
    detail::when(detail::verdict_of(predicate, flag), [&] { assign_result<Out>(to, f, x); });
  };
  return each(on, put, first, last, stencil, out);
}

template <venue On, class In, class Other, class Stencil, class Out, class F, class Predicate>
FUSELAGE_DETAIL_HD Out transform_if(On on, In first, In last, Other other, Stencil stencil, Out out, F f,
                                    Predicate predicate) {
  const auto put = [&](auto&& a, auto&& b, auto&& flag, auto&& to) {
    detail::when(detail::verdict_of(predicate, flag), [&] { assign_result<Out>(to, f, a, b); });
  };
  return each(on, put, first, last, other, stencil, out);
}

/// Whether a functor that takes nothing is linked. Outside a Thrust program, one that the host can call is the host's.
template <class F>
concept generates_on_device = links<F> &&(stands_in_for_thrust || is_device_lambda<F>);

/// Calls a functor that takes nothing, in the trace if `Place` is in one.
template <class Out, class Place, class F>
FUSELAGE_DETAIL_HD decltype(auto) drawn_for(const Place&, F& f) {
  if constexpr (!traced<Place>) {
    return f();
  } else if constexpr (generates_on_device<F>) {
    return detail::invoke_linked<std::conditional_t<element<value_of<Out>>, value_of<Out>, deduced>>(f);
  } else {
    return detail::invoke_traced(f);
  }
}

/// Writes `f()` to each item. On a device range that is traced.
template <venue On, class Out, class F>
FUSELAGE_DETAIL_HD void fill_with(On on, Out first, Out last, F& f) {
  const auto draw = [&](const auto& place) { return drawn_for<Out>(place, f); };
  if constexpr (streams<On, Out>) {
    write(on, checked_lift("generate", draw, fl::iota(last - first)), first);
  } else {
    each(
        on, [&](auto&& to) { detail::assign(to, draw(to)); }, first, last);
  }
}

/// The same on the host, for an output that need not have an end.
template <class Out, class Size, class F>
FUSELAGE_DETAIL_HD Out fill_n_with(Out out, Size size, F& f) {
  for (auto left = static_cast<std::int64_t>(size); left > 0; --left) append(out, f());
  return out;
}

/// `value` as an item of `Out`, where C++ converts it to one but a trace would not: a complex number from a real one.
template <class Out, class T>
FUSELAGE_DETAIL_HD decltype(auto) as_item(const T& value) {
  if constexpr (element<value_of<Out>> && !same_shape<T, value_of<Out>>) {
    return static_cast<value_of<Out>>(value);
  } else {
    return value;
  }
}

template <venue On, class Out, class T>
FUSELAGE_DETAIL_HD void fill(On on, Out first, Out last, const T& value) {
  const auto same = [&] { return as_item<Out>(value); };
  fill_with(on, first, last, same);
}

template <venue On, class Out, class Size, class T>
FUSELAGE_DETAIL_HD Out fill_n(On on, Out first, Size size, const T& value) {
  if constexpr (hosted<On> && !is_intercepted<On>) {
    const auto same = [&] { return as_item<Out>(value); };
    return fill_n_with(first, size, same);
  } else {
    const Out last = detail::moved_by(first, std::max<Size>(size, 0));
    algorithms::fill(on, first, last, value);
    return last;
  }
}

template <venue On, class Out, class F>
FUSELAGE_DETAIL_HD void tabulate(On on, Out first, Out last, F f) {
  const counting_iterator<std::ptrdiff_t> index;
  algorithms::transform(on, index, index + detail::steps_between(first, last), first, std::move(f));
}

template <venue On, class Out, class Start = value_of<Out>, class Step = Start>
FUSELAGE_DETAIL_HD void sequence(On on, Out first, Out last, Start start = Start(0), Step step = Step(1)) {
  using either = std::common_type_t<Start, Step>;
  constexpr bool mixes_signs = std::is_unsigned_v<either> && (std::is_signed_v<Start> || std::is_signed_v<Step>);
  using T = std::conditional_t<mixes_signs && sizeof(either) < sizeof(std::int64_t), std::int64_t, either>;
  algorithms::tabulate(on, first, last, [&](const auto& i) {
    if constexpr (number<T>) {
      return detail::as<T>(detail::as<T>(start) + detail::as<T>(step) * detail::as<T>(i));
    } else {
      return start + step * i;
    }
  });
}

template <venue On, class A, class B>
FUSELAGE_DETAIL_HD B swap_ranges(On on, A first, A last, B other) {
  const auto exchange = []<class X, class Y>(X&& a, Y&& b) {
    if constexpr (!traced<X> && std::is_lvalue_reference_v<X> && std::is_same_v<X, Y>) {
#if FUSELAGE_DETAIL_ON_GPU
      auto saved = std::move(a);
      a = std::move(b);
      b = std::move(saved);
#else
      std::ranges::swap(a, b);
#endif
    } else {
      const auto saved = detail::as<value_of<A>>(detail::loaded(a));
      detail::assign(a, b);
      detail::assign(b, saved);
    }
  };
  return each(on, exchange, first, last, other);
}

}  // namespace detail::algorithms

FUSELAGE_DETAIL_ALGORITHM(for_each, loop);
FUSELAGE_DETAIL_ALGORITHM(for_each_n, loop);
FUSELAGE_DETAIL_ALGORITHM(transform, loop);
FUSELAGE_DETAIL_ALGORITHM(transform_if, loop);
FUSELAGE_DETAIL_ALGORITHM(fill, loop);
FUSELAGE_DETAIL_ALGORITHM(fill_n, loop);
FUSELAGE_DETAIL_ALGORITHM(tabulate, loop);
FUSELAGE_DETAIL_ALGORITHM(sequence, loop);
FUSELAGE_DETAIL_ALGORITHM(swap_ranges, loop);

}  // namespace fuselage::stl
FUSELAGE_DETAIL_END_SHARED
