// Lookup tables, and the joins that probe them. Keys match if neither goes before the other in the natural order.
// A join keeps the order of its items, and an item's matches come in the order of the table's rows.
#pragma once

#include <fuselage/detail/ordering.hpp>
#include <fuselage/detail/tables.hpp>
#include <fuselage/eval.hpp>
#include <fuselage/precompile.hpp>
#include <fuselage/reductions.hpp>
#include <fuselage/stages.hpp>
#include <string>
#include <tuple>
#include <utility>
#include <vector>

namespace fuselage {

/// Rows that can be found by a key, which may repeat. Like an expression, it is computed anew by each evaluation that
/// uses it. `eval(table)` gives one that is built, and holds a copy of the rows.
template <class Row, class Key>
class lookup_table {
 public:
  using row_type = Row;
  using key_type = Key;

  /// `key_of` gives a row's key.
  template <detail::sequence Rows, class KeyOf>
  lookup_table(const Rows& rows, const KeyOf& key_of)
      : nodes_(nodes_of(detail::access::wrap<expr<detail::value_t<Rows>>>(detail::access::node(rows)), key_of)) {}

  // Moving copies, so that no table is ever empty.
  lookup_table(const lookup_table&) = default;
  lookup_table& operator=(const lookup_table&) = default;
  ~lookup_table() = default;

 private:
  friend detail::access;

  explicit lookup_table(detail::table_nodes nodes) : nodes_(std::move(nodes)) {}

  // The keys and the rows share one node, by which a key that is part of its row is recognised.
  template <class Given, class KeyOf>
  static detail::table_nodes nodes_of(const expr<Given>& rows, const KeyOf& key_of) {
    detail::check_key<Key>();
    return detail::make_lookup_table(detail::node_as<Key>(rows | fuselage::map(key_of)), detail::node_as<Row>(rows));
  }

  const detail::table_nodes& nodes() const { return nodes_; }

  detail::table_nodes nodes_;
};

template <detail::sequence Rows, class KeyOf>
lookup_table(const Rows& rows, const KeyOf& key_of)
    -> lookup_table<detail::value_t<Rows>, detail::value_t<decltype(rows | fuselage::map(key_of))>>;

namespace detail {

template <class... Option>
options table_options(const Option&... given) {
  static_assert((option<Option> && ...), "fuselage: a lookup_table is built by itself, with options and no more.");
  return batch<Option...>(given...).how;
}

/// `otherwise` is null, unless it is a left join.
template <join_kind Kind, class Row, class Key, class KeyOf>
auto join_stage(const lookup_table<Row, Key>& table, KeyOf key_of, node_ptr otherwise = {}) {
  return sequence_stage([nodes = access::nodes(table), to_key = fuselage::map(std::move(key_of)),
                         otherwise = std::move(otherwise)]<class X>(const X& x) {
    const auto keys = x | to_key;
    using Given = value_t<decltype(keys)>;
    static_assert(same_shape<Given, Key> && forms_of<Given>::leaves == forms_of<Key>::leaves,
                  "fuselage: a join's key must have the shape of its table's key. Give both functors the same result.");
    using result = std::conditional_t<Kind == join_kind::inner || Kind == join_kind::left, std::tuple<value_t<X>, Row>,
                                      value_t<X>>;
    return access::wrap<expr<result>>(
        make_join(Kind, layout_of<result>(), access::node(x), access::node(keys), nodes, otherwise));
  });
}

}  // namespace detail

/// Builds a table, and waits for it.
template <class Row, class Key, class... Option>
lookup_table<Row, Key> eval(const lookup_table<Row, Key>& table, const Option&... option) {
  using namespace detail;
  return access::wrap<lookup_table<Row, Key>>(build_table(access::nodes(table), table_options(option...)));
}

/// These two are for that build.
template <class Row, class Key, class... Option>
plan explain(const lookup_table<Row, Key>& table, const Option&... option) {
  const auto roots = detail::roots_of(detail::access::nodes(table));
  return detail::explain(roots.data(), roots.size(), detail::table_options(option...));
}

template <class Row, class Key, class... Option>
std::int64_t precompile(const std::vector<std::string>& targets, const lookup_table<Row, Key>& table,
                        const Option&... option) {
  const auto roots = detail::roots_of(detail::access::nodes(table));
  return detail::precompile(targets, roots.data(), roots.size(), detail::table_options(option...));
}

/// A tuple of an item and a row, for each row whose key is what `key_of` gives for the item.
template <class Row, class Key, class KeyOf>
auto join(const lookup_table<Row, Key>& table, KeyOf key_of) {
  return detail::join_stage<detail::join_kind::inner>(table, std::move(key_of));
}

/// The same, but an item with no match is paired with `otherwise`: a host value or a scalar.
template <class Row, class Key, class KeyOf, class Otherwise = Row>
auto left_join(const lookup_table<Row, Key>& table, KeyOf key_of, const Otherwise& otherwise) {
  static_assert(!detail::has_axes<Otherwise>, "fuselage: left_join takes one row for the items that have no match.");
  return detail::join_stage<detail::join_kind::left>(table, std::move(key_of), detail::node_as<Row>(otherwise));
}

/// The items that have a match, each once.
template <class Row, class Key, class KeyOf>
auto semi_join(const lookup_table<Row, Key>& table, KeyOf key_of) {
  return detail::join_stage<detail::join_kind::semi>(table, std::move(key_of));
}

/// The items that have none.
template <class Row, class Key, class KeyOf>
auto anti_join(const lookup_table<Row, Key>& table, KeyOf key_of) {
  return detail::join_stage<detail::join_kind::anti>(table, std::move(key_of));
}

}  // namespace fuselage
