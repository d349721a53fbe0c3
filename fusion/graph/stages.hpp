// What a node of the user's graph can be: one kind for each stage, before any algorithm is chosen.
//
// A node's inputs are those that its comment lists, and then the operands of its functors.
// A member's type decides where it goes: a `size`, an input's memory and a functor's numbers are bindings, and all else
// is structure, which the key hashes. `members` counts them for `each_field`, and a wrong count does not compile.
#pragma once

#include <array>
#include <cstdint>
#include <fuselage/detail/ordering.hpp>
#include <fuselage/detail/tables.hpp>
#include <string>
#include <variant>
#include <vector>

#include "fusion/graph/index_map.hpp"
#include "fusion/scalar/function.hpp"
#include "fusion/scalar/taps.hpp"

namespace fuselage::detail::fusion {

/// A traced functor, which may be absent, and where its operands lie among its node's inputs.
struct functor {
  function_ptr code;
  std::uint32_t first_input = 0;
  std::uint32_t inputs = 0;
};

namespace stages {

/// What `detail::ordering` holds, as a node keeps it.
struct order {
  static constexpr int members = 4;
  const layout* key_element;
  functor key;
  functor before;
  bool descends;
};

/// A vector, span or scalar. Inputs: its count, if only the device knows its length.
struct input {
  static constexpr int members = 2;
  view memory;
  size length;
};

/// The length of a sequence, where the host knows it.
struct known_length {
  static constexpr int members = 1;
  size length;
};

/// The length of a sequence, where only the device does. Inputs: the sequence.
struct dynamic_length {};

/// `body` at each position of its operands. With no element, it is an effect.
struct map {
  static constexpr int members = 1;
  functor body;
};

/// `body` at each position below `length`.
struct tabulate {
  static constexpr int members = 2;
  functor body;
  size length;
};

/// `body` at each position of its first and last tables, end to end.
struct concat {
  static constexpr int members = 1;
  functor body;
};

/// `body` in each thread of the user's own grid.
struct grid {
  static constexpr int members = 4;
  functor body;
  size blocks;
  size threads;
  size shared_bytes;
};

struct shared_array {
  static constexpr int members = 1;
  std::int64_t length;
};

/// Inputs: the value.
struct label {
  static constexpr int members = 1;
  std::string text;
};

/// An edge with an index map: it changes where its input is read, and nothing else. The input must have at least
/// `needed` items.
struct slice {
  static constexpr int members = 2;
  index_map where;
  size needed;
};

/// Its input under another shape, whose extents multiply to `items`.
struct reshape {
  static constexpr int members = 1;
  size items;
};

/// Of a sequence whose length only the device knows. Any other reversal is a slice.
struct reverse {};

/// `body` loads the taps from its first table. With a shape, that must have `shape_items` items, and `extents` are the
/// result's, from the width on.
struct stencil {
  static constexpr int members = 5;
  functor body;
  stencil_form form;
  bool has_shape;
  size shape_items;
  std::array<size, 3> extents;
};

/// Inputs: the items, and whether each is kept.
struct filter {};

/// `f(tuple(has_previous, previous), item)` for each item. Inputs: the items.
struct with_previous {
  static constexpr int members = 1;
  functor f;
};

/// `f(previous, item)` for each item but the first. Inputs: the items.
struct adjacent {
  static constexpr int members = 1;
  functor f;
};

/// Inputs: the items, and perhaps a start value. `any_order` also takes its operands swapped. If it `stops_early`, any
/// item but the `identity` decides the result. If it `is_partial`, having no items is no error.
struct reduce {
  static constexpr int members = 6;
  functor combine;
  functor any_order;
  bool has_start;
  bool stops_early;
  std::uint64_t identity;
  bool is_partial = false;
};

/// Inputs: the items, perhaps a start value, and perhaps the heads at which it starts again.
struct scan {
  static constexpr int members = 4;
  functor combine;
  scan_form form;
  bool has_start;
  bool has_heads;
};

/// Inputs: the keys and the items. `starts_run` is a functor for `with_previous`.
struct reduce_by_key {
  static constexpr int members = 3;
  functor starts_run;
  functor combine;
  bool equal_keys_are_identical;
};

/// Inputs: the value, and the destinations of its leaves.
struct store {};

/// The same. `room_apart` is how many items each destination can take before it runs into another.
struct store_prefix {
  static constexpr int members = 1;
  size room_apart;
};

/// Inputs: the items.
struct sort {
  static constexpr int members = 1;
  order by;
};

/// Inputs: the items.
struct top_k {
  static constexpr int members = 2;
  order by;
  size count;
};

/// A merge or a set operation. Inputs: two sorted sequences end to end, and the first of them.
struct merge {
  static constexpr int members = 2;
  order by;
  combination how;
};

/// Inputs: the items.
struct shuffle {
  static constexpr int members = 1;
  std::vector<size> round_keys;
};

/// Inputs: the items, and how often each is repeated.
struct expand {};

/// Inputs: each item's bin, or -1; and perhaps the bins' edges, whose number then replaces `bins`.
struct histogram {
  static constexpr int members = 1;
  size bins;
};

/// Inputs: the groups' numbers, the items, and the start value.
struct reduce_by_index {
  static constexpr int members = 2;
  functor combine;
  size groups;
};

/// Inputs: the keys, and the items if there is an operator.
struct group_by {
  static constexpr int members = 1;
  functor combine;
};

/// A lookup table's rows, each with its key's code. Inputs: the keys and the rows.
struct table_entries {
  static constexpr int members = 1;
  std::uint32_t key_in_row;  ///< The first of a row's leaves that are its key, and so are left out; or `none`.
};

/// What each of its buckets holds. Inputs: the entries.
struct table_buckets {};

/// How often its commonest key occurs. Inputs: the entries and the buckets.
struct table_repeats {
  static constexpr int members = 1;
  const layout* key;
};

/// Inputs: the items, their keys, the table's entries and buckets, and for a left join the row that stands for none.
struct join {
  static constexpr int members = 4;
  join_kind kind;
  const layout* key;
  std::uint32_t key_in_row;
  size most_repeats;  ///< 0 if only the device knows.
};

/// `nth`, or if it `interpolates` a median or quantiles. Inputs: the items, and the rank or the fractions.
struct order_statistic {
  static constexpr int members = 2;
  order by;
  bool interpolates;
};

/// Inputs: the needles, and the sorted sequence.
struct search {
  static constexpr int members = 1;
  functor passes;
};

/// Inputs: the items.
struct sliding {
  static constexpr int members = 2;
  functor combine;
  size width;
};

/// Stands for each row of its input, or with offsets as a second input for each segment. What is computed from it is
/// computed for each of them.
struct row {
  static constexpr int members = 2;
  size width;
  size stride = 1;  ///< From one of a row's items to the next. So many rows lie side by side, as a matrix's columns do.
};

/// The results for all rows, end to end. Inputs: the result for one row.
struct all_rows {};

}  // namespace stages

using stage_kind =
    std::variant<stages::input, stages::known_length, stages::dynamic_length, stages::map, stages::tabulate,
                 stages::concat, stages::grid, stages::shared_array, stages::label, stages::slice, stages::reshape,
                 stages::reverse, stages::stencil, stages::filter, stages::with_previous, stages::adjacent,
                 stages::reduce, stages::scan, stages::reduce_by_key, stages::store, stages::store_prefix, stages::sort,
                 stages::top_k, stages::merge, stages::shuffle, stages::expand, stages::histogram,
                 stages::reduce_by_index, stages::group_by, stages::table_entries, stages::table_buckets,
                 stages::table_repeats, stages::join, stages::order_statistic, stages::search, stages::sliding,
                 stages::row, stages::all_rows>;

/// Calls `visit` on each member, and on the parts of those that are structs of members or lists.
template <class Stage, class Visit>
void each_field(Stage& whole, const Visit& visit) {
  using bare = std::remove_const_t<Stage>;
  const auto each = [&](auto&... member) { (each_field(member, visit), ...); };
  if constexpr (std::is_same_v<bare, stage_kind>) {
    std::visit(each, whole);
  } else if constexpr (std::is_same_v<bare, std::vector<size>> || std::is_same_v<bare, std::array<size, 3>>) {
    for (auto& part : whole) visit(part);
  } else if constexpr (std::is_same_v<bare, std::vector<axis>>) {
    const std::size_t rank = whole.size();
    visit(rank);
    for (auto& part : whole) each(part);
  } else if constexpr (!requires { bare::members; }) {
    if constexpr (!std::is_empty_v<bare>) visit(whole);
  } else if constexpr (bare::members == 1) {
    auto& [a] = whole;
    each(a);
  } else if constexpr (bare::members == 2) {
    auto& [a, b] = whole;
    each(a, b);
  } else if constexpr (bare::members == 3) {
    auto& [a, b, c] = whole;
    each(a, b, c);
  } else if constexpr (bare::members == 4) {
    auto& [a, b, c, d] = whole;
    each(a, b, c, d);
  } else if constexpr (bare::members == 5) {
    auto& [a, b, c, d, e] = whole;
    each(a, b, c, d, e);
  } else {
    auto& [a, b, c, d, e, f] = whole;
    each(a, b, c, d, e, f);
  }
}

/// A visitor that is made of lambdas.
template <class... Case>
struct cases : Case... {
  using Case::operator()...;
};
template <class... Case>
cases(Case...) -> cases<Case...>;

/// A case that takes only these kinds, so that a visitor which leaves one out does not compile.
template <class... Kind, class Case>
auto for_kinds(const Case& visit) {
  return cases{[visit](const Kind& kind) { return visit(kind); }...};
}

/// The keys of a shuffle's rounds.
std::array<std::uint32_t, 12> shuffle_keys(std::uint64_t seed);

}  // namespace fuselage::detail::fusion
