// Stages that drop items. The length of their result stays on the device until the host asks for it.
#pragma once

#include <fuselage/detail/neighbours.hpp>
#include <fuselage/detail/stage.hpp>
#include <fuselage/reductions.hpp>
#include <utility>

namespace fuselage {

/// The items for which `predicate` holds, in order.
template <class Predicate>
auto filter(Predicate predicate) {
  return detail::sequence_stage(
      [test = detail::test(std::move(predicate))](const auto& x) { return detail::keep("filter", x, x | test); });
}

/// The first item of each run of equal ones. `equal` is given an item's predecessor, and then the item.
template <class Equal = detail::same_leaves>
auto unique(Equal equal = {}) {
  return detail::sequence_stage([equal = std::move(equal)](const auto& x) {
    return detail::keep("unique", x, detail::run_heads("unique", x, equal));
  });
}

/// `f(previous, current)` for each item but the first.
template <class F>
auto adjacent(F f) {
  using namespace detail;
  return sequence_stage([f = std::move(f)]<class X>(const X& x) {
    using T = value_t<X>;
    using result = decltype(detail::call(f, std::declval<traced_t<T>>(), std::declval<traced_t<T>>()));
    static_assert(!std::is_void_v<result>,
                  "fuselage: this functor returns nothing. Return a value, or use fl::for_each.");
    if constexpr (check_element<result>()) {
      return record_repeatable([&] {
        const trace recording;
        const auto before = assemble_from<T>(trace_parameters(*layout_of<T>()));
        const auto item = assemble_from<T>(trace_parameters(*layout_of<T>()));
        return access::wrap<expr<plain_t<result>>>(make_adjacent(
            layout_of<plain_t<result>>(), access::node(x), finish_with(recording, detail::call(f, before, item))));
      });
    } else {
      return x;
    }
  });
}

}  // namespace fuselage
