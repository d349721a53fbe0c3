// The rule of stencils on shards, together with the maps and stencils that follow them.
//
// A rank runs those stages on its own block of planes as if that were the whole array. So it uses the kernel that one
// device would, chains included, and copies no shard to put a halo beside it. The planes at the block's ends come out
// wrong. Each end is computed again, by the same stages, from a small block that reaches into the neighbour's shard.
#include "fusion/split/rewrite.hpp"

namespace fuselage::detail::fusion::split {
namespace {

bool can_share_blocks(const halo& a, const halo& b) {
  return a.plane_items == b.plane_items && (a.wraps == b.wraps || a.is_empty() || b.is_empty());
}

/// The part of a block, of an array of `length` items, that comes out right.
interval right_within(interval block, const halo& reach, std::int64_t length) {
  return {block.first + (reach.wraps || block.first > 0 ? reach.before : 0),
          block.last - (reach.wraps || block.last < length ? reach.after : 0)};
}

/// Keeps a functor that may fail, or never end, from the wrong values at a block's ends. It gives zeros there.
function_ptr only_within(interval range, function_ptr body, const layout& element) {
  if (is_harmless(*body)) return body;
  return traced([&] {
    leaves zeros;
    for (const field& leaf : element.fields) zeros.push_back(trace_constant(leaf.of, 0));
    return replay_if(trace_is_within(range), element, zeros, *body);
  });
}

}  // namespace

const std::optional<halo>& rewrite::halo_of(const node& stage) {
  if (const auto known = halos_.find(&stage); known != halos_.end()) return known->second;
  std::optional<halo> made;
  const auto* stencil = std::get_if<stages::stencil>(&stage.op);
  if (is_in_chunks() || graph_.is_whole(stage) || is_effect(stage)) return halos_[&stage];

  if (stencil != nullptr && stencil->form.edge != edge_kind::valid) {
    const std::size_t outermost = stencil->form.dimensions - 1;
    std::int64_t plane_items = 1;
    for (std::size_t k = 0; k < outermost; ++k) plane_items *= std::max<std::int64_t>(stencil->extents[k].number(), 1);
    made = {plane_items, -stencil->form.lowest[2 - outermost] * plane_items,
            stencil->form.highest[2 - outermost] * plane_items, stencil->form.edge == edge_kind::wrap};
    if (const std::optional<halo>& inner = halo_of(*stage.inputs[0].to); inner && can_share_blocks(*made, *inner))
      made = {plane_items, made->before + inner->before, made->after + inner->after,
              (made->is_empty() ? inner : made)->wraps};
  } else if (is_itemwise(stage) && is_one_of<stages::map, stages::label, stages::reshape>(stage)) {
    for (const edge& input : stage.inputs) {
      const std::optional<halo> inner = has_items(input) ? halo_of(*input.to) : std::nullopt;
      if (!inner || (made && !can_share_blocks(*made, *inner))) continue;
      const halo so_far = made.value_or(*inner);
      made = {inner->plane_items, std::max(so_far.before, inner->before), std::max(so_far.after, inner->after),
              so_far.is_empty() ? inner->wraps : so_far.wraps};
    }
  }
  return halos_[&stage] = made;
}

node_ptr rewrite::on_block(const node_ptr& stage, const name& id, placement& block) {
  return remembered(taken_, request_id{{stage.get(), blocks}, block.id}, [&]() -> node_ptr {
    const halo& reach = *halo_of(*stage);
    const bool is_stencil = is_one_of<stages::stencil>(*stage);
    operands in;
    for (const edge& input : stage->inputs) {
      if (is_stencil ? !in.empty() : !has_items(input)) {
        in.push_back(table_of(*stage, input));
        continue;
      }
      const std::optional<halo>& inner = halo_of(*input.to);
      in.push_back(inner && can_share_blocks(reach, *inner) ? on_block(input.to, id, block)
                                                            : in_laps(input.to, id, block));
    }
    if (!are_ready(in)) return nullptr;
    const interval range = own(block);
    if (range.length() == 0) return no_items_like(*stage);
    if (is_stencil) return stencil_on(*stage, in, reach.plane_items, reach.plane_items);
    if (const auto* label = std::get_if<stages::label>(&stage->op)) return make_label(in[0], label->text);
    const auto* map = std::get_if<stages::map>(&stage->op);
    if (map == nullptr) return in[0];
    const std::int64_t period = range != range.within({0, block.length}) ? block.length : 0;
    const function_ptr body = counting_from(range.first, bound(*stage, map->body, in), period);
    const interval right = right_within(range, reach, block.length).shifted(-range.first);
    return make_map(stage->name, stage->element, only_within(right, body, *stage->element));
  });
}

bool rewrite::runs_on_blocks(const node_ptr& stage, const placement& at) {
  const std::optional<halo>& reach = halo_of(*stage);
  return reach && &at == home(stage) && at.length > (reach->wraps ? std::max(reach->before, reach->after) : 0);
}

std::optional<std::vector<piece>> rewrite::pieces_of(const node_ptr& stage, placement& at) {
  if (!runs_on_blocks(stage, at)) {
    const node_ptr all = take(stage, at);
    return all ? std::optional(std::vector{piece{all, own(at), own(at)}}) : std::nullopt;
  }
  const halo& reach = *halo_of(*stage);
  // A thin shard is all taken as its first end.
  const auto middle_of = [&](interval shard) {
    const bool is_thin = shard.length() <= 2 * (reach.before + reach.after);
    return is_thin ? interval{shard.last, shard.last} : right_within(shard, reach, at.length);
  };
  const std::array<std::function<interval(interval)>, 3> thirds{middle_of,
                                                                [&](interval shard) {
                                                                  return interval{shard.first, middle_of(shard).first};
                                                                },
                                                                [&](interval shard) {
                                                                  return interval{middle_of(shard).last, shard.last};
                                                                }};

  std::vector<piece> pieces;
  bool is_ready = true;
  for (std::int64_t k = 0; k < std::ssize(thirds); ++k) {
    const name id{stage.get(), blocks, 4 * k};
    placement& block = wanted_for(id, at, [&](interval shard) {
      const interval wanted = thirds[k](shard);
      if (wanted.length() == 0) return interval{};
      const interval read{wanted.first - reach.before, wanted.last + reach.after};
      return k == 0 ? shard : reach.wraps ? read : read.within({0, at.length});
    });
    node_ptr all = on_block(stage, id, block);
    is_ready &= all != nullptr;
    const interval wanted = thirds[k](own(at));
    if (!all || wanted.length() == 0) continue;
    // A slice of a stencil is slow, so an end's whole block is stored.
    const auto end = [&] { return items_within(kept(id, [&] { return all; }), wanted.shifted(-own(block).first)); };
    pieces.push_back(k == 0 ? piece{all, own(at), wanted} : piece{end(), wanted, wanted});
  }
  if (pieces.empty()) pieces.push_back({no_items_like(*stage), own(at), own(at)});
  return is_ready ? std::optional(pieces) : std::nullopt;
}

node_ptr rewrite::patched(const node_ptr& stage, placement& at) {
  const std::optional<std::vector<piece>> pieces = pieces_of(stage, at);
  if (!pieces) return nullptr;
  node_ptr all = site_.keep(pieces->front().items);
  for (const piece& end : std::span(*pieces).subspan(1))
    site_.keep(make_store(end.items, {items_within(all, end.range.shifted(-own(at).first))}));
  return all;
}

node_ptr piece::right_items() const {
  if (right == range) return items;
  const function_ptr test = traced([&] { return leaves{trace_is_within(right.shifted(-range.first))}; });
  return make_filter("interior", items, make_source("is_interior", layout_of<bool>(), test, range.length()));
}

}  // namespace fuselage::detail::fusion::split
