#include "fusion/plan/folds.hpp"

#include <utility>

#include "fusion/plan/inliner.hpp"

namespace fuselage::detail::fusion {
namespace {

void give_items(builder& code, op what, const leaves& items, std::uint32_t slot) {
  std::uint16_t leaf = 0;
  for (const value_id item : items) code.add({.code = what, .leaf = leaf++, .a = item, .slot = slot});
}

}  // namespace

/// An operator as a section, and whether value numbering shows that it commutes.
std::pair<section, bool> fold_table::lower_operator(node_id id, const function& combine) {
  inliner code(context_);
  const leaves left = code.add_leaves(op::parameter, id, 0);
  const leaves right = code.add_leaves(op::parameter, id, 1);
  const leaves result = code.paste(id, combine, no_value, {left, right});
  for (const value_id leaf : result) code.code().add(op::result, type::none, leaf);
  section lowered = code.finish();
  return {std::move(lowered), result == code.paste(id, combine, no_value, {right, left})};
}

fold_input fold_table::input_of(node_id id) {
  const dataflow& graph = context_.graph;
  inliner& body = *context_.body;
  const node_id source = graph.source(id);
  const bool scans = graph[id].is<primitives::scan>();
  return {body.item(source, body.own_position()), body.flag(graph.operand(source, use::mask)),
          body.flag(scans ? graph.operand(id, use::heads) : none)};
}

std::uint32_t fold_table::find(node_id id, const fold_input& input, bool scans) {
  const section combine = lower_operator(id, *context_.graph[id].body()).first;
  for (std::uint32_t slot = 0; slot < inputs_.size(); ++slot) {
    const fold& known = kernel_.folds[slot];
    if (known.scans == scans && known.element == context_.graph[id].element && inputs_[slot] == input &&
        known.combine.statements == combine.statements)
      return slot;
  }
  return none;
}

scan_reads fold_table::scan_of(node_id id) {
  const primitive& n = context_.graph[id];
  const fold_input input = input_of(id);
  if (const std::uint32_t known = find(id, input, true); known != none) return reads_[known];

  const auto slot = static_cast<std::uint32_t>(inputs_.size());
  const auto [combine, commutes] = lower_operator(id, *n.body());
  kernel_.folds.push_back({.name = n.name,
                           .element = n.element,
                           .combine = combine,
                           .merge = commutes ? combine : section{},
                           .scans = true,
                           .restarts = input.heads != no_value});
  inputs_.push_back(input);

  inliner& body = *context_.body;
  builder& code = body.code();
  const guarded_by present(code, input.mask);
  if (input.heads != no_value) {
    const guarded_by at_head(code, input.heads);
    code.add({.code = op::restart, .slot = slot});
  }
  scan_reads made{slot, code.add({.code = op::has_prefix, .of = type::boolean, .slot = slot}),
                  body.add_leaves(op::prefix, id, slot)};
  give_items(code, op::feed, input.items, slot);
  made.after = body.add_leaves(op::prefix, id, slot);
  return reads_.emplace_back(std::move(made));
}

std::uint32_t fold_table::scan_like(node_id id) { return find(id, input_of(id), true); }

std::uint32_t fold_table::reduction_of(node_id id) {
  const primitive& n = context_.graph[id];
  const fold_input input = input_of(id);
  if (const std::uint32_t known = find(id, input, false); known != none) return known;

  auto [combine, commutes] = lower_operator(id, *n.body());
  const auto& reduction = n.as<primitives::reduce>();
  section merge = reduction.any_order ? lower_operator(id, *reduction.any_order).first : commutes ? combine : section{};
  kernel_.folds.push_back({n.name, n.element, std::move(combine), std::move(merge)});
  kernel_.folds.back().identity = reduction.identity;
  inputs_.push_back(input);
  reads_.emplace_back();
  return static_cast<std::uint32_t>(inputs_.size() - 1);
}

void fold_table::accumulate() {
  builder& code = context_.body->code();
  for (std::uint32_t slot = 0; slot < inputs_.size(); ++slot) {
    if (!kernel_.folds[slot].used || kernel_.folds[slot].scans) continue;
    const guarded_by present(code, inputs_[slot].mask);
    give_items(code, op::accumulate, inputs_[slot].items, slot);
  }
}

}  // namespace fuselage::detail::fusion
