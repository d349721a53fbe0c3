// The untyped part of sorting, merging, searching and grouping, and how a comparator reaches it.
#pragma once

#include <cstdint>
#include <fuselage/control.hpp>
#include <fuselage/detail/call.hpp>
#include <fuselage/operators.hpp>
#include <span>
#include <tuple>
#include <vector>

namespace fuselage::detail {

struct ordering {
  const layout* key_element;
  function_ptr key;     ///< From an item to its key; null for the item itself.
  function_ptr before;  ///< On two keys; null for the natural order.
  bool descends;        ///< Of the natural order.
};

/// The natural order goes leaf by leaf, with NaN last in either direction.
value_id trace_naturally_before(const layout& element, std::span<const value_id> a, std::span<const value_id> b,
                                bool descends);

node_ptr make_sort(node_ptr items, const ordering& order);
node_ptr make_top(node_ptr items, std::int64_t count, const ordering& order);
node_ptr make_shuffle(node_ptr items, std::uint64_t seed);
/// On the host: where that shuffle takes each of its items from.
std::vector<std::int64_t> shuffled_positions(std::int64_t size, std::uint64_t seed);
node_ptr make_expansion(node_ptr items, node_ptr counts);

/// For each needle, how many items at the front of `sorted` pass it. `passes` takes such an item, and then the needle.
node_ptr make_search(const char* name, node_ptr needles, node_ptr sorted, const function_ptr& passes);

enum class combination : std::uint8_t { merge, in_either, in_both, in_first_only, in_one };

constexpr const char* name_of(combination how) {
  constexpr std::array names{"merge", "set_union", "set_intersection", "set_difference", "set_symmetric_difference"};
  return names[static_cast<std::size_t>(how)];
}

/// `both` is `first` and then another sorted sequence.
node_ptr make_merge(combination how, node_ptr both, node_ptr first, const ordering& order);

/// How often each number below `count` occurs in `bins`, a sequence of integers. Any other is -1.
node_ptr make_histogram(node_ptr bins, std::int64_t count);
/// The same, with one bin fewer than there are `edges`.
node_ptr make_histogram(node_ptr bins, node_ptr edges);

/// The fold of `start` and the items that have each index.
node_ptr make_groups(node_ptr items, node_ptr indices, std::int64_t groups, node_ptr start,
                     const function_ptr& combine);

using ascending = std::remove_const_t<decltype(less)>;
using descending = std::remove_const_t<decltype(greater)>;

template <class Compare>
concept is_descending = std::is_same_v<Compare, descending>;
template <class Compare>
concept is_natural = std::is_same_v<Compare, ascending> || is_descending<Compare>;

/// `fl::less` and `fl::greater` stand for the natural order, or for an opaque class's own `<`.
template <class Compare, class A, class B>
val<bool> goes_before(const Compare& compare, const A& a, const B& b) {
  if constexpr (!is_natural<Compare>) {
    const auto verdict = detail::call<bool>(compare, a, b);
    static_assert(leaf<std::remove_const_t<decltype(verdict)>>,
                  "fuselage: a comparator takes two elements and returns one bool. To sort by a key, use fl::sort_by.");
    return val<bool>(verdict);
  } else if constexpr (has_opaque<plain_t<A>> || has_opaque<plain_t<B>>) {
    if constexpr (is_descending<Compare>) return linked_operator(host_less{}, b, a);
    if constexpr (!is_descending<Compare>) return linked_operator(host_less{}, a, b);
  } else if constexpr (same_shape<A, B> && differ_in_types<A, B>) {
    const auto left = flatten(a);
    return val<bool>(from_id{trace_exactly_before(left, flatten(b), is_descending<Compare>)});
  } else if constexpr (same_shape<A, B>) {
    using T = common_t<A, B>;
    const auto left = flatten(to_traced<T>(a));
    return val<bool>(
        from_id{trace_naturally_before(*layout_of<T>(), left, flatten(to_traced<T>(b)), is_descending<Compare>)});
  } else {
    static_assert(never<A>, "fuselage: elements of different shapes have no natural order. Give a comparator.");
    return {};
  }
}

template <class Key, class Compare>
ordering ordering_of(const Compare& compare, function_ptr key = {}) {
  ordering made{layout_of<Key>(), std::move(key), nullptr, is_descending<Compare>};
  if constexpr (!is_natural<Compare> || has_opaque<Key>) {
    const trace recording;
    const auto a = assemble_from<Key>(trace_parameters(*layout_of<Key>()));
    const auto b = assemble_from<Key>(trace_parameters(*layout_of<Key>()));
    made.before = finish_with(recording, goes_before(compare, a, b));
  }
  return made;
}

template <class Key>
constexpr void check_key() {
  static_assert(!has_opaque<Key>,
                "fuselage: keys are hashed and compared member by member, so a struct needs FUSELAGE_STRUCT(Name, "
                "member, ...) at global scope.");
}

/// Inside a functor: the first position from `first` up to `last` at which `holds` fails, by halving.
template <class Holds>
val<std::int64_t> first_failing(const val<std::int64_t>& first, const val<std::int64_t>& last, const Holds& holds) {
  const auto halve = [&](const auto& low, const auto& high) {
    const auto middle = (low + high) >> literal(1);
    return select(holds(middle), std::tuple{middle + literal(1), high}, std::tuple{low, middle});
  };
  return std::get<0>(fuselage::loop(
      std::tuple{first, last}, [](const auto& low, const auto& high) { return low < high; }, halve));
}

}  // namespace fuselage::detail
