// Lengths that only the device knows. The checks on them are ordinary nodes, which report like a bad index.
#pragma once

#include <cstdint>
#include <fuselage/expr.hpp>
#include <fuselage/operators.hpp>
#include <span>
#include <vector>

#include "fusion/graph/node.hpp"
#include "fusion/kernels/common/fault.hpp"

namespace fuselage::detail::fusion {

using position_value = val<std::int64_t>;

inline scalar_expr<std::int64_t> as_number(node_ptr single) {
  return access::wrap<scalar_expr<std::int64_t>>(std::move(single));
}

/// Inside a functor: reports `problem`, with its two figures, unless `holds`.
void require(const val<bool>& holds, parts::problem problem, const position_value& a, const position_value& b);

/// Inside a functor: the length of a table.
position_value size_of_table(table_id table);

/// Has a node go to memory, and so be computed once.
node_ptr stored(node_ptr operand);

/// A sequence that is `f` of each position.
template <class F>
node_ptr over_positions(const char* name, extent size, const F& f) {
  using T = plain_t<decltype(f(std::declval<position_value>()))>;
  return access::node(tabulate<T>(name, std::move(size), f));
}

/// `f` of a length. It must not fall as the length rises.
template <class F>
extent derived(const extent& size, const F& f) {
  return {f(size.bound), size.count ? access::node(lift("length", f, as_number(size.count))) : nullptr};
}

/// The number of stretches between so many offsets or edges.
extent one_fewer(const extent& size);

/// For each position below `size`, how many of the rising `offsets` it has reached.
node_ptr offsets_passed(const node_ptr& offsets, const extent& size);

/// The items of `table` at `positions`, unchecked. With `some_missing`, a negative position gives `otherwise`, or zero.
node_ptr pick(const char* name, node_ptr table, node_ptr positions, bool some_missing = false, node_ptr otherwise = {});

/// Each item's place among the survivors of a mask.
node_ptr ranks_under(const node_ptr& mask);

/// Gives a node the one length of the sequences that it takes item by item, packing those that are masked differently.
void settle_length(node& made);

/// The first `size` items of a sequence with a count, which is checked.
node_ptr checked_prefix(const node_ptr& operand, std::int64_t size);

/// A count that must be below `limit`, a power of two. If it is not, that is reported, and it is 0.
node_ptr checked_count(const node_ptr& count, std::int64_t limit);

node_ptr reverse_counted(const node_ptr& operand);

/// Packs a masked sequence into room for `capacity` items.
node_ptr pack_into(const node_ptr& masked, std::int64_t capacity);

/// How many items each destination can take before it runs into another. Throws if that is under `needed`.
std::int64_t room_apart(const char* stage, std::span<const node_ptr> destinations, std::int64_t needed);

/// `store` of a masked sequence.
node_ptr store_masked(const node_ptr& operand, std::span<const node_ptr> destinations);

/// The roots to plan for an evaluation: masked ones packed, and after them the count of each sequence that has one.
std::vector<node_ptr> with_counts(std::span<const node_ptr> roots);

}  // namespace fuselage::detail::fusion
