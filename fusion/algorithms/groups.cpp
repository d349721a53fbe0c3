#include "fusion/algorithms/groups.hpp"

#include "fusion/algorithms/bins.hpp"
#include "fusion/algorithms/lengths.hpp"
#include "fusion/algorithms/multipass.hpp"
#include "fusion/algorithms/runs.hpp"
#include "fusion/algorithms/sorts.hpp"
#include "fusion/algorithms/wide_sums.hpp"
#include "fusion/scalar/key_words.hpp"

namespace fuselage::detail::fusion {
namespace {

constexpr std::uint32_t most_key_bytes = 32;
constexpr std::uint32_t most_total_leaves = 16;

/// Fewer items are sorted in the time that the table's own launches take.
std::int64_t least_hashed_items(const target& on) { return on.is_gpu() ? 1 << 18 : 1 << 16; }

/// A table takes less room than a sort would. A filter may leave far fewer items than it has positions, so after one
/// the table is also kept to 256 MiB.
size most_slots_for(const primitive& records, const layout& slot) {
  return smaller(records.length / 2, records.is_masked() ? (256 << 20) / slot.size : std::int64_t{1} << 31);
}

/// `records` are keys, each followed by its item if there is an operator. So are the groups that this gives.
value hashed_groups(const value& records, const layout& key, const layout* item, const function_ptr& combine) {
  const std::size_t key_leaves = key.fields.size();
  const layout* words = words_layout(key);
  const std::size_t word_count = words->fields.size();
  const wide_operator wide = combine ? with_double_totals(*combine, *item) : wide_operator{};
  const layout* group = join_layouts({words, wide.element});
  const auto after = [](const leaves& all, std::size_t first) { return some_leaves(all, first, all.size() - first); };

  const function_ptr to_source = function_of([&] {
    const leaves record = item_leaves(records);
    leaves all = words_of_key(key, some_leaves(record, 0, key_leaves));
    if (combine) all = join_leaves(all, converted_leaves(after(record, key_leaves), *wide.element));
    return join_leaves(all,
                       records->is_masked() ? item_leaves(records->mask()) : leaves{trace_constant(type::boolean, 1)});
  });
  const value source = new_map("key_words", join_layouts({group, layout_of<bool>()}), to_source, records->positions());
  const function_ptr join = function_of([&] {
    leaves a = parameter_leaves(*group);
    const leaves b = parameter_leaves(*group);
    if (!combine) return a;
    return join_leaves(some_leaves(a, 0, word_count),
                       replay(*wide.combine, after(a, word_count), after(b, word_count)));
  });

  const size most_slots = most_slots_for(*records, *group);
  const primitives::hash_groups method{join, combine ? atomic_forms(*combine, *item) : std::vector<op>(), most_slots};
  const value found = with_merged_count(
      new_multipass(method, "hash", group, source, records->positions(), single_number(most_slots)), most_slots);
  return map_of("groups", records->element, [&] {
    const leaves all = item_leaves(found);
    const leaves own_key = key_of_words(key, all);
    return combine ? join_leaves(own_key, converted_leaves(after(all, word_count), *item)) : own_key;
  });
}

/// A functor for `with_previous`.
function_ptr starts_group(const layout& key) {
  return function_of([&] {
    const leaves before = parameter_leaves(*join_layouts({layout_of<bool>(), &key}));
    const leaves own = words_of_key(key, parameter_leaves(key));
    const val<bool> same(from_id{trace_all_equal(own, words_of_key(key, some_leaves(before, 1, key.fields.size())))});
    return !(val<bool>(from_id{before[0]}) && same);
  });
}

}  // namespace

value grouped(const layout* element, const value& keys, value items, function_ptr combine, bool reproducible,
              const target& on) {
  const layout& key = *keys->element;
  if (const auto wide = combine ? with_float_totals(*combine, *items->element) : std::nullopt) {
    items = converted(items, wide->element);
    combine = wide->combine;
  }
  const layout* item = items ? items->element : nullptr;
  value records = map_of("key", item ? join_layouts({&key, item}) : &key, [&] {
    const leaves own = canonical_key(key, item_leaves(keys));
    return items ? join_leaves(own, item_leaves(items)) : own;
  });

  const bool can_hash =
      words_layout(key)->size <= most_key_bytes &&
      (!combine || (item->fields.size() <= most_total_leaves && goes_by_atomics(*combine, *item, reproducible)));
  if (can_hash && !choose_if_less(records->length, least_hashed_items(on))) {
    const value groups = hashed_groups(records, key, item, combine);
    const value has_groups = map_of("hashed", [&] { return item_of(groups->count()) > literal(0); });
    records = chosen("groups_or_items", has_groups, groups, records);
  }

  const ordering natural{&key, nullptr, nullptr, false};
  const value in_order = sorted(records, items ? by_front(natural, *records->element) : natural);
  const function_ptr starts = starts_group(key);
  if (!items) return filtered("distinct", in_order, with_previous("heads", layout_of<bool>(), in_order, *starts));
  const value runs = reduce_runs(records->element, part_of("key", in_order, 0, &key),
                                 part_of("items", in_order, key.fields.size(), item), *starts, combine, true);
  return converted(runs, element);
}

}  // namespace fuselage::detail::fusion
