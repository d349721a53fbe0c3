// The rules of roots: results, stores and other effects.
#include <fmt/core.h>

#include <fuselage/error.hpp>
#include <fuselage/expr.hpp>

#include "fusion/graph/shards.hpp"
#include "fusion/split/rewrite.hpp"
#include "fusion/split/views.hpp"

namespace fuselage::detail::fusion::split {

std::optional<result> rewrite::root(const node_ptr& stage, arrangement wanted) {
  const bool is_whole = graph_.is_whole(*stage);
  if (is_effect(*stage) && !is_whole) return emit(stage) ? std::optional(result{}) : std::nullopt;
  if (wanted == arrangement::whole || (is_whole && wanted == arrangement::as_computed)) {
    const node_ptr all = whole(stage);
    return all ? std::optional(result{all}) : std::nullopt;
  }

  // A tensor is sharded in whole slices along its first axis.
  const std::int64_t width = std::max<std::int64_t>(items_in(stage->over.axes().subspan(1)), 1);
  placement* at = home(stage);
  if (wanted == arrangement::even) {
    at = at != nullptr && is_counted(*at) ? &evenly(at->length / width, width) : nullptr;
  } else if (!is_in_chunks() && width > 1) {
    at = in_whole_rows(*stage, at, width);
  }
  const node_ptr own_items = at != nullptr ? take(stage, *at) : nullptr;
  return own_items ? std::optional(result{own_items, at}) : std::nullopt;
}

bool rewrite::emit(const node_ptr& effect) {
  if (emitted_.contains(effect.get())) return true;
  std::vector<output> made;
  if (is_one_of<stages::map>(*effect)) {
    made.push_back({compute(effect)});
  } else {
    const node_ptr& value = effect->inputs[0].to;
    placement* const have = home(value);
    if (have == nullptr) return false;
    // This starts on the items' own requests, and their uploads, in the same round as their count.
    if (is_in_chunks() || have->parts.empty()) take(value, *have);
    if (!is_counted(*have)) return false;

    const bool is_prefix = is_one_of<stages::store_prefix>(*effect);
    const std::int64_t reached = is_in_chunks() ? own(*have).last : have->length;
    std::uint32_t first_leaf = 0;
    for (const edge& to : later_inputs(*effect)) {
      const std::uint32_t leaf = std::exchange(first_leaf, first_leaf + to.to->element->fields.size());
      if (memory_of(*to.to) == nullptr) {
        made.push_back(strided_output(*effect, *to.to, leaf));
        continue;
      }
      std::int64_t room = exact_length(*memory_of(*to.to));
      if (is_prefix) room = std::min(room, std::get<stages::store_prefix>(effect->op).room_apart.number());
      if (is_prefix && reached > room && !site_.is_dry_run()) {
        throw size_mismatch(fmt::format(
            "store_prefix has at least {} items for an output of {}. Give it a longer output.", reached, room));
      }
      if (!is_prefix && (have->length != unknown_length || reached > room))
        check_equal(have->length != unknown_length ? have->length : reached, room);

      // A rank writes its own shard, and all of a destination that is not sharded.
      placement* want = have;
      if (!is_in_chunks()) {
        const placement& owned = graph_.is_whole(*to.to) ? all_of(*to.to, room) : *home(to.to);
        want = &wanted_for({effect.get(), items, leaf}, owned, [&](interval each) {
          return each.within({0, reached});
        });
      }
      const std::optional<std::vector<piece>> pieces = pieces_of(value, *want);
      if (!pieces) made.emplace_back();
      for (const piece& each : pieces.value_or(std::vector<piece>{})) {
        const interval range = each.range.within({0, room});
        const node_ptr fitting = range != each.range ? items_within(each.items, {0, range.length()}) : each.items;
        made.push_back({member_of(fitting, *to.to->element, leaf), to.to.get(), range});
      }
    }
  }
  if (std::ranges::count(made, nullptr, &output::items) > 0) return false;
  outputs_.insert(outputs_.end(), made.begin(), made.end());
  emitted_.insert(effect.get());
  return true;
}

output rewrite::strided_output(const node& store, const node& view, std::uint32_t first_leaf) {
  const node_ptr& base = view.inputs[0].to;
  const view_blocks blocks(view);
  const placement& owned = graph_.is_whole(*base) ? all_of(*base, length_of(*base)) : *home(base);
  const auto blocks_within = [&](interval shard) -> interval {
    if (shard.length() == 0 || shard.length() == owned.length) return {0, shard.length() > 0 ? blocks.count : 0};
    const std::int64_t step = blocks.count > 1 ? blocks.step : blocks.span;
    if (step < blocks.span) graph_.refuse("a store through a view that moves or reverses the first axis");
    const auto starting_before = [&](std::int64_t at) {
      return std::min((std::max<std::int64_t>(at - blocks.first, 0) + step - 1) / step, blocks.count);
    };
    const interval found{starting_before(shard.first), starting_before(shard.last)};
    if (found.length() > 0 && blocks.first + (found.last - 1) * step + blocks.span > shard.last)
      graph_.refuse("a store through a view whose rows lie across two ranks");
    return found;
  };
  placement want{{&store, items, first_leaf}, {}, length_of(view)};
  for (const interval shard : owned.parts) {
    const auto [first, last] = blocks_within(shard);
    want.parts.push_back({first * blocks.items, last * blocks.items});
  }
  const node_ptr own_items = take(store.inputs[0].to, place(want));
  const interval own_blocks = blocks_within(own(owned));
  if (!own_items || own_blocks.length() == 0) return {own_items};
  const node_ptr to = blocks.on(site_.read(*base, own(owned)), own(owned).first, own_blocks);
  return {make_tensor_store(make_reshape(member_of(own_items, *view.element, first_leaf), to->over.axes()), {to})};
}

node_ptr rewrite::store_prefix(const node_ptr& stage) {
  const node_ptr& value = stage->inputs[0].to;
  if (is_in_chunks()) return count(*stage, [&] { return emit(stage) ? take(value, *home(value)) : nullptr; });
  return emit(stage) ? node_as<std::int64_t>(home(value)->length) : nullptr;
}

}  // namespace fuselage::detail::fusion::split
