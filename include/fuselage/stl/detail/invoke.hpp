// Calls a user's functor as Thrust would: with whole items, and by reference.
#pragma once

#include <functional>
#include <fuselage/source_functors.hpp>
#include <fuselage/stl/detail/proxy.hpp>
#include <string>

FUSELAGE_DETAIL_BEGIN_SHARED
namespace fuselage::stl::detail {

/// The functor to trace in place of F. The standard library's typed ones have twins.
template <class F>
struct twin_of : std::type_identity<F> {};

template <class F>
inline constexpr bool is_source_functor = false;
template <class F>
inline constexpr bool is_source_functor<source_functor<F>> = true;

/// `X` is the type of a forwarding reference, or of a tuple's member.
template <class X>
inline constexpr bool is_changeable = std::is_lvalue_reference_v<X> && !std::is_const_v<std::remove_reference_t<X>>;

/// What a zip gives: a tuple that holds references.
template <class X>
inline constexpr bool is_zipped = false;
template <class... X>
inline constexpr bool is_zipped<std::tuple<X...>> = ((std::is_reference_v<X> || proxy<X> || is_zipped<X>) || ...);

/// The items that an argument reaches, and how a source functor is to be given them.
template <class X, class Bare = std::remove_cvref_t<X>, bool = is_zipped<Bare>>
struct cells {
  static constexpr bool changeable = is_changeable<X> || proxy<X>;
  using argument = plain_t<decltype(detail::loaded(std::declval<X>()))>&;
  static std::string pattern() { return "*"; }

  template <class Visit>
  static auto each(std::remove_reference_t<X>& x, const Visit& visit) {
    return visit(x, std::bool_constant<changeable>{});
  }
};

template <class X, class... Part>
struct cells<X, std::tuple<Part...>, true> {
  static constexpr bool changeable = (cells<Part>::changeable || ...);
  using argument = std::tuple<typename cells<Part>::argument...>;
  static std::string pattern() { return "(" + (cells<Part>::pattern() + ...) + ")"; }

