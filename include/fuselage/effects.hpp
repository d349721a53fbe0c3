// Stages that write to memory. Each gives an `effect`, which does nothing until it is passed to `eval`.
#pragma once

#include <fuselage/detail/call.hpp>
#include <fuselage/detail/stage.hpp>
#include <fuselage/expr.hpp>
#include <fuselage/scalar.hpp>
#include <fuselage/span.hpp>
#include <fuselage/vector.hpp>
#include <tuple>
#include <utility>

namespace fuselage {

namespace detail {

/// `X` is the type of a forwarding reference.
template <class X>
inline constexpr bool is_writable = false;
template <class T>
inline constexpr bool is_writable<vector<T>&> = true;
template <class T>
inline constexpr bool is_writable<scalar<T>&> = true;
template <class T>
inline constexpr bool is_writable<span<T>> = !std::is_const_v<T>;
template <class T>
inline constexpr bool is_writable<span<T>&> = !std::is_const_v<T>;
template <class T>
inline constexpr bool is_writable<const span<T>&> = !std::is_const_v<T>;

template <class... Out>
constexpr void check_outputs() {
  static_assert(
      (is_writable<Out> && ...),
      "fuselage: an output is a named, non-const fl::vector or fl::scalar, or an fl::span of non-const items.");
}

/// What several outputs take together: a tuple. One output takes its own element.
template <class... T>
using zipped_t = std::conditional_t<sizeof...(T) == 1, std::tuple_element_t<0, std::tuple<T...>>, std::tuple<T...>>;

template <class F, class... X>
effect run_each(const char* name, const F& f, const X&... x) {
  const trace recording;
  boost::hana::unpack(boost::hana::basic_tuple<decltype(trace_input(x))...>{trace_input(x)...}, f);
  return access::wrap<effect>(make_map(name, nullptr, recording.finish()));
}

}  // namespace detail

/// Writes a sequence to a vector or span of the same length, or a single value to a scalar.
/// With several outputs, each takes one part of a tuple.
template <class... Out>
requires(sizeof...(Out) > 0) auto store(Out&&... out) {
  using namespace detail;
  check_outputs<Out...>();
  return stage{[... to = access::node(out)]<class X>(const X& x) {
    static_assert(((sequence<std::remove_cvref_t<Out>> == sequence<X>)&&...),
                  "fuselage: a sequence is stored in a vector or span, and a single value in an fl::scalar. "
                  "fl::full(n, value) makes a sequence of a single value.");
    return access::wrap<effect>(make_store(node_as<zipped_t<value_t<std::remove_cvref_t<Out>>...>>(x), {to...}));
  }};
}

/// Writes a sequence to the front of its outputs, and gives the count. Reading that throws if they are too short.
template <class... Out>
requires(sizeof...(Out) > 0) auto store_prefix(Out&&... out) {
  using namespace detail;
  check_outputs<Out...>();
  return sequence_stage([... to = access::node(span(out))](const auto& x) {
    return access::wrap<scalar_expr<std::int64_t>>(
        make_store_prefix(node_as<zipped_t<value_t<std::remove_cvref_t<Out>>...>>(x), {to...}));
  });
}

/// Writes item i to `out[indices[i]]`. Where an index repeats, any of its items may win, member by member.
template <class Indices, class Out>
auto scatter(const Indices& indices, Out&& out) {
  using namespace detail;
  check_indices<Indices>();
  check_outputs<Out>();
  using T = value_t<std::remove_cvref_t<Out>>;
  return sequence_stage(
      [at = expr<value_t<Indices>>(indices), to = access::wrap<span<T>>(access::memory(out))](const auto& x) {
        const auto write = [&](const auto& item, const auto& position) { to[position] = item; };
        return run_each("scatter", write, access::wrap<expr<T>>(node_as<T>(x)), at);
      });
}

/// Calls `f` exactly once on each item, in no fixed order. It acts through the spans that it has captured.
template <class F>
auto for_each(F f) {
  return detail::sequence_stage([f = std::move(f)](const auto& x) {
    const auto apply = [&](const auto& item) { detail::call_on(f, item); };
    return detail::record_repeatable([&] { return detail::run_each("for_each", apply, x); });
  });
}

}  // namespace fuselage
