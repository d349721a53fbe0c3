#include "fusion/graph/lengths.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <bit>
#include <fuselage/detail/ordering.hpp>
#include <fuselage/error.hpp>
#include <fuselage/math.hpp>
#include <fuselage/scans.hpp>
#include <fuselage/sources.hpp>

namespace fuselage::detail {
namespace fusion {
namespace {

using parts::problem;

expr<std::int64_t> ones_of(const node_ptr& mask) { return cast<std::int64_t>(access::wrap<expr<bool>>(mask)); }

bool sets_length(const edge& operand) {
  return !operand.to->single && (is_per_item(operand.as) || operand.as == use::destination);
}

/// The common length of two sequences, checked on the device. If they differ it is the shorter, which is safe to read.
node_ptr agreed(const node_ptr& a, const node_ptr& b) {
  const auto check = [](const auto& x, const auto& y) {
    require(x == y, problem::lengths_differ, x, y);
    return minimum(x, y);
  };
  return access::node(lift("check_lengths", check, as_number(a), as_number(b)));
}

void settle_masks(node& made) {
  const auto first = std::find_if(made.operands.begin(), made.operands.end(), sets_length);
  node_ptr mask = first->to->mask();
  if (std::any_of(first, made.operands.end(),
                  [&](const edge& other) { return sets_length(other) && other.to->mask() != mask; })) {
    const edges before = std::exchange(made.operands, {});
    made.scanned = made.what == kind::scan;
    for (const edge& operand : before) made.add(sets_length(operand) ? packed(operand.to) : operand.to, operand.as);
  } else if (mask) {
    made.add(std::move(mask), use::mask);
  }
}

node_ptr masked_by(const char* name, node_ptr items, node_ptr mask) {
  const layout* element = items->element;
  auto made = new_node(kind::label, name, element, {{std::move(items), use::item}});
  made->add(std::move(mask), use::mask);
  set_extent(*made, extent_of(*made->mask()));
  return made;
}

std::shared_ptr<node> new_pack(const char* name, const layout* element, const node_ptr& source) {
  auto made = new_node(kind::pack, name, element, {{source, use::item}});
  if (source->is_masked()) made->add(ranks_under(source->mask()), use::position);
  made->source_slot = 0;
  made->scanned = false;
  made->stored = true;
  return made;
}

node_ptr count_of_pack(const node& pack) {
  if (!pack.operands[0].to->is_masked()) return count_of(pack.operands[0].to);
  const node& ranks = *pack.operands[1].to;
  return access::node(sum_of("count", access::wrap<expr<std::int64_t>>(ranks.operands[ranks.source_slot].to)));
}

expr<bool> always(const node_ptr& operand) {
  return access::wrap<expr<bool>>(
      over_positions("all", extent_of(*operand), [](const auto&) { return literal(true); }));
}

std::int64_t shortest(std::span<const node_ptr> destinations) {
  std::int64_t least = max_length;
  for (const node_ptr& destination : destinations) least = std::min(least, destination->length);
  return least;
}

/// A scalar that is done once the survivors are at the front of the destinations, as far as they fit.
scalar_expr<bool> deal_out(const node_ptr& masked, std::span<const node_ptr> destinations, bool fills) {
  auto made = new_pack(fills ? "store" : "store_prefix", layout_of<bool>(), masked);
  made->fills = fills;
  for (const node_ptr& destination : destinations) made->add(destination, use::written_table);
  made->shape = rank::scalar;
  made->single = true;
  made->fits = shortest(destinations) >= masked->length;
  return access::wrap<scalar_expr<bool>>(node_ptr(std::move(made)));
}

}  // namespace

void require(const val<bool>& holds, problem what, const position_value& a, const position_value& b) {
  trace_requirement(static_cast<std::uint64_t>(what), leaf_access::read(holds), leaf_access::read(a),
                    leaf_access::read(b));
}

position_value size_of_table(table_id table) { return position_value(from_id{trace_table_size(table)}); }

node_ptr stored(node_ptr operand) {
  const layout* element = operand->element;
  auto made = new_node(kind::label, "keep", element, {{std::move(operand), use::item}});
  settle_length(*made);
  made->stored = true;
  made->scanned = false;
  return made;
}

node_ptr pick(const char* name, node_ptr table, node_ptr positions, bool some_missing, node_ptr otherwise) {
  const layout& element = *table->element;
  const trace recording;
  const position_value at(from_id{trace_operand(std::move(positions))});
  const value_id fallback = otherwise ? trace_operand(std::move(otherwise)) : no_value;
  const table_id from = trace_table(std::move(table));
  const value_id present = leaf_access::read(at >= literal(0));
  if (some_missing) open_region(op::guard, present);
  std::vector<value_id> leaves;
  for (std::uint32_t leaf = 0; leaf < element.fields.size(); ++leaf)
    leaves.push_back(trace_load(from, leaf_access::read(at), leaf, false));
  if (some_missing) close_region();
  for (std::uint32_t leaf = 0; leaf < leaves.size(); ++leaf) {
    trace_result(fallback == no_value
                     ? leaves[leaf]
                     : trace_op(op::select, element.fields[leaf].of, present, leaves[leaf], fallback + leaf));
  }
  return make_map(name, &element, recording.finish());
}

extent one_fewer(const extent& size) {
  return derived(size, [](const auto& count) { return fuselage::maximum(count - literal(1), literal(0)); });
}

// A search for every 256th position leaves the others few steps. With no bound on the length, the stride grows with it,
// so that there is a bound on those searches.
node_ptr offsets_passed(const node_ptr& offsets, const extent& size) {
  constexpr auto least_shift = literal(8);
  const bool stretches = is_unbounded(size.bound) && !is_unbounded(offsets->length);
  const std::int64_t most_strides = stretches ? offsets->length + 4096 : size.bound >> least_shift.value;
  const auto shift_for = [&](const position_value& length) -> val<int> {
    if (!stretches) return least_shift;
    return maximum(literal(64) - countl_zero(val<std::uint64_t>(length / most_strides)), least_shift);
  };
  const auto shift = [&] { return stretches ? shift_for(trace_input(as_number(size.count))) : val<int>(least_shift); };
  const auto search = [&](const position_value& first, const position_value& last, const position_value& item) {
    return first_failing(first, last,
                         [&](const auto& k) { return load<std::int64_t>(trace_table(offsets), k, false) <= item; });
  };

  extent strides{most_strides + 2};
  if (is_unbounded(size.bound) && size.count) {
    const auto needed = [&](const auto& length) { return (length >> shift_for(length)) + literal(2); };
    strides.count = access::node(lift("strides", needed, as_number(size.count)));
  }
  const node_ptr coarse = stored(over_positions("find_segments", strides, [&](const auto& k) {
    return search(literal(0), size_of_table(trace_table(offsets)), k << shift());
  }));
  return over_positions("find_segment", size, [&](const auto& i) {
    const table_id known = trace_table(coarse);
    const position_value stride = i >> shift();
    return search(load<std::int64_t>(known, stride, false), load<std::int64_t>(known, stride + literal(1), false), i);
  });
}

node_ptr ranks_under(const node_ptr& mask) {
  return access::node(running("rank", scan_form::exclusive, ones_of(mask), no_start{}, plus));
}

void settle_length(node& made) {
  made.single = true;
  bool late = false;
  for (const edge& operand : made.operands) {
    if (!sets_length(operand)) continue;
    made.single = false;
    late |= is_late(*operand.to);
  }
  made.shape = made.element == nullptr ? rank::effect : made.single ? rank::scalar : rank::sequence;
  if (made.single) return;
  if (late) settle_masks(made);

  const node_ptr* exact = nullptr;
  extent common{max_length};
  for (const edge& operand : made.operands) {
    if (!sets_length(operand)) continue;
    common.bound = std::min(common.bound, operand.to->length);
    if (operand.to->is_counted()) {
      node_ptr count = operand.to->count();
      common.count = !common.count || common.count == count ? std::move(count) : agreed(common.count, count);
    } else if (exact != nullptr && (*exact)->length != operand.to->length) {
      throw size_mismatch(
          fmt::format("{} is given sequences of {} and {} items. Make their lengths equal, with fl::slice for example.",
                      made.name, (*exact)->length, operand.to->length));
    } else {
      exact = &operand.to;
    }
  }
  if (common.count && exact != nullptr) common.count = agreed(common.count, count_of(*exact));
  set_extent(made, std::move(common));
}

node_ptr checked_prefix(const node_ptr& operand, std::int64_t size) {
  const auto check = [size](const auto& count) {
    require(count >= size, problem::slice_too_long, size, count);
    return count;
  };
  const auto checked = as_number(stored(access::node(lift("check_slice", check, as_number(operand->count())))));
  const auto within = [&](const auto& position) {
    return select(position < trace_input(checked), position, literal(-1));
  };
  return pick("prefix", operand, over_positions("positions", size, within), true);
}

node_ptr checked_count(const node_ptr& count, std::int64_t limit) {
  const auto check = [limit](const auto& given) {
    const val<bool> fits = given < literal(limit);
    require(fits, problem::too_many_items, literal(std::countr_zero(static_cast<std::uint64_t>(limit))), literal(0));
    return select(fits, given, literal(0));
  };
  return access::node(lift("check_length", check, as_number(count)));
}

node_ptr reverse_counted(const node_ptr& operand) {
  const auto mirrored = [&](const auto& position) {
    return trace_input(as_number(operand->count())) - literal(1) - position;
  };
  return pick("reverse", operand, over_positions("positions", extent_of(*operand), mirrored));
}

node_ptr pack_into(const node_ptr& masked, std::int64_t capacity) {
  auto made = new_pack("pack", masked->element, masked);
  set_extent(*made, {capacity, count_of_pack(*made)});
  return made;
}

std::int64_t room_apart(const char* stage, std::span<const node_ptr> destinations, std::int64_t needed) {
  const auto start_of = [](const node_ptr& output) {
    return reinterpret_cast<std::intptr_t>(output->memory.address(*output->element));
  };
  std::int64_t room = max_length;
  for (const node_ptr& lower : destinations) {
    for (const node_ptr& upper : destinations) {
      if (&lower == &upper || upper->length == 0 || start_of(upper) < start_of(lower)) continue;
      const std::int64_t between = (start_of(upper) - start_of(lower)) / lower->element->size;
      if (between < lower->length) room = std::min(room, between);
    }
  }
  if (room < needed) throw error(fmt::format("two outputs of one fl::{} overlap. Store to them separately.", stage));
  return room;
}

node_ptr store_masked(const node_ptr& operand, std::span<const node_ptr> destinations) {
  const scalar_expr<bool> done = deal_out(operand, destinations, /*fills=*/true);
  const auto count = as_number(count_of(operand));
  const trace recording;
  trace_input(done);
  const position_value survivors = trace_input(count);
  for (const node_ptr& destination : destinations) {
    const position_value size = trace_input(as_number(count_of(destination)));
    require(survivors == size, problem::lengths_differ, survivors, size);
  }
  return make_map("check_lengths", nullptr, recording.finish());
}

std::vector<node_ptr> with_counts(std::span<const node_ptr> roots) {
  std::vector<node_ptr> all(roots.begin(), roots.end());
  for (std::size_t k = 0; k < roots.size(); ++k) {
    if (all[k]->shape != rank::sequence || !is_late(*all[k])) continue;
    all[k] = packed(all[k]);
    all.push_back(all[k]->count());
  }
  return all;
}

}  // namespace fusion

using fusion::as_number;

node_ptr count_of(const node_ptr& sequence) {
  if (sequence->is_masked()) return access::node(sum_of("count", fusion::ones_of(sequence->mask())));
  return sequence->is_counted() ? sequence->count() : node_as<std::int64_t>(sequence->length);
}

node_ptr packed(node_ptr sequence) {
  return sequence->is_masked() ? fusion::pack_into(sequence, sequence->length) : std::move(sequence);
}

extent joined(const node_ptr& a, const node_ptr& b) {
  const std::int64_t bound = a->length + b->length;
  if (!is_late(*a) && !is_late(*b)) return bound;
  const auto count = as_number(count_of(a)) + as_number(count_of(b));
  if (bound <= fusion::max_length) return {bound, access::node(count)};
  return {fusion::max_length, fusion::checked_count(access::node(count), fusion::max_length)};
}

node_ptr make_filter(const char* name, node_ptr operand, node_ptr flags) {
  using fusion::use;
  refuse_row(name, *operand);
  const layout* element = operand->element;
  if (flags->what == fusion::kind::map && !flags->single && is_same_length(*operand, *flags))
    return fusion::masked_by(name, std::move(operand), std::move(flags));

  const auto both = fusion::new_node(fusion::kind::label, name, element,
                                     {{std::move(operand), use::item}, {std::move(flags), use::item}});
  fusion::settle_length(*both);

  // A mask is never masked itself: it is false wherever an earlier one is.
  const trace recording;
  const val<bool> flag(from_id{trace_operand(both->operands[1].to)});
  const function_ptr body =
      finish_with(recording, both->is_masked() ? val<bool>(from_id{trace_operand(both->mask())}) && flag : flag);
  const auto mask = fusion::new_map("mask", layout_of<bool>(), body);
  fusion::set_extent(*mask, fusion::extent_of(*both));
  return fusion::masked_by(name, both->operands[0].to, mask);
}

node_ptr make_store_prefix(node_ptr operand, std::initializer_list<node_ptr> destinations) {
  refuse_row("store_prefix", *operand);
  // A routine hands each item on with its place. Any other kernel stores faster as a compaction.
  if (!operand->is_masked() && !operand->routed)
    operand = make_filter("all", operand, access::node(fusion::always(operand)));
  const std::int64_t apart = fusion::room_apart("store_prefix", destinations, 1);
  const scalar_expr<bool> done = fusion::deal_out(operand, destinations, /*fills=*/false);
  const auto check = [&](const auto&, const auto& count) {
    if (!access::node(done)->fits) {
      const fusion::position_value room = fusion::shortest(destinations);
      fusion::require(count <= room, parts::problem::output_too_short, room, count);
    }
    if (apart < operand->length) fusion::require(count <= apart, parts::problem::outputs_overlap, apart, count);
    return count;
  };
  return access::node(lift("check_room", check, done, as_number(fusion::count_of_pack(*access::node(done)))));
}

}  // namespace fuselage::detail
