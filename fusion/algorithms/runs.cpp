#include "fusion/algorithms/runs.hpp"

#include "fusion/algorithms/folds.hpp"
#include "fusion/algorithms/lengths.hpp"
#include "fusion/algorithms/views.hpp"
#include "fusion/algorithms/wide_sums.hpp"

namespace fuselage::detail::fusion {
namespace {

/// Whether an item's predecessor is best read from its position. If not, a scan hands it on. A scan of large elements
/// is slow to compile and to run, so those are stored where they cannot be computed at any position.
bool is_addressable(const primitive& items) {
  constexpr std::uint32_t most_scanned_bytes = 64;
  return (!items.is_masked() && !items.from_scan) || items.element->size > most_scanned_bytes;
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
    const value earlier = sliced("slice", items, {0, 1, pairs, 0});
    const value later = sliced("slice", items, {smaller(items->length, 1), 1, pairs, 0});
    return map_of("adjacent", element, [&] {
      const leaves previous = item_leaves(earlier);
      return replay(f, previous, item_leaves(later));
    });
  }
  const predecessors before = predecessors_of(items);
  const value pairs = map_of("zip", join_layouts({items->element, items->element}), [&] {
    const leaves previous = item_leaves(before.items);
    return join_leaves(previous, item_leaves(items));
  });
  const value later_pairs = filtered("drop_first", pairs, before.exist);
  return map_of("adjacent", element, [&] {
    const leaves both = item_leaves(later_pairs);
    return replay(f, some_leaves(both, 0, width), some_leaves(both, width, width));
  });
}

value reduce_runs(const layout* element, value keys, value items, const function& starts_run,
                  const function_ptr& combine, bool equal_keys_are_identical) {
  keys = compacted(std::move(keys));  // A run's end depends on the next key.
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
      fold_accurately(std::move(items), nullptr, combine, [&](value source, value, const function_ptr& wide) {
        return new_scan("reduce_by_key", scan_form::inclusive, std::move(source), nullptr, heads, wide);
      });
  const value both = map_of("zip", element, [&] {
    const leaves key = item_leaves(firsts);
    return join_leaves(key, item_leaves(totals));
  });
  return filtered("run_ends", both, tails);
}

}  // namespace fuselage::detail::fusion
