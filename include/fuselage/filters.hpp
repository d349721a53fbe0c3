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
  return detail::sequence_stage(
      [equal = std::move(equal)](const auto& x) { return detail::keep("unique", x, detail::run_heads(x, equal)); });
}

/// `f(previous, current)` for each item but the first.
template <class F>
auto adjacent(F f) {
  using namespace detail;
  return sequence_stage([f = std::move(f)]<class X>(const X& x) {
    using sequence = expr<value_t<X>>;
    const auto on_pair = [&](const auto& before, const auto& item) { return detail::call(f, before, item); };
    const node_ptr items = access::node(x);
    refuse_row("adjacent", *items);
    if (is_addressable(*items) && !is_late(*items)) {
      const std::int64_t pairs = length_of(*items) > 0 ? length_of(*items) - 1 : 0;
      const auto earlier = access::wrap<sequence>(make_slice(items, 0, pairs, 1));
      const auto later = access::wrap<sequence>(make_slice(items, length_of(*items) - pairs, length_of(*items), 1));
      return record_repeatable([&] { return lift("adjacent", on_pair, earlier, later); });
    }
    const auto [has_previous, before] = previous_of(x);
    const auto pairs = keep("drop_first", zip(before, x), has_previous);
    const auto on_both = [&](const auto& both) { return on_pair(std::get<0>(both), std::get<1>(both)); };
    return record_repeatable([&] { return lift("adjacent", on_both, pairs); });
  });
}

}  // namespace fuselage
