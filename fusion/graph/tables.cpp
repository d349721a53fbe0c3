// The nodes of `group_by`, `distinct`, lookup tables and joins.
#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <fuselage/detail/tables.hpp>
#include <fuselage/error.hpp>
#include <utility>

#include "fusion/graph/node.hpp"
#include "fusion/scalar/key_words.hpp"
#include "fusion/scalar/leaves.hpp"
#include "fusion/scalar/types.hpp"

namespace fuselage::detail {
namespace {

/// The leaf from which the keys only repeat the rows, or `none`. Floats do not count, as different ones may match.
std::uint32_t find_key_in_row(const node& keys, const node_ptr& rows) {
  const auto* map = std::get_if<fusion::stages::map>(&keys.op);
  if (map == nullptr || keys.inputs[0].to != rows || keys.inputs[0].as != fusion::use::item) return fusion::none;
  const fusion::code& statements = map->body.code->statements;
  std::uint32_t first = fusion::none;
  std::uint32_t count = 0;
  for (const fusion::statement& s : statements) {
    if (s.code != op::result) continue;
    const fusion::statement& given = statements[s.a];
    if (count == 0) first = given.leaf;
    if (given.code != op::operand || given.slot != 0 || given.leaf != first + count++ || fusion::is_float(given.of))
      return fusion::none;
  }
  return first;
}

}  // namespace

node_ptr make_group_by(const layout* element, node_ptr keys, node_ptr items, const function_ptr& combine) {
  fusion::draft<fusion::stages::group_by> made(items ? "group_by" : "distinct", element);
  made->add(std::move(keys), fusion::use::item);
  if (items) made->add(std::move(items), fusion::use::item);
  made.stage().combine = made->adopt(combine);
  made->infer_domain();
  made->over.dynamic = made.get();
  return made;
}

table_nodes make_lookup_table(node_ptr keys, node_ptr rows) {
  if (!has_dynamic_length(*rows) && length_of(*rows) >= fusion::max_table_rows) {
    throw error(fmt::format("a lookup_table is given {} rows, and takes fewer than 2^31. Build it on the smaller side.",
                            length_of(*rows)));
  }
  const layout* key = keys->element;
  const std::uint32_t key_in_row = find_key_in_row(*keys, rows);
  layout rest = *rows->element;
  if (key_in_row != fusion::none)
    rest.fields.erase(rest.fields.begin() + key_in_row, rest.fields.begin() + key_in_row + std::ssize(key->fields));
  fusion::draft<fusion::stages::table_entries> entries(
      "lookup_table", fusion::join_layouts({fusion::code_layout(*key), &rest}), {key_in_row});
  entries->add(std::move(keys), fusion::use::item);
  entries->add(std::move(rows), fusion::use::item);
  entries->infer_domain();

  fusion::draft<fusion::stages::table_buckets> buckets("buckets", layout_of<std::uint32_t>());
  buckets->add(entries, fusion::use::table);
  buckets->resize(entries->over, fusion::buckets_for(length_of(*entries)).number());
  return {key, key_in_row, entries, buckets};
}

std::array<node_ptr, 3> roots_of(const table_nodes& table) {
  fusion::draft<fusion::stages::table_repeats> made("most_repeats", layout_of<std::int64_t>(), {table.key});
  made->add(table.entries, fusion::use::table);
  made->add(table.buckets, fusion::use::table);
  made->shape = rank::scalar;
  return {table.entries, table.buckets, made};
}

node_ptr make_join(join_kind kind, const layout* element, node_ptr items, node_ptr keys, const table_nodes& table,
                   node_ptr otherwise) {
  constexpr std::array names{"join", "left_join", "semi_join", "anti_join"};
  const bool filters = kind == join_kind::semi || kind == join_kind::anti;
  const std::int64_t repeats = filters ? 1 : table.most_repeats;
  fusion::draft<fusion::stages::join> made(names[static_cast<std::size_t>(kind)], element,
                                           {kind, table.key, table.key_in_row, repeats});
  made->add(std::move(items), fusion::use::item);
  made->add(std::move(keys), fusion::use::item);
  made->add(table.entries, fusion::use::table);
  made->add(table.buckets, fusion::use::table);
  if (otherwise) made->add(std::move(otherwise), fusion::use::item);
  made->infer_domain();
  if (kind == join_kind::left && repeats == 1) return made;
  const bool is_padded = repeats >= 1 && repeats <= fusion::most_padded_repeats;
  made->over = {is_padded ? fusion::bounded_product(length_of(*made), repeats) : fusion::unbounded, made.get()};
  return made;
}

}  // namespace fuselage::detail
