#include "fusion/plan/folds.hpp"

#include <utility>

#include "fusion/plan/inliner.hpp"
#include "fusion/scalar/types.hpp"

namespace fuselage::detail::fusion {
namespace {

void give_items(builder& code, op what, const leaves& items, std::uint32_t slot) {
  std::uint16_t leaf = 0;
  for (const value_id item : items) code.add({.code = what, .leaf = leaf++, .a = item, .slot = slot});
}

bool are_opposite(const builder& code, value_id a, value_id b) {
  const auto opposes = [&](value_id first, value_id second) {
    const statement& x = code[first];
    const statement& y = code[second];
    if (x.code == op::logical_not) return x.a == second;
    if (x.a != y.a || x.b != y.b || x.region != y.region) return false;
    // A NaN fails both of two opposite orderings.
    const bool orders =
        (x.code == op::less && y.code == op::greater_equal) || (x.code == op::greater && y.code == op::less_equal);
    return (x.code == op::equal && y.code == op::not_equal) || (orders && !is_float(code[x.a].of));
  };
  return opposes(a, b) || opposes(b, a);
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

value_id fold_table::counted_flag(const fold_input& input, const section& combine) const {
  if (input.items.size() != 1 || input.mask != no_value || input.heads != no_value) return no_value;
  const builder& code = context_.body->code();
  const statement& item = code[input.items[0]];
  const fusion::code& steps = combine.statements;
  const bool adds = steps.size() == 4 && steps[2].code == op::add && steps[2].a != steps[2].b && steps[3].a == 2;
  return adds && item.code == op::cast && item.of == type::i64 && code[item.a].of == type::boolean ? item.a : no_value;
}

std::uint32_t fold_table::find_opposite(node_id id, const fold_input& input) {
  const value_id own = counted_flag(input, lower_operator(id, *context_.graph[id].body()).first);
  for (std::uint32_t slot = 0; slot < inputs_.size() && own != no_value; ++slot) {
    const value_id other = reads_[slot].counted;
    if (other != no_value && are_opposite(context_.body->code(), own, other)) return slot;
  }
  return none;
}

scan_reads fold_table::rest_of(scan_reads opposite) {
  builder& code = context_.body->code();
  const value_id position = context_.body->own_position();
  const value_id next = code.add(op::add, type::i64, position, code.constant(type::i64, 1));
  const value_id others =
      code.add(op::select, type::i64, opposite.has_before, opposite.before[0], code.constant(type::i64, 0));
  opposite.before = {code.add(op::subtract, type::i64, position, others)};
  opposite.has_before = no_value;
  opposite.after = {code.add(op::subtract, type::i64, next, opposite.after[0])};
  opposite.counts_rest = true;
  return opposite;
}

scan_reads fold_table::scan_of(node_id id) {
  const primitive& n = context_.graph[id];
  const fold_input input = input_of(id);
  if (const std::uint32_t known = find(id, input, true); known != none) return reads_[known];
  if (const std::uint32_t opposite = find_opposite(id, input); opposite != none) return rest_of(reads_[opposite]);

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
  if (n.rows() == nullptr) made.counted = counted_flag(input, combine);
  return reads_.emplace_back(std::move(made));
}

total_source fold_table::scan_like(node_id id) {
  const fold_input input = input_of(id);
  const std::uint32_t same = find(id, input, true);
  return same != none ? total_source{same} : total_source{find_opposite(id, input), true};
}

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
