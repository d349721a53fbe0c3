// Stages that gather items into groups, or spread them out again. None needs its input sorted.
#pragma once

#include <cstdint>
#include <fuselage/detail/ordering.hpp>
#include <fuselage/detail/tables.hpp>
#include <fuselage/reductions.hpp>
#include <fuselage/sorted.hpp>
#include <tuple>
#include <utility>

namespace fuselage {

namespace detail {

/// Each item's bin, or -1. `ends` is the common type of `low` and `high`, whose values a long double holds exactly.
node_ptr even_bins(const node_ptr& items, std::int64_t bins, long double low, long double high, type ends);

}  // namespace detail

/// How many items fall in each of `bins` equal parts of the range from `low` up to `high`, which is left out.
template <detail::number Low, detail::number High>
auto histogram(std::int64_t bins, Low low, High high) {
  using namespace detail;
  return sequence_stage([=]<class X>(const X& x) {
    check_numbers<X>();
    const node_ptr numbers =
        even_bins(access::node(x), bins, widened(low), widened(high), type_of<common_t<Low, High>>());
    return access::wrap<expr<std::int64_t>>(make_histogram(numbers, bins));
  });
}

/// Bin k counts the items from `edges[k]` up to `edges[k + 1]`, which is left out. The edges must not descend.
template <detail::sequence Edges>
auto histogram(const Edges& edges) {
  using namespace detail;
  return sequence_stage([at = expr<value_t<Edges>>(edges)](const auto& x) {
    const auto bin = [](const auto& passed, const auto& count) {
      return select(passed < count, passed - literal(1), literal(-1));
    };
    const auto count = access::wrap<scalar_expr<std::int64_t>>(count_of(access::node(at)));
    const node_ptr numbers = access::node(lift("bin", bin, x | fuselage::upper_bound(at), count));
    return access::wrap<expr<std::int64_t>>(make_histogram(numbers, access::node(at)));
  });
}

/// Item g is the fold of `init` and the items whose index is g, for each g below `groups`.
/// Sums, extremes and bit operations go by atomics, member by member. Any other operator keeps the items' order.
template <class Indices, class Start, class Op>
auto reduce_by_index(const Indices& indices, std::int64_t groups, const Start& init, Op combine) {
  using namespace detail;
  check_indices<Indices>();
  using Kept = decltype(kept_start(init));
  return sequence_stage([at = node_as<std::int64_t>(indices), groups, first = kept_start(init),
                         combine = std::move(combine)]<class X>(const X& x) {
    using T = decltype(accumulator<Op, value_t<X>, Kept>());
    return access::wrap<expr<T>>(make_groups(node_as<T>(x), at, groups, node_as<T>(first), trace_operator<T>(combine)));
  });
}

/// For each distinct key, a tuple of the key and the fold of its items. They come in the keys' natural order, in which
/// -0 is +0 and all NaNs are one key. The operator need only be associative: it meets a group's items in their order.
template <class Keys, class Op>
auto group_by(const Keys& keys, Op combine) {
  using namespace detail;
  static_assert(sequence<Keys>, "fuselage: the keys come first, as a sequence: values | fl::group_by(keys, fl::plus).");
  if constexpr (sequence<Keys>) {
    check_key<value_t<Keys>>();
    return sequence_stage([at = access::node(keys), combine = std::move(combine)]<class X>(const X& x) {
      using T = decltype(accumulator<Op, value_t<X>, no_start>());
      using result = std::tuple<value_t<Keys>, T>;
      return access::wrap<expr<result>>(
          make_group_by(layout_of<result>(), at, node_as<T>(x), trace_operator<T>(combine)));
    });
  } else {
    return fuselage::reverse();
  }
}

/// Each distinct item once, in the natural order.
inline auto distinct() {
  using namespace detail;
  return sequence_stage([]<class X>(const X& x) {
    check_key<value_t<X>>();
    return access::wrap<expr<value_t<X>>>(make_group_by(layout_of<value_t<X>>(), access::node(x), nullptr, nullptr));
  });
}

/// Repeats item i `counts[i]` times. The work is even, however uneven the counts are.
template <class Counts>
auto expand(const Counts& counts) {
  using namespace detail;
  check_indices<Counts>();
  return sequence_stage([times = node_as<std::int64_t>(counts)]<class X>(const X& x) {
    return access::wrap<expr<value_t<X>>>(make_expansion(access::node(x), times));
  });
}

}  // namespace fuselage
