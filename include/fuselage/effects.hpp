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
template <class T, std::size_t N>
inline constexpr bool is_writable<tensor<T, N>&> = true;
template <class T, std::size_t N>
inline constexpr bool is_writable<tensor_span<T, N>> = !std::is_const_v<T>;
template <class T, std::size_t N>
inline constexpr bool is_writable<tensor_span<T, N>&> = !std::is_const_v<T>;
template <class T, std::size_t N>
inline constexpr bool is_writable<const tensor_span<T, N>&> = !std::is_const_v<T>;

template <class... Out>
constexpr void check_outputs() {
  static_assert(
      (is_writable<Out> && ...),
      "fuselage: an output is a named, non-const fl::vector or fl::scalar, or an fl::span of non-const items.");
}

/// For the stages that write to positions of their own choosing.
template <class... Out>
constexpr void check_flat_outputs() {
  check_outputs<Out...>();
  static_assert(!(any_tensor<std::remove_cvref_t<Out>> || ...),
                "fuselage: only fl::store writes to a tensor. Give this stage an fl::vector or fl::span.");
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
/// To a tensor it writes whatever broadcasts to its shape. With several outputs, each takes one part of a tuple.
template <class... Out>
requires(sizeof...(Out) > 0) auto store(Out&&... out) {
  using namespace detail;
  check_outputs<Out...>();
  return stage{[... to = access::node(out)]<class X>(const X& x) {
    static_assert(((has_axes<std::remove_cvref_t<Out>> == has_axes<X>)&&...),
                  "fuselage: a sequence is stored in a vector or span, and a single value in an fl::scalar. "
                  "fl::full(n, value) makes a sequence of a single value.");
    static_assert(((single<std::remove_cvref_t<Out>> || axes_of<std::remove_cvref_t<Out>> >= axes_of<X>)&&...),
                  "fuselage: the output has fewer axes than what is stored. Write x | fl::flatten() | fl::store(out).");
    const auto make = (any_tensor<std::remove_cvref_t<Out>> || ...) ? make_tensor_store : make_store;
    return access::wrap<effect>(make(node_as<zipped_t<value_t<std::remove_cvref_t<Out>>...>>(x), {to...}));
  }};
}

/// Writes a sequence to the front of its outputs, and gives the count. Reading that throws if they are too short.
template <class... Out>
requires(sizeof...(Out) > 0) auto store_prefix(Out&&... out) {
  using namespace detail;
  check_flat_outputs<Out...>();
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
  check_flat_outputs<Out>();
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
  return detail::whole_stage([f = std::move(f)](const auto& x) {
    const auto apply = [&](const auto& item) { detail::call_on<void>(f, item); };
    return detail::record_repeatable([&] { return detail::run_each("for_each", apply, x); });
  });
}

}  // namespace fuselage
