// How a user's functor is called, and what is said when it cannot be.
#pragma once

#include <fuselage/detail/element_conversions.hpp>
#include <fuselage/detail/linked_call.hpp>
#include <tuple>
#include <type_traits>

namespace fuselage::detail {

template <class F>
class source_functor;

template <class F, class... X>
concept callable = linked<F> || std::is_invocable_v < const std::conditional_t<names_its_text<F>, source_functor<F>, F>
&, const X&... > ;

template <class X>
concept is_traced = forms_of<X>::has_val;

/// Stands for the result of a call that a static_assert has refused, so that no further errors follow.
using refused = int;

/// Calls `f`. While tracing, the numbers that a stateless functor meets or returns are compiled in.
/// `Expected` is the result of a `__device__` lambda that does not state one. By default that is its first argument's.
template <class Expected = deduced, class F, class... X>
auto call(const F& f, const X&... x) {
  constexpr bool traced = (is_traced<X> || ...);
  if constexpr (names_its_text<F>) {
    return detail::call(source_functor<F>(f, F::fuselage_text()), x...);
  } else if constexpr (traced && linked<F>) {
    using unstated = std::conditional_t<std::is_same_v<Expected, deduced>,
                                        assumed<std::tuple_element_t<0, std::tuple<plain_t<X>...>>>, Expected>;
    return trace_linked_on<std::conditional_t<hides_result<F> || std::is_void_v<Expected>, unstated, deduced>>(f, x...);
  } else if constexpr (traced && has_fixed_parameters<F>) {
    static_assert(never<F>,
                  "fuselage: a functor is traced with symbolic values, so it must be generic. Write its parameters as "
                  "`auto`: [](auto v) { ... }. Or keep it as it is, inside FUSELAGE_LAMBDA or FUSELAGE_FUNCTOR. "
                  "Or mark it __device__, and give nvcc " FUSELAGE_DETAIL_NVCC_FLAGS ".");
    return refused{};
  } else if constexpr (!callable<F, X...>) {
    static_assert(never<F>,
                  "fuselage: the functor cannot be called with this element. Give it one `auto` parameter for each "
                  "part of the element (an operator takes two whole elements), and do not make it `mutable`.");
    return refused{};
  } else if constexpr (!traced) {
    return f(x...);
  } else {
    using result = std::invoke_result_t<const F&, const X&...>;
    const number_rule rule(std::is_empty_v<F>);
    if constexpr (element<result>) {
      return to_traced<result>(f(x...));
    } else {
      return f(x...);
    }
  }
}

template <class F, class Product, class... Lead>
inline constexpr bool takes_parts = false;
template <class F, template <class...> class Product, class... X, class... Lead>
inline constexpr bool takes_parts<F, Product<X...>, Lead...> = callable<F, Lead..., X...>;

/// Whether `f` takes the element as separate arguments, after any `Lead`. With one parameter for it, it takes it whole.
/// A linked functor's own call decides that.
template <class F, class X, class... Lead>
concept spreads = is_product<X> && !linked<F> && takes_parts<F, X, Lead...>;

/// Calls `f` with one element.
template <class Expected = deduced, class F, class X>
auto call_on(const F& f, const X& x) {
  if constexpr (spreads<F, X>) {
    return std::apply([&](const auto&... part) { return detail::call(f, part...); }, x);
  } else {
    return detail::call<Expected>(f, x);
  }
}

}  // namespace fuselage::detail
