// A binary search in a large table waits for a cache line at each step. Where there are many needles, the table is
// first copied into a static B-tree: a node's four keys come in one load, and the upper levels stay in the cache.
//
// Node k has the children 5k + 1 to 5k + 5. A key is the last item of a child's range, or of the table if that is less.
#include "fusion/algorithms/searches.hpp"

#include <algorithm>
#include <fuselage/detail/ordering.hpp>

#include "fusion/algorithms/lengths.hpp"

namespace fuselage::detail::fusion {
namespace {

constexpr std::int64_t node_keys = 4;
constexpr auto fanout = literal(node_keys + 1);

bool gains_by_tree(const primitive& needles, const primitive& sorted) {
  constexpr std::int64_t cached_bytes = 1 << 20;
  const bool is_computed = sorted.is_trivial() && !sorted.is<primitives::input>();
  return !is_computed && sorted.element->size <= 8 && !is_unbounded(sorted.length) &&
         choose_if_less(cached_bytes / sorted.element->size, sorted.length) &&
         choose_if_less(sorted.length, needles.length + 1);
}

/// The least power of the fanout that is no less than the table's length.
value tree_span(const value& sorted) {
  return stored(map_of("tree_span", [&] {
    const position_value length = item_of(dynamic_count(sorted));
    return loop(
        position_value(literal(1)), [&](const auto& span) { return span < length; },
        [](const auto& span) { return span * fanout; });
  }));
}

value tree_of(const value& sorted, const value& span) {
  const layout* key = sorted->element;
  layout node = *join_layouts({key, key, key, key});
  node.alignment = std::min(node.size & -node.size, packet_bytes);
  // Only the last level stops at the table's end, and all those above have under a quarter as many nodes as it has
  // items.
  const extent nodes = derived(sorted->positions(), sorted->length / 2 + 2,
                               [](const auto& length) { return length / literal(2) + literal(2); });
  return stored(over_positions("search_tree", intern(node), nodes, [&](const position_value& k) {
    const auto is_deeper = [&](const auto& first, const auto&) { return first * fanout + literal(1) <= k; };
    const auto descend = [](const auto& first, const auto& items) {
      return std::tuple{first * fanout + literal(1), items / fanout};
    };
    const auto [first, child_items] =
        loop(std::tuple{position_value(literal(0)), item_of(span) / fanout}, is_deeper, descend);
    leaves keys;
    for (std::int64_t child = 1; child <= node_keys; ++child)
      keys =
          join_leaves(keys, nearest_leaves(sorted, ((k - first) * fanout + literal(child)) * child_items - literal(1)));
    return keys;
  }));
}

}  // namespace

value searched(const char* name, const value& needles, const value& sorted, const function& passes) {
  const bool has_tree = gains_by_tree(*needles, *sorted);
  const value span = has_tree ? tree_span(sorted) : nullptr;
  const value tree = has_tree ? tree_of(sorted, span) : nullptr;
  return map_of(name, [&] {
    const leaves needle = item_leaves(needles);
    const auto is_passed = [&](const leaves& met) { return val<bool>(from_id{replay(passes, met, needle)[0]}); };
    const auto passes_at = [&](const position_value& at) {
      return is_passed(loaded_leaves(sorted, leaf_access::read(at)));
    };
    const position_value length = length_of_table(table_of(sorted));
    if (!has_tree) return first_failing(literal(0), length, passes_at);

    const position_value inner_nodes = item_of(span) >> literal(2);
    const auto descend = [&](const position_value& k) {
      const leaves keys = loaded_leaves(tree, leaf_access::read(k));
      const std::size_t width = sorted->element->fields.size();
      val<int> child = literal(1);
      for (std::size_t first = 0; first < keys.size(); first += width)
        child += val<int>(is_passed(some_leaves(keys, first, width)));
      return k * fanout + child;
    };
    const auto walk = [&] {
      const auto is_inner = [&](const auto& k) { return k < inner_nodes; };
      return loop(position_value(literal(0)), is_inner, descend) - inner_nodes;
    };
    // A needle that fails the last item fails all keys past the end, and so stays among the nodes that exist.
    const val<bool> passes_all = branch(
        length > literal(0), [&] { return passes_at(length - literal(1)); }, [] { return literal(true); });
    return branch(
        passes_all, [&] { return position_value(length); }, walk);
  });
}

}  // namespace fuselage::detail::fusion
