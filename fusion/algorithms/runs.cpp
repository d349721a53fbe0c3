#include "fusion/algorithms/runs.hpp"

#include "fusion/algorithms/folds.hpp"
#include "fusion/algorithms/lengths.hpp"
#include "fusion/algorithms/row_schemes.hpp"
#include "fusion/algorithms/views.hpp"
#include "fusion/algorithms/wide_sums.hpp"

namespace fuselage::detail::fusion {
namespace {

/// Whether an item's predecessor is best read from its position. If not, a scan hands it on. That scan costs as much
/// as storing the items, so it serves only those that are filtered, or that come from a scan and are too many to store.
/// It would be slow to compile and to run for large elements.
bool is_addressable(const primitive& items) {
  constexpr std::uint32_t most_scanned_bytes = 64;
  if (items.element->size > most_scanned_bytes) return true;
  return !items.is_masked() && (!items.from_scan() || may_store_for_speed(items));
}

/// A filtered sequence, computed by light maps from one that is compacted anyway. Null if it is no such sequence.
value from_compacted(const value& filtered, int depth = 0) {
  constexpr int most_maps = 8;
  if (value known = filtered->compaction.lock()) return known;
  if (!filtered->maps() || !filtered->is_light() || filtered->body()->has(op::index) || depth == most_maps)
    return nullptr;
  const auto body = std::make_shared<function>(*filtered->body());
  for (std::size_t slot = 0; slot < body->operands.size(); ++slot) {
    const value& given = filtered->operands[slot].to;
    body->operands[slot].source = given->single ? given : from_compacted(given, depth + 1);
    if (!body->operands[slot].source) return nullptr;
  }
  return new_map(filtered->name, filtered->element, body);
}

/// Compacts both, in one go if the later is computed from the earlier.
void compact_both(value& a, value& b) {
  value& earlier = a->depth < b->depth ? a : b;
  value& later = a->depth < b->depth ? b : a;
  earlier = compacted(std::move(earlier));
  const value derived = later->is_masked() ? from_compacted(later) : nullptr;
  later = derived ? derived : compacted(std::move(later));
}

/// An operator that keeps its left operand, or its right.
function_ptr keeping(const layout& element, bool left) {
  return function_of([&] {
    const leaves a = parameter_leaves(element);
    const leaves b = parameter_leaves(element);
    return left ? a : b;
  });
}

struct predecessors {
  value exist;
  value items;
};

predecessors predecessors_of(value items) {
  if (is_addressable(*items)) {
    items = compacted(std::move(items));
    const auto is_not_first = [&] {
      item_leaves(items);
      return current_position() > literal(0);
    };
    return {map_of("has_previous", is_not_first), neighbours_of(items, -1)};
  }
  // The last survivor so far is a scan whose operator keeps its right side.
  const layout* marked = join_layouts({layout_of<bool>(), items->element});
  const value all =
      map_of("zip", marked, [&] { return join_leaves({trace_constant(type::boolean, 1)}, item_leaves(items)); });
  const value last = new_scan("previous", scan_form::exclusive, all, nullptr, nullptr, keeping(*marked, false));
  return {part_of("has_previous", last, 0, layout_of<bool>()), part_of("previous", last, 1, items->element)};
}

}  // namespace

value with_previous(const char* name, const layout* element, const value& items, const function& f) {
  const predecessors before = predecessors_of(items);
  return map_of(name, element, [&] {
    const leaves exists = item_leaves(before.exist);
    const leaves previous = join_leaves(exists, item_leaves(before.items));
    return replay(f, previous, item_leaves(items));
  });
}

value adjacent_pairs(const layout* element, const value& items, const function& f) {
  const std::size_t width = items->element->fields.size();
  if (is_addressable(*items) && !items->has_dynamic_length()) {
    const size pairs = larger(items->length - 1, 0);
    const auto from = [&](size first) {
      auto made = new_primitive(primitives::slice{first, 1, /*has_twin=*/true}, "slice", items->element);
      made->add(items, use::table);
      made->length = pairs;
      return made;
    };
    const value earlier = from(0);
    const value later = from(smaller(items->length, 1));
    return map_of("adjacent", element, [&] {
      const leaves previous = item_leaves(earlier);
      return replay(f, previous, item_leaves(later));
    });
  }
  const predecessors before = predecessors_of(items);
  const value later_pairs = filtered("drop_first", zipped(before.items, items), before.exist);
  return map_of("adjacent", element, [&] {
    const leaves both = item_leaves(later_pairs);
    return replay(f, some_leaves(both, 0, width), some_leaves(both, width, width));
  });
}

value reduce_runs(const layout* element, value keys, value items, const function& starts_run,
                  const function_ptr& combine, bool equal_keys_are_identical) {
  compact_both(keys, items);  // A run's end depends on the next key.
  const value heads = with_previous("heads", layout_of<bool>(), keys, starts_run);
  const value next_keys = neighbours_of(keys, 1);
  const value tails = map_of("tails", layout_of<bool>(), [&] {
    const leaves key = item_leaves(keys);
    const leaves next = item_leaves(next_keys);
    const position_value length = length_of_table(table_of(keys));
    return replay(starts_run, join_leaves({leaf_access::read(current_position() < length - literal(1))}, key), next);
  });

  const value firsts = equal_keys_are_identical ? keys
                                                : new_scan("first_key", scan_form::inclusive, keys, nullptr, heads,
                                                           keeping(*keys->element, true));
  const value totals =
      fold_accurately(std::move(items), nullptr, combine, [&](value source, const value&, const function_ptr& wide) {
        return new_scan("reduce_by_key", scan_form::inclusive, std::move(source), nullptr, heads, wide);
      });
  const value both = map_of("zip", element, [&] {
    const leaves key = item_leaves(firsts);
    return join_leaves(key, item_leaves(totals));
  });
  return filtered("run_ends", both, tails);
}

value reduce_even_runs(const layout* element, const value& keys, value items, size width, const function_ptr& combine,
                       const target& on) {
  const size runs = keys->length / width;
  const value totals =
      fold_accurately(std::move(items), nullptr, combine, [&](value source, const value&, const function_ptr& wide) {
        const std::unique_ptr<row_scheme> rows = even_rows(std::move(source), width, on);
        return rows->one_for_each_row(rows->reduce({"reduce_by_key", wide, rows->items(), nullptr}));
      });
  const value both = map_of("zip", element, [&] {
    const leaves key = item_leaves(viewed("first_key", keys, strided(0, width, runs), runs));
    return join_leaves(key, item_leaves(totals));
  });
  // The stage's length is one that only the device knows.
  return filtered("runs", both, over_positions("runs", runs, [](const auto&) { return val<bool>(true); }));
}

}  // namespace fuselage::detail::fusion