  /// Joins the tuples that `visit` gives, in order.
  template <class Visit>
  static auto each(std::tuple<Part...> x, const Visit& visit) {
    const auto join = [](auto... found) { return std::tuple_cat(found...); };
    return std::apply(
        [&](auto&... part) {
          using found = std::tuple<decltype(cells<Part>::each(part, visit))...>;
          return std::apply(join, found{cells<Part>::each(part, visit)...});
        },
        x);
  }
};

/// A source functor works on copies, and those whose bits it has changed are stored. The compiler drops the rest.
template <class F, class... X>
void call_and_store(const source_functor<F>& f, X&&... x) {
  static_assert(std::is_invocable_v<F&, typename cells<X>::argument...>,
                "fuselage: the source functor cannot be called with a reference to this item. Check its parameters.");
  using all = cells<std::tuple<X&&...>, std::tuple<X...>, true>;
  const std::tuple<X...> given(std::forward<X>(x)...);
  const auto before = all::each(given, [](auto& cell, auto) { return std::make_tuple(detail::loaded(cell)); });
  const auto now = flatten(source_access::record_changes<all>(f, before));
  const auto old = flatten(before);
  std::uint32_t next = 0;
  all::each(given, [&](auto& cell, auto changeable) {
    using T = plain_t<decltype(detail::loaded(cell))>;
    const std::uint32_t own = std::exchange(next, next + forms_of<T>::leaves);
    if constexpr (changeable) {
      const val<bool> differs(from_id{trace_bits_differ(*layout_of<T>(), &old[own], &now[own])});
      fl::branch(differs, [&] { cell = assemble<T>([&](std::uint32_t leaf) { return now[own + leaf]; }); });
    }
    return std::tuple{};
  });
}

/// The shape in which a linked functor is given an argument.
template <class X, class Bare = std::remove_cvref_t<X>, bool = is_zipped<Bare>>
struct shape_of : std::type_identity<plain_t<decltype(detail::loaded(std::declval<Bare&>()))>> {};
template <class X, class... Part>
struct shape_of<X, std::tuple<Part...>, true> : std::type_identity<references<typename shape_of<Part>::type...>> {};

/// A flat tuple of references to the items that an argument reaches.
template <class X>
auto flat_cells(X& x) {
  if constexpr (is_zipped<std::remove_const_t<X>>) {
    return std::apply([](auto&... part) { return std::tuple_cat(detail::flat_cells(part)...); }, x);
  } else {
    return std::tie(x);
  }
}

/// What a linked functor is given for an item: a traced reference itself, and of anything else a copy.
template <class X>
decltype(auto) linked_cell(X& x) {
  if constexpr (traced<X> && !proxy<X>) return (x);
  if constexpr (!traced<X> || proxy<X>) return to_traced<typename shape_of<X>::type>(detail::loaded(x));
}

/// If the functor has changed its copy of what a proxy stands for, that is written.
template <class X, class Cell>
void write_back(X& given, const Cell& before, const Cell& after) {
  const auto old = flatten(before);
  const auto now = flatten(after);
  const val<bool> differs(from_id{trace_bits_differ(*layout_of<plain_t<Cell>>(), old.data(), now.data())});
  fl::branch(differs, [&] { given = after; });
}

template <class Result, class... Shape, class F, class... Cell, class X, class... Rest>
auto call_linked(const F& f, std::tuple<Cell&...> ready, X& next, Rest&... rest);

template <class Result, class... Shape, class F, class... Cell>
auto call_linked(const F& f, std::tuple<Cell&...> ready) {
  return std::apply([&](auto&... cell) { return trace_linked<Result, Shape...>(f, cell...); }, ready);
}

template <class Result, class... Shape, class F, class... Cell, class X, class... Rest>
auto call_linked(const F& f, std::tuple<Cell&...> ready, X& next, Rest&... rest) {
  auto&& cell = detail::linked_cell(next);
  const auto call = [&] {
    return detail::call_linked<Result, Shape...>(f, std::tuple_cat(ready, std::tie(cell)), rest...);
  };
  if constexpr (std::is_void_v<Result> && traced<X> && proxy<X> && requires { next = cell; }) {
    const auto before = cell;
    call();
    detail::write_back(next, before, cell);
  } else {
    return call();
  }
}

/// Whether a functor is linked, or only passes its arguments to one that is.
template <class F>
inline constexpr bool links = linked<F>&& std::is_same_v<typename twin_of<F>::type, F>;
template <class F>
inline constexpr bool links<const F> = links<F>;

/// Traces a functor that `links`. Its result is converted to `Result`, unless that is `deduced`.
template <class Result, class F, class... X>
auto invoke_linked(F& f, X&&... x) {
  if constexpr (linked<F>) {
    const auto call = [&](auto&... item) {
      return detail::call_linked<Result, typename shape_of<X>::type...>(f, std::tuple<>(), item...);
    };
    return std::apply(call, std::tuple_cat(detail::flat_cells(x)...));
  } else {
    return f.template invoke_linked<Result>(std::forward<X>(x)...);
  }
}

/// How a functor is held while it is traced. One that is not const and computes a value from its arguments is copied,
/// as each of Thrust's GPU threads has its own. Any other keeps its changes, so that `record_checked` sees them.
template <class F, class... X>
auto holder_of() {
  if constexpr (std::is_invocable_v<const F&, X...>) {
    return std::type_identity<const F&>{};
  } else {
    constexpr bool copies =
        std::is_const_v<F> || (sizeof...(X) > 0 && traced<std::invoke_result_t<std::remove_const_t<F>&, X...>>);
    return std::type_identity<std::conditional_t<copies, std::remove_const_t<F>, F&>>{};
  }
}

template <class F, class... X>
decltype(auto) invoke_traced(F& f, X&&... x) {
  using bare = std::remove_const_t<F>;
  using twin = typename twin_of<bare>::type;
  if constexpr (!std::is_same_v<twin, bare>) {
    return twin{}(x...);
  } else if constexpr (links<bare> && sizeof...(X) > 0) {
    return detail::invoke_linked<deduced>(f, std::forward<X>(x)...);
  } else if constexpr (names_its_text<bare>) {
    const source_functor<bare> source(f, bare::fuselage_text());
    return detail::invoke_traced(source, std::forward<X>(x)...);
  } else if constexpr (is_source_functor<bare>) {
    if constexpr ((cells<X>::changeable || ...)) {
      detail::call_and_store(f, std::forward<X>(x)...);
    } else {
      return source_access::record(f, detail::loaded(x)...);
    }
  } else if constexpr (has_fixed_parameters<bare> && (sizeof...(X) > 0 || !std::is_class_v<bare>)) {
    static_assert(never<F>,
                  "fuselage: on a device range a functor is traced with symbolic values, so it must be generic. Write "
                  "its parameters as `auto`, or keep it as it is, inside FUSELAGE_LAMBDA or FUSELAGE_FUNCTOR. "
                  "Or mark it __device__, and give nvcc " FUSELAGE_DETAIL_NVCC_FLAGS
                  ". "
                  "To generate with a host function, call it from a lambda.");
    return val<refused>();
  } else {
    const number_rule rule(std::is_empty_v<bare>);
    typename decltype(detail::holder_of<F, X...>())::type own = f;
    return [&] { return own(std::forward<X>(x)...); }();
  }
}

/// Works on the host and in a trace.
template <class F, class... X>
FUSELAGE_DETAIL_HD decltype(auto) invoke(F& f, X&&... x) {
  if constexpr ((traced<X> || ...)) {
    return detail::invoke_traced(f, std::forward<X>(x)...);
  } else {
    return detail::call_plainly(f, std::forward<X>(x)...);
  }
}

/// The same, for the functor's effects alone.
template <class F, class... X>
FUSELAGE_DETAIL_HD void invoke_for_effect(F& f, X&&... x) {
  if constexpr (links<F> && (traced<X> || ...)) {
    detail::invoke_linked<void>(f, std::forward<X>(x)...);
  } else {
    static_cast<void>(detail::invoke(f, std::forward<X>(x)...));
  }
}

template <class F, class... X>
FUSELAGE_DETAIL_HD auto result_on_values(F& f, X&&... x) {
  using result = decltype(detail::invoke(f, detail::loaded(std::forward<X>(x))...));
  if constexpr (traced<result> || holds_proxy<std::remove_cvref_t<result>>) {
    return detail::loaded(detail::invoke(f, detail::loaded(std::forward<X>(x))...));
  } else {
    return detail::invoke(f, detail::loaded(std::forward<X>(x))...);
  }
}

/// `f` of its arguments. What it returns is copied, as it may refer to those. Only a linked functor is given traced
/// references, and any other their values. The host may not see what the former returns, so the caller says which
/// element it has a use for, if it knows.
template <class Wanted = deduced, class F, class... X>
FUSELAGE_DETAIL_HD auto result_of(F& f, X&&... x) {
  if constexpr (links<F> && (traced<X> || ...)) {
    return detail::invoke_linked<std::conditional_t<element<Wanted>, Wanted, deduced>>(f, std::forward<X>(x)...);
  } else {
    return detail::result_on_values(f, std::forward<X>(x)...);
  }
}

/// The element that `f` gives for traced values of these types, or `Otherwise` where the host cannot see it.
template <class Otherwise, class F, class... T>
using result_or = plain_t<decltype(detail::result_of<std::conditional_t<hides_result<F>, Otherwise, deduced>>(
    std::declval<F&>(), std::declval<traced_t<T>>()...))>;

/// A predicate's verdict: a bool, or in a trace a val<bool>.
FUSELAGE_DETAIL_UNCHECKED
template <class F, class... X>
FUSELAGE_DETAIL_HD auto verdict_of(F& f, X&&... x) {
  using verdict = std::conditional_t<(traced<X> || ...), val<bool>, bool>;
  return verdict(detail::result_of<bool>(f, std::forward<X>(x)...));
}

}  // namespace fuselage::stl::detail
FUSELAGE_DETAIL_END_SHARED
