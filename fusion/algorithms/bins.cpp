#include "fusion/algorithms/bins.hpp"

#include <algorithm>

#include "fusion/algorithms/lengths.hpp"
#include "fusion/algorithms/multipass.hpp"
#include "fusion/algorithms/row_schemes.hpp"
#include "fusion/algorithms/sorts.hpp"
#include "fusion/algorithms/wide_sums.hpp"
#include "fusion/scalar/types.hpp"

namespace fuselage::detail::fusion {
namespace {

/// `numbered` has a bin's number, or -1, and then what goes into it. Where it is filtered, the dropped items go to no
/// bin, so nothing is compacted.
value into_bins(const char* name, value numbered, const layout* total, const function_ptr& combine,
                const extent& bins) {
  if (numbered->is_masked()) {
    const function_ptr unmasked = function_of([&] {
      leaves item = item_leaves(numbered);
      const val<bool> survives = item_of<bool>(numbered->mask());
      item[0] = leaf_access::read(select(survives, val<int>(from_id{item[0]}), literal(-1)));
      return item;
    });
    numbered = new_map("survivors", numbered->element, unmasked, numbered->positions());
  }
  return new_multipass(primitives::bins{combine}, name, total, std::move(numbered), bins,
                       bins.count ? bins.count : single_number(bins.bound));
}

/// Sorts the items by their groups, which are then segments.
value fold_in_order(const value& numbered, const layout* element, size groups, const value& start,
                    const function_ptr& combine) {
  const layout* number = layout_of<int>();
  const function_ptr key = function_of([&] { return leaves{parameter_leaves(*numbered->element)[0]}; });
  const value by_group = sorted(numbered, {number, key, nullptr, false});
  const value numbers = part_of("group", by_group, 0, number);
  const value offsets = stored(over_positions("lower_bound", groups + 1, [&](const auto& position) {
    const val<int> group(position);
    return first_failing(literal(0), length_of_table(table_of(numbers)), [&](const auto& at) {
      return val<int>(from_id{loaded_leaves(numbers, leaf_access::read(at))[0]}) < group;
    });
  }));
  const auto parts = segments(part_of("items", by_group, 1, element), offsets, false);
  return parts->reduce({"reduce_by_index", combine, parts->items(), start});
}

value fold_groups(const value& items, const value& indices, size groups, const value& start,
                  const function_ptr& combine, bool reproducible) {
  const layout* element = items->element;
  const value numbered = map_of("reduce_by_index", join_layouts({layout_of<int>(), element}), [&] {
    const position_value index = item_of(indices);
    const position_value count = traced(groups);
    const val<bool> fits = val<std::uint64_t>(index) < val<std::uint64_t>(count);
    require(fits, parts::problem::bad_index, count, index);
    return join_leaves({leaf_access::read(select(fits, val<int>(index), literal(-1)))}, item_leaves(items));
  });
  if (!goes_by_atomics(*combine, *element, reproducible))
    return fold_in_order(numbered, element, groups, start, combine);

  const wide_operator wide = with_double_totals(*combine, *element);
  const value totals = into_bins("bins", numbered, wide.element, wide.combine, groups);
  return map_of("start", element, [&] {
    const leaves first = converted_leaves(item_leaves(start), *wide.element);
    return converted_leaves(replay(*wide.combine, first, item_leaves(totals)), *element);
  });
}

}  // namespace

// A block counts in 32 bits, for which shared memory has atomics.
value histogram_of(const value& numbers, const extent& bins) {
  const value numbered = map_of("one", join_layouts({layout_of<int>(), layout_of<std::uint32_t>()}), [&] {
    return leaves{trace_cast(type::i32, item_leaves(numbers)[0]), trace_constant(type::u32, 1)};
  });
  return into_bins("histogram", numbered, layout_of<std::int64_t>(), integer_operator(op::add), bins);
}

value reduce_groups(value items, const value& indices, size groups, value start, const function_ptr& combine,
                    bool reproducible) {
  return fold_accurately(std::move(items), std::move(start), combine,
                         [&](const value& source, const value& first, const function_ptr& wide) {
                           return fold_groups(source, indices, groups, first, wide, reproducible);
                         });
}

std::vector<op> atomic_forms(const function& combine, const layout& element) {
  constexpr std::array<std::pair<op, op>, 6> known{{{op::add, op::atomic_add},
                                                    {op::minimum, op::atomic_min},
                                                    {op::maximum, op::atomic_max},
                                                    {op::bit_and, op::atomic_and},
                                                    {op::bit_or, op::atomic_or},
                                                    {op::bit_xor, op::atomic_xor}}};
  const code& all = combine.statements;
  std::vector<op> forms;
  for (const statement& s : all) {
    if (s.code != op::result && is_observable(s.code)) return {};
    if (s.code != op::result) continue;
    const statement& made = all[s.a];
    const auto found = std::find_if(known.begin(), known.end(), [&](auto pair) { return pair.first == made.code; });
    const auto is_own_leaf = [&](value_id id) { return all[id].code == op::parameter && all[id].leaf == forms.size(); };
    if (found == known.end() || !is_own_leaf(made.a) || !is_own_leaf(made.b) || made.a == made.b ||
        size_of(element.fields[forms.size()].of) < 4)
      return {};
    forms.push_back(found->second);
  }
  return forms;
}

bool goes_by_atomics(const function& combine, const layout& element, bool reproducible) {
  const std::vector<op> forms = atomic_forms(combine, element);
  for (std::size_t leaf = 0; reproducible && leaf < forms.size(); ++leaf) {
    if (forms[leaf] == op::atomic_add && is_float(element.fields[leaf].of)) return false;
  }
  return !forms.empty();
}

std::uint64_t neutral_bits(op atomic, type of) {
  const std::uint64_t all = truncated(of, ~std::uint64_t{0});
  const std::uint64_t sign = all - all / 2;
  if (is_float(of)) return atomic == op::atomic_add ? sign : infinity_bits(of) | (atomic == op::atomic_max ? sign : 0);
  if (atomic == op::atomic_min) return is_signed(of) ? all - sign : all;
  if (atomic == op::atomic_max) return is_signed(of) ? sign : 0;
  return atomic == op::atomic_and ? all : 0;
}

}  // namespace fuselage::detail::fusion
