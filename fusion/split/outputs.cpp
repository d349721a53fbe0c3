// The rules of roots: results, stores and other effects.
#include <fmt/core.h>

#include <fuselage/error.hpp>
#include <fuselage/expr.hpp>

#include "fusion/graph/shards.hpp"
#include "fusion/split/rewrite.hpp"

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
        want = &wanted_for({effect.get(), items, first_leaf}, owned, [&](interval each) {
          return each.within({0, reached});
        });
      }
      const std::optional<std::vector<piece>> pieces = pieces_of(value, *want);
      if (!pieces) made.emplace_back();
      for (const piece& each : pieces.value_or(std::vector<piece>{})) {
        const interval range = each.range.within({0, room});
        const node_ptr fitting = range != each.range ? items_within(each.items, {0, range.length()}) : each.items;
        made.push_back({member_of(fitting, *to.to->element, first_leaf), to.to.get(), range});
      }
      first_leaf += to.to->element->fields.size();
    }
  }
  if (std::ranges::count(made, nullptr, &output::items) > 0) return false;
  outputs_.insert(outputs_.end(), made.begin(), made.end());
  emitted_.insert(effect.get());
  return true;
}

node_ptr rewrite::store_prefix(const node_ptr& stage) {
  const node_ptr& value = stage->inputs[0].to;
  if (is_in_chunks()) return count(*stage, [&] { return emit(stage) ? take(value, *home(value)) : nullptr; });
  return emit(stage) ? node_as<std::int64_t>(home(value)->length) : nullptr;
}

}  // namespace fuselage::detail::fusion::split
