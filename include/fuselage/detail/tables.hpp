// The untyped part of groups, lookup tables, joins, selection and sliding windows.
#pragma once

#include <array>
#include <cstdint>
#include <fuselage/detail/graph.hpp>
#include <fuselage/detail/ordering.hpp>
#include <span>

namespace fuselage::detail {

/// For each distinct key, the key and the fold of its items. With null `items` and `combine`, the key alone.
node_ptr make_group_by(const layout* element, node_ptr keys, node_ptr items, const function_ptr& combine);

/// The sequences that a lookup table is made of.
struct table_nodes {
  const layout* key;
  std::uint32_t key_in_row;  ///< The leaf of a row at which its key starts, if the entries leave that out.
  node_ptr entries;
  node_ptr buckets;
  std::int64_t most_repeats = 0;  ///< Of any one key, and at least 1. It is 0 until the table is built.
};

table_nodes make_lookup_table(node_ptr keys, node_ptr rows);

/// The same table, in memory. It waits.
table_nodes build_table(const table_nodes& table, const options& how);

/// What building a table evaluates: its entries, its buckets, and how often its commonest key occurs.
std::array<node_ptr, 3> roots_of(const table_nodes& table);

enum class join_kind : std::uint8_t { inner, left, semi, anti };

/// `otherwise` is the row that a left join gives an item with no match, and else null.
node_ptr make_join(join_kind kind, const layout* element, node_ptr items, node_ptr keys, const table_nodes& table,
                   node_ptr otherwise);

node_ptr make_nth(node_ptr items, std::int64_t rank, const ordering& order);

/// `fractions` are doubles: a sequence, or a single one for a single result.
node_ptr make_quantiles(const char* name, const layout* element, node_ptr items, node_ptr fractions);

/// A sequence of a few fractions, which lies on no device.
node_ptr make_fractions(std::span<const double> fractions);

node_ptr make_sliding(node_ptr items, std::int64_t width, const function_ptr& combine);

}  // namespace fuselage::detail
