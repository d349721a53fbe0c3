#include "fusion/algorithms/lengths.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <bit>
#include <optional>
#include <set>
#include <vector>

#include "fusion/algorithms/folds.hpp"

namespace fuselage::detail::fusion {
namespace {

using parts::problem;

value ones_of(const value& mask) { return converted(mask, layout_of<std::int64_t>()); }

value sum_of_ones(value ones) {
  return new_reduction("count", std::move(ones), single_number(0), integer_operator(op::add));
}

bool sets_length(const primitive::edge& operand) {
  return !operand.to->single && (is_per_item(operand.as) || operand.as == use::destination);
}

/// The common length of two sequences, checked on the device. If they differ it is the shorter, which is safe to read.
value agreed(const value& a, const value& b) {
  return map_of("check_lengths", [&] {
    const position_value x = item_of(a);
    const position_value y = item_of(b);
    require(x == y, problem::lengths_differ, x, y);
    return minimum(x, y);
  });
}

void unify_masks(primitive& made) {
  const auto first = std::find_if(made.operands.begin(), made.operands.end(), sets_length);
  value mask = first->to->mask();
  if (std::any_of(first, made.operands.end(),
                  [&](const primitive::edge& other) { return sets_length(other) && other.to->mask() != mask; })) {
    const auto before = std::exchange(made.operands, {});
    made.scan_rounds = 0;
    for (const primitive::edge& operand : before)
      made.add(sets_length(operand) ? compacted(operand.to) : operand.to, operand.as);
  } else if (mask) {
    made.add(std::move(mask), use::mask);
  }
}

value masked_by(const char* name, value items, value mask) {
  auto made = new_primitive(primitives::alias{}, name, items->element);
  made->add(std::move(items), use::item);
  made->add(std::move(mask), use::mask);
  made->set_extent(made->mask()->positions());
  return made;
}

/// The widest items that a mask is computed from. Nothing if it may cost more than to read those.
std::optional<std::uint32_t> widest_read_by(const primitive& mask) {
  constexpr std::size_t most_seen = 64;
  std::uint32_t widest = 0;
  std::set<const primitive*> seen;
  for (std::vector<const primitive*> pending{&mask}; !pending.empty();) {
    const primitive& next = *pending.back();
    pending.pop_back();
    if (next.single || !seen.insert(&next).second) continue;
    if (next.is<primitives::input>() || next.stored || next.is_multipass()) {
      widest = std::max(widest, next.element->size);
      continue;
    }
    const bool is_costly = next.maps() && (next.body()->has(op::loop) || !next.body()->callees.empty());
    if (is_costly || next.from_scan() || seen.size() > most_seen) return {};
    for (const primitive::edge& operand : next.operands) pending.push_back(operand.to.get());
  }
  return widest;
}

/// Whether to count the survivors in an earlier kernel, so that the host can allocate for no more. That pays where the
/// items are much wider than what their test reads, as the positions of some bytes in a text are.
bool gains_by_counting(const primitive& masked) {
  if (masked.effects || masked.mask()->is_dense_mask) return false;
  const std::optional<std::uint32_t> widest = widest_read_by(*masked.mask());
  return widest && masked.element->size >= 4 * std::max(*widest, 1U) &&
         !choose_if_less(masked.length, least_counted_bytes / masked.element->size);
}

std::shared_ptr<primitive> compaction_to_temporary(const value& masked, bool counts_first) {
  auto made = new_compaction("compact", masked->element, masked);
  const value count = count_of_compaction(*made);
  made->set_extent({masked->length, counts_first ? as_loose_count(count) : count});
  if (counts_first) made->add(made->count(), use::item);
  return made;
}

value shared_compaction(const value& masked, std::string estimate = {}) {
  if (value known = masked->compaction.lock()) return known;
  const auto made = compaction_to_temporary(masked, gains_by_counting(*masked));
  made->estimate = std::move(estimate);
  masked->compaction = made;
  return made;
}

/// Whether a few steps lead from a single value to a reduction of items under this mask.
bool reduces_under(const primitive& single, const value& mask, int steps = 3) {
  if (single.is<primitives::reduce>()) return single.operands[single.source_slot].to->mask() == mask;
  return single.single && steps > 0 && std::ranges::any_of(single.operands, [&](const primitive::edge& operand) {
           return reduces_under(*operand.to, mask, steps - 1);
         });
}

}  // namespace

// Lengths that the host knows were found equal when the stage was built, so the first stands for them all.
void infer_length(primitive& made) {
  made.single = true;
  bool is_dynamic = false;
  for (const primitive::edge& operand : made.operands) {
    if (!sets_length(operand)) continue;
    made.single = false;
    is_dynamic |= operand.to->has_dynamic_length();
  }
  made.shape = made.element == nullptr ? rank::effect : made.single ? rank::scalar : rank::sequence;
  if (made.single) return;
  if (is_dynamic) unify_masks(made);

  value exact;
  value count;
  std::optional<size> bound;
  for (const primitive::edge& operand : made.operands) {
    if (!sets_length(operand) || (exact && !operand.to->is_counted())) continue;
    bound = bound ? smaller(*bound, operand.to->length) : operand.to->length;
    if (!operand.to->is_counted()) {
      exact = operand.to;
    } else {
      count = !count || count == operand.to->count() ? operand.to->count() : agreed(count, operand.to->count());
    }
  }
  if (count && exact) count = agreed(count, dynamic_count(exact));
  made.set_extent({*bound, std::move(count)});
}

value filtered(const char* name, value operand, value flags) {
  if (flags->maps() && !flags->single && !flags->is_masked() && !operand->is_masked() &&
      flags->count() == operand->count() && (!flags->is_counted() || flags->length == operand->length))
    return masked_by(name, std::move(operand), std::move(flags));

  const auto both = new_primitive(primitives::alias{}, name, operand->element);
  both->add(std::move(operand), use::item);
  both->add(std::move(flags), use::item);
  infer_length(*both);

  // A mask is never masked itself: it is false wherever an earlier one is.
  const function_ptr body = function_of([&] {
    const val<bool> flag = item_of<bool>(both->operands[1].to);
    return both->is_masked() ? item_of<bool>(both->mask()) && flag : flag;
  });
  return masked_by(name, both->operands[0].to, new_map("mask", layout_of<bool>(), body, both->positions()));
}

value ranks_under(const value& mask) {
  return new_scan("rank", scan_form::exclusive, ones_of(mask), nullptr, nullptr, integer_operator(op::add));
}

value dynamic_count(const value& sequence) {
  if (sequence->is_masked()) return sum_of_ones(ones_of(sequence->mask()));
  return sequence->is_counted() ? sequence->count() : single_number(sequence->length);
}

std::shared_ptr<primitive> new_compaction(const char* name, const layout* element, const value& source,
                                          primitives::compact how) {
  auto made = new_primitive(how, name, element);
  made->add_source(source, use::item);
  if (source->is_masked()) made->add(ranks_under(source->mask()), use::position);
  made->stored = true;
  return made;
}

// It sums the very ones that the ranks scan, so the kernel can take it from that scan's total.
value count_of_compaction(const primitive& compaction) {
  if (!compaction.operands[0].to->is_masked()) return dynamic_count(compaction.operands[0].to);
  const primitive& ranks = *compaction.operands[1].to;
  return sum_of_ones(ranks.operands[ranks.source_slot].to);
}

value compacted(value sequence) { return sequence->is_masked() ? shared_compaction(sequence) : std::move(sequence); }

void compact_before_repeating(function& body, const target& on) {
  const auto value_of = [](const operand& given) { return std::static_pointer_cast<const primitive>(given.source); };
  for (operand& each : body.operands) {
    const value items = value_of(each);
    const auto is_its_total = [&](const operand& other) { return reduces_under(*value_of(other), items->mask()); };
    if (!items->is_masked() || std::ranges::none_of(body.operands, is_its_total)) continue;

    // Repeating reads the source again. Compacting ranks the survivors, half of the items say, and moves them twice.
    const std::int64_t moving = std::int64_t{items->element->size} * on.instructions_per_byte;
    const std::int64_t repeating = moving + items->scan_rounds * round_instructions;
    const std::int64_t compacting = moving + round_instructions;
    if (repeating <= compacting || !may_store_for_speed(*items)) continue;
    each.source = shared_compaction(
        items, fmt::format("{} is stored, at a cost of about {} instructions an item. Repeating its {} rounds of scans "
                           "after their total would cost {}",
                           items->name, compacting, items->scan_rounds, repeating));
  }
}

value compacted_result(value sequence) {
  if (!sequence->is_masked() || sequence->effects || sequence->mask()->is_dense_mask ||
      !is_huge(sequence->length, *sequence->element))
    return compacted(std::move(sequence));
  return compaction_to_temporary(sequence, true);
}

value as_loose_count(const value& count) {
  const auto made = std::make_shared<primitive>(*count);
  made->is_loose_count = true;
  return made;
}

value without_mask(const value& sequence) {
  if (!sequence->is_masked()) return sequence;
  return new_map("survivors", sequence->element, function_of([&] { return item_leaves(sequence); }),
                 sequence->positions());
}

extent positions_if(const value& flag, const value& sequence) {
  return {sequence->length, as_loose_count(map_of("length", [&] {
            const position_value all = sequence->is_counted() ? item_of(sequence->count()) : traced(sequence->length);
            return select(item_of<bool>(flag), all, literal(0));
          }))};
}

value chosen(const char* name, const value& flag, const value& a, value b) {
  if (b->is_masked()) {
    const extent over = positions_if(map_of("not", [&] { return !item_of<bool>(flag); }), b);
    b = compacted(filtered(name, front_of(name, without_mask(b), over), front_of(name, b->mask(), over)));
  }
  const value count = as_loose_count(map_of("length", [&] {
    const position_value of_a = item_of(dynamic_count(a));
    const position_value of_b = item_of(dynamic_count(b));
    return select(item_of<bool>(flag), of_a, of_b);
  }));
  return over_positions(name, a->element, {b->length, count}, [&](const position_value& i) {
    const val<bool> takes_a = item_of<bool>(flag);
    const value_id at = leaf_access::read(i);
    const leaves of_a = guarded_leaves(takes_a, [&] { return loaded_leaves(a, at); });
    return either_leaves(takes_a, of_a, guarded_leaves(!takes_a, [&] { return loaded_leaves(b, at); }));
  });
}

extent one_fewer(const extent& ends) {
  return derived(ends, larger(ends.bound - 1, 0),
                 [](const auto& count) { return maximum(count - literal(1), literal(0)); });
}

extent joined(const value& a, const value& b) {
  const size bound = a->length + b->length;
  if (!a->is_counted() && !b->is_counted()) return bound;
  const value count = map_of("add", [&] {
    const position_value front = item_of(dynamic_count(a));
    return front + item_of(dynamic_count(b));
  });
  if (bound <= max_length) return {bound, count};
  return {max_length, checked_count(count, max_length)};
}

value checked_count(const value& count, std::int64_t limit) {
  return map_of("check_length", [&] {
    const position_value given = item_of(count);
    const val<bool> fits = given < limit;
    require(fits, problem::too_many_items, std::countr_zero(static_cast<std::uint64_t>(limit)), 0);
    return select(fits, given, literal(0));
  });
}

value checked_prefix(const value& operand, size length) {
  const value checked = stored(map_of("check_slice", [&] {
    position_value count = item_of(operand->count());
    const position_value wanted = traced(length);
    require(count >= wanted, problem::slice_too_long, wanted, count);
    return count;
  }));
  const auto within = [&](const auto& position) { return select(position < item_of(checked), position, literal(-1)); };
  return gather("prefix", operand, over_positions("positions", length, within), true);
}

}  // namespace fuselage::detail::fusion
